#include "testbench/cli/run_outputs.h"

#include <fmt/core.h>

#include <systemc>

#include "testbench/cli/process.h"
#include "testbench/cli/replay_command.h"
#include "testbench/observers/html_report.h"
#include "waveforms/views.h"

namespace heddle::cli {

RunOutputs::RunOutputs(const SimulationOptions& options, const model::Chip& chip)
    : options_(options), chip_(chip), profile_{chip.cycle_ps()} {
  const WaveOptions& wave = options.wave;
  check_wave_options(wave, chip);
  for (const std::string& file : {options.stats_file, options.report_file}) {
    if (!file.empty()) check_writable(file);
  }
  if (!wave.trace_file.empty())
    trace_.emplace(trace_file_.emplace(wave.trace_file).draft(), wave.trace_form);
  if (wave.file.empty()) return;
  waves::RecorderOptions file;
  file.format = wave_format_of(wave.file);
  file.path = wave_file_.emplace(wave.file).draft();
  check_writable(save_file_of(wave.file));
  file.cycle_ps = chip.cycle_ps();
  file.now_ps = [&now = sc_core::sc_time_stamp()] { return now.value(); };
  observers::RecordingOptions what = wave.recording;
  // The default is the first SM that --rtl-sms leaves its RTL.
  for (unsigned sm = 0; what.sms.none(); ++sm) what.sms[sm] = options.gpu.rtl_sms[sm];
  recording_.emplace(file, what, chip);
}

model::GpuOptions RunOutputs::gpu_options() {
  model::GpuOptions gpu = options_.gpu;
  gpu.count_stalls = !options_.stats_file.empty() || !options_.report_file.empty();
  if (recording_) gpu.observers.push_back(&*recording_);
  if (trace_) gpu.observers.push_back(&*trace_);
  return gpu;
}

void RunOutputs::add(const model::LaunchReport& launch) {
  profile_.add(launch);
  if (!options_.stats_file.empty()) stats_.add(launch, profile_.cycle_ps);
  const heddle_fault& fault = launch.fault;
  if (fault.kind == HEDDLE_FAULT_NONE || fault.kind == HEDDLE_FAULT_ABORTED) return;
  observers::Incident failure{launch.fault_cycle, fault.sm, fault.warp, fault.lane,
                              launch.fault_text};
  if (!launch.timed) failure.fast_launch = launch.index;
  fail(failure);
}

void RunOutputs::fail(const observers::Incident& failure) {
  fmt::print(stderr, "heddle: {}\n", failure.what);
  if (std::exchange(failed_, true)) return;
  if (mark(failure)) return;
  // A window that has missed its failure shows that the run does not repeat either.
  const bool repeats = !ran_freely() && !options_.wave.recording.cycles;
  fmt::print(stderr, "To record the cycles before it:\n  {}\n",
             replay_command(options_.command_line, options_for_failure(failure, repeats)));
}

bool RunOutputs::mark(const observers::Incident& failure) {
  return recording_ && !failure.fast_launch && recording_->fail(failure);
}

void RunOutputs::stop_recording() {
  if (recording_) recording_->stop();
}

void RunOutputs::rethrow_failure() const {
  if (recording_) recording_->check_file();
}

void RunOutputs::finish() {
  const std::string& mode = kModeNames[static_cast<unsigned>(options_.gpu.mode)];
  if (!options_.quiet && !profile_.kernels.empty()) {
    fmt::print(stderr, "heddle: {}, {} mode\n{}", chip_.name, mode, profile_.summary());
  }
  if (!options_.stats_file.empty()) write_file(options_.stats_file, stats_.text(chip_.name, mode));
  if (!options_.report_file.empty()) {
    write_file(options_.report_file,
               html_report(profile_, chip_, mode, shell_words(options_.command_line)));
  }
  if (trace_) finish_trace();
  if (recording_) finish_waveform();
}

void RunOutputs::finish_trace() {
  trace_->flush();
  const std::string draft = trace_file_->draft();
  if (options_.wave.trace_form == observers::InstructionTrace::Form::kWarps &&
      run_tool({"env", "LC_ALL=C", "sort", "-o", draft, draft}) != 0) {
    throw std::runtime_error("cannot sort the trace");
  }
  trace_file_->commit();
}

void RunOutputs::finish_waveform() {
  const std::string& file = options_.wave.file;
  if (const auto address = options_.wave.recording.address) {
    if (const auto& store = recording_->last_store()) {
      fmt::print(stderr, "heddle: the last store to {:#x}: {}\nTo record it:\n  {}\n", *address,
                 store->what,
                 replay_command(options_.command_line, options_for_store(*store, *address)));
    } else {
      fmt::print(stderr, "heddle: no kernel stored to {:#x}\n", *address);
    }
  }
  if (const auto sm = recording_->unrecorded_trigger_sm()) {
    fmt::print(stderr, "heddle: no recorded SM met the trigger. SM {0} did: add --wave-sms {0}\n",
               *sm);
  }
  const auto cycles = recording_->finish();
  if (!cycles) {
    fmt::print(stderr, "heddle: {} is not written: the run never came to what was chosen{}\n", file,
               options_.gpu.mode == model::Mode::kFast ? ", and fast mode has no triggers" : "");
    return;
  }
  const waves::Index index = waves::read_index(wave_file_->draft(), wave_format_of(file));
  OutputFile save_file(save_file_of(file));
  save_file.write(waves::make_save_file(waves::view_names().front(), file, index));
  wave_file_->commit();
  save_file.commit();
  fmt::print(stderr, "heddle: recorded cycles {}..{}{}. To see them:\n  {}\n", cycles->first,
             cycles->second,
             options_.gpu.mode == model::Mode::kFast ? ", of the host side only in fast mode" : "",
             shell_words({options_.command_line.front(), "wave",
                          file.starts_with('-') ? "./" + file : file}));
}

}  // namespace heddle::cli
