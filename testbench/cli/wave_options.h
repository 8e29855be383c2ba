// The --wave and --trace options, and the command that repeats a run to record it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "testbench/cli/command.h"
#include "testbench/observers/instruction_trace.h"
#include "testbench/observers/recording.h"

namespace heddle::cli {

struct WaveOptions {
  std::string file;
  observers::RecordingOptions recording;
  std::string trace_file;
  observers::InstructionTrace::Form trace_form = observers::InstructionTrace::Form::kTimed;
};

void add_wave_options(Command command, WaveOptions& options);

/// Throws InputError for options that contradict each other or the chip.
void check_wave_options(const WaveOptions& options, const model::Chip& chip);

/// "0,2..5" or "all".
observers::SmSet parse_sms(const std::string& text);
/// Throws InputError, naming `option`, for an SM that the chip lacks.
void check_sms(const std::string& option, const observers::SmSet& sms, const model::Chip& chip);

/// By its extension. Throws InputError for any other.
waves::Format wave_format_of(const std::filesystem::path& file);
std::filesystem::path save_file_of(std::filesystem::path file);

/// The shell command that is `command_line` with other --wave options, which record the cycles
/// before `incident` into `file`. If that was in a launch of the fast engine, give its number.
std::string replay_command(const std::vector<std::string>& command_line, const std::string& file,
                           const observers::Incident& incident,
                           std::optional<unsigned> fast_launch = {});

}  // namespace heddle::cli
