// The --wave, --trace and --timeline options.
#pragma once

#include <filesystem>
#include <string>

#include "testbench/observers/instruction_trace.h"
#include "testbench/observers/recording.h"
#include "testbench/observers/timeline_file.h"

namespace heddle::runner {

struct WaveOptions {
  std::string file;
  observers::RecordingOptions recording;
  std::string trace_file;
  observers::InstructionTrace::Form trace_form = observers::InstructionTrace::Form::kTimed;
  std::string timeline_file{};
  std::optional<observers::TimelineFile::Window> timeline_cycles{};
};

/// Throws InputError for options that contradict each other or the chip.
void check_wave_options(const WaveOptions& options, const model::Chip& chip);

/// Throws InputError, naming `option`, for an SM that the chip lacks.
void check_sms(const std::string& option, const spec::SmSet& sms, const model::Chip& chip);

/// By its extension. Throws InputError for any other.
waves::Format wave_format_of(const std::filesystem::path& file);
std::filesystem::path save_file_of(std::filesystem::path file);

}  // namespace heddle::runner
