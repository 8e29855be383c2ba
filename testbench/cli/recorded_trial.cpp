#include "testbench/cli/recorded_trial.h"

#include "rtl/spec/input_error.h"
#include "testbench/cli/process.h"
#include "testbench/cli/replay_command.h"
#include "testbench/cli/run_outputs.h"

namespace heddle::cli {

verify::Outcome run_recorded_trial(const verify::TestProgram& test, const model::Chip& chip,
                                   verify::TrialOptions options, const WaveOptions& wave,
                                   const std::vector<std::string>& command_line) try {
  const model::Chip adapted = verify::adapt_chip(chip, test);
  SimulationOptions simulation;
  simulation.command_line = command_line;
  simulation.wave = wave;
  simulation.quiet = true;
  RunOutputs outputs(simulation, adapted);

  // A difference in the final state has no cycle and no SM.
  std::vector<std::string> wave_options = {"--wave", "failure.fst", "--wave-sms", "all"};
  options.observers = outputs.gpu_options().observers;
  options.on_mismatch = [&](const model::RtlMismatch& mismatch) {
    const observers::Incident failure = observers::incident_of(mismatch, adapted);
    outputs.mark(failure);
    wave_options = options_for_failure(failure, /*repeats=*/true);
  };
  verify::Outcome outcome = verify::run_trial(test, adapted, options);
  if (outcome.verdict == verify::Verdict::kRefused) return outcome;
  outputs.finish();
  outcome.wave_options = shell_words(wave_options);
  return outcome;
} catch (const InputError& error) {
  return {verify::Verdict::kRefused, error.what()};
}

}  // namespace heddle::cli
