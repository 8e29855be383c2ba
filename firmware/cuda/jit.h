#pragma once

#include <chrono>
#include <string>

#include "firmware/cuda/driver_api.h"
#include "firmware/cuda/program.h"

namespace heddle::cuda {

/// The options that a program gives to a load or a link, and the logs that it gets back.
class Jit {
 public:
  /// Refuses by name those that it cannot follow. The values are written to by `run`.
  Jit(unsigned count, const CUjit_option* options, void** values);

  /// The same options as ptxas would be given them.
  const std::string& ptxas_options() const { return ptxas_options_; }
  bool has_log() const { return info_.text != nullptr || errors_.text != nullptr; }
  /// Puts what `work` throws about the source in the error log, and throws it on.
  void run(Body<> work);
  void describe(const compiler::Signature& signature, const compiler::Kernel& kernel);

 private:
  struct Log {
    void append(std::string_view message);

    char* text = nullptr;
    void** size = nullptr;  ///< Its room on the way in, and how much is filled on the way out.
    std::size_t room_bytes = 0, filled_bytes = 0;
  };

  void take(CUjit_option option, void*& value);

  std::string ptxas_options_;
  Log info_, errors_;
  bool is_verbose_ = false;
  void** wall_time_ = nullptr;
  std::chrono::duration<float, std::milli> spent_{};
};

/// With a log, all kernels are compiled now, so that it can tell of them.
Program& load_program(Session& session, compiler::Source source, Jit jit);

}  // namespace heddle::cuda
