#include "testbench/runner/wave_options.h"

#include <fmt/core.h>

#include "rtl/spec/input_error.h"
#include "testbench/support/files.h"

namespace heddle::runner {

void check_sms(const std::string& option, const spec::SmSet& sms, const model::Chip& chip) {
  if (!sms.all() && (sms >> chip.limits.sms).any()) {
    throw InputError(
        fmt::format("{}: the SMs of {} are 0..{}", option, chip.name, chip.limits.sms - 1));
  }
}

void check_wave_options(const WaveOptions& options, const model::Chip& chip) {
  const observers::RecordingOptions& what = options.recording;
  const bool chooses_time = what.launch || what.cycles || what.line || what.address;
  if (chooses_time && what.last_cycles) {
    throw InputError(
        "--wave-last goes with none of --wave-launch, --wave-cycles, --wave-line and "
        "--wave-address");
  }
  if (options.file.empty() && (chooses_time || what.last_cycles || what.lane || what.sms.any())) {
    throw InputError("the --wave-... options need --wave FILE");
  }
  if (options.timeline_cycles && options.timeline_file.empty())
    throw InputError("--timeline-cycles needs --timeline FILE");
  check_sms("--wave-sms", what.sms, chip);
  const bool sorts_trace = options.trace_form == observers::InstructionTrace::Form::kWarps;
  if (sorts_trace && options.trace_file.empty())
    throw InputError("--trace-form needs --trace FILE");
  for (const std::string& file : {options.file, sorts_trace ? options.trace_file : ""}) {
    if (is_stream(file))
      throw InputError(fmt::format("cannot write {}: it must be an ordinary file", file));
  }
}

waves::Format wave_format_of(const std::filesystem::path& file) {
  if (extension_of(file) == ".fst") return waves::Format::kFst;
  if (extension_of(file) == ".vcd") return waves::Format::kVcd;
  throw InputError(fmt::format("{}: a waveform's name ends in .fst or .vcd", file.string()));
}

std::filesystem::path save_file_of(std::filesystem::path file) {
  return file.empty() ? file : file.replace_extension(".gtkw");
}

}  // namespace heddle::runner
