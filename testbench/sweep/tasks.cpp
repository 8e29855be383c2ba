#include "testbench/sweep/tasks.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iostream>

#include "rtl/spec/input_error.h"
#include "testbench/runner/cuda_source.h"
#include "testbench/support/process.h"
#include "testbench/support/slurm.h"
#include "tlm/base/workers.h"

namespace heddle::sweep {
namespace {

namespace fs = std::filesystem;

struct Task {
  std::size_t combination;
  Way way;
};

constexpr const char* kCompiledKernels = "kernels.ptx";
constexpr const char* kCompiledProgram = "program";

bool pipe_has_input() {
  int bytes = 0;
  std::error_code closed;
  return fs::is_fifo("/dev/stdin", closed) && ioctl(STDIN_FILENO, FIONREAD, &bytes) == 0 &&
         bytes > 0;
}

class TaskRunner {
 public:
  TaskRunner(const SweepRequest& request, std::size_t combinations, fs::path folder)
      : endings(combinations), request_(request), folder_(std::move(folder)) {
    // A pipe that is silent may never be closed, so it is not waited for.
    std::error_code closed;
    if (request.run.is_program() && (fs::is_regular_file("/dev/stdin", closed) || pipe_has_input()))
      std::ofstream(input_ = folder_ / "input") << std::cin.rdbuf();
  }

  void run(const std::vector<Task>& tasks) {
    if (tasks.empty() || DeferredSignals::caught() != 0) return;
    for (const auto [combination, way] : tasks) {
      endings[combination] = {std::nullopt, way == Way::kReplay};
      // Of a replay that failed.
      fs::remove(TaskFiles(folder_, combination).stats);
      fs::remove(TaskFiles(folder_, combination).status);
    }
    request_.slurm ? run_on_slurm(tasks) : run_here(tasks);
    if (request_.run.is_program() && pipe_has_input())
      throw InputError(
          "standard input came after the runs had started without it: give it as a file");
  }

  std::vector<Ending> endings;

 private:
  std::string shell_line(const Task& task, unsigned threads) const {
    std::vector<std::string> words = request_.run.simulation.command_line;
    words[0] = own_program();
    if (request_.run.simulation.gpu.threads != 0) threads = request_.run.simulation.gpu.threads;
    words.insert(std::ranges::find(words, "--"),
                 {"--task", std::to_string(task.combination), "--task-way",
                  kWayNames[static_cast<unsigned>(task.way)], "--task-folder", folder_, "--threads",
                  std::to_string(threads)});
    const TaskFiles files(folder_, task.combination);
    return fmt::format("{} <{} >{} 2>{}", shell_words(words), shell_words({input_}),
                       shell_words({task.combination == 0 ? files.output : "/dev/null"}),
                       shell_words({files.errors}));
  }

  /// Copies of a program may write the same files, so they run side by side only if asked to.
  std::size_t at_once(const std::vector<Task>& tasks, std::size_t usually) const {
    const bool runs_program = tasks[0].way != Way::kReplay && request_.run.is_program();
    return std::min<std::size_t>(request_.jobs.value_or(runs_program ? 1 : usually), tasks.size());
  }

  void run_here(const std::vector<Task>& tasks) {
    const unsigned cores = model::Workers(0).threads();
    const unsigned jobs = at_once(tasks, cores);
    std::vector<std::vector<std::string>> commands;
    for (const Task& task : tasks)
      commands.push_back({"sh", "-c", "exec " + shell_line(task, std::max(cores / jobs, 1U))});
    run_tools(commands, jobs, [&](std::size_t index, int status) {
      endings[tasks[index].combination].status = status;
      if (request_.run.simulation.quiet || isatty(STDERR_FILENO) == 0) return;
      const auto ended =
          std::ranges::count_if(endings, [](Ending each) { return each.status == 0; });
      fmt::print(stderr, "heddle: {} of {} runs are done\n", ended, endings.size());
    });
  }

  void run_on_slurm(const std::vector<Task>& tasks) {
    std::vector<std::string> scripts(at_once(tasks, tasks.size()));
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      scripts[i % scripts.size()] +=
          fmt::format("{}; echo $? >{}\n", shell_line(tasks[i], 1),
                      shell_words({TaskFiles(folder_, tasks[i].combination).status}));
    }
    const fs::path array_folder = folder_ / fmt::format("array-{}", arrays_++);
    fs::create_directory(array_folder);
    run_job_array("heddle-sweep", array_folder, scripts);
    for (const Task& task : tasks) {
      if (int status = 0; std::ifstream(TaskFiles(folder_, task.combination).status) >> status)
        endings[task.combination].status = status;
    }
  }

  const SweepRequest& request_;
  const fs::path folder_;
  fs::path input_ = "/dev/null";
  unsigned arrays_ = 0;
};

}  // namespace

TaskFiles::TaskFiles(const fs::path& folder, std::size_t combination) {
  const auto file = [&](const char* kind) {
    return folder / fmt::format("{}.{}", combination, kind);
  };
  stats = file("json");
  recording = file("tape");
  output = file("output");
  errors = file("errors");
  status = file("status");
  buffers = file("buffers");
}

void compile_once(const runner::RunRequest& run, const fs::path& folder) {
  if (extension_of(run.job.file) != ".cu") return;
  if (run.is_program()) {
    fs::rename(runner::compile_program(run.job.file, folder), folder / kCompiledProgram);
  } else {
    write_file(folder / kCompiledKernels, runner::read_kernels(run.job.file).bytes);
  }
}

std::vector<Ending> run_combinations(const SweepRequest& request, const Plan& plan,
                                     const fs::path& folder) {
  const std::vector<Combination>& all = plan.combinations;
  TaskRunner tasks(request, all.size(), folder);
  const bool records = request.run.is_program() && !request.reruns;
  std::vector<Task> first, replays, reruns;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!records) {
      first.push_back({i, request.run.recording.empty() ? Way::kRun : Way::kReplay});
    } else if (const auto alike = std::ranges::count(all, i, &Combination::first_alike)) {
      first.push_back({i, alike > 1 ? Way::kRecord : Way::kRun});
    }
  }
  tasks.run(first);
  if (!records) return tasks.endings;

  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].first_alike != i && tasks.endings[all[i].first_alike].status == 0)
      replays.push_back({i, Way::kReplay});
  }
  tasks.run(replays);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].first_alike != i && tasks.endings[i].status != 0) reruns.push_back({i, Way::kRun});
  }
  tasks.run(reruns);
  return tasks.endings;
}

int run_task(const SweepRequest& request, const Plan& plan) {
  const std::size_t index = *request.task.combination;
  if (index >= plan.combinations.size() || request.task.folder.empty())
    throw InputError("--task is for a sweep's own use");
  const Combination& combination = plan.combinations[index];
  const TaskFiles files(request.task.folder, index);
  runner::RunRequest run = request.run;
  run.simulation.chip = combination.choice;
  run.simulation.stats_file = files.stats;
  run.simulation.quiet = true;
  run.simulation.command_line.clear();
  if (extension_of(run.job.file) == ".cu" && run.is_program()) {
    run.program.insert(run.program.begin(), fs::path(request.task.folder) / kCompiledProgram);
    run.job.file.clear();
  } else if (extension_of(run.job.file) == ".cu") {
    run.job.file = fs::path(request.task.folder) / kCompiledKernels;
  }
  if (request.task.way == Way::kRecord) run.simulation.host.record_file = files.recording;
  if (request.task.way == Way::kReplay && run.recording.empty()) {
    run.recording = TaskFiles(request.task.folder, combination.first_alike).recording;
    run.job.file.clear();
    run.program.clear();
  }
  fs::create_directory(run.job.buffer_folder = files.buffers);
  const int status = runner::run(run);
  if (index != 0) fs::remove_all(files.buffers);
  return status;
}

}  // namespace heddle::sweep
