// One case of `heddle verify`, with the waveform and trace that were asked for.
#pragma once

#include "testbench/cli/wave_options.h"
#include "testbench/verify/chip/trial.h"

namespace heddle::cli {

/// As verify::run_trial, on the chip adapted to the test. A failure comes with its wave options.
verify::Outcome run_recorded_trial(const verify::TestProgram& test, const model::Chip& chip,
                                   verify::TrialOptions options, const WaveOptions& wave,
                                   const std::vector<std::string>& command_line);

}  // namespace heddle::cli
