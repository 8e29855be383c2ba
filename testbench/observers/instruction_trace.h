#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>

#include "testbench/observers/stream.h"
#include "tlm/semantics/observer.h"

namespace heddle::observers {

/// Writes a line for each retired instruction; docs/reference/signals.md gives the format.
class InstructionTrace : public model::Observer {
 public:
  enum class Form : std::uint8_t {
    kTimed,
    /// Nothing in it depends on timing, once its lines are sorted by their bytes.
    kWarps,
  };

  /// Appends to `path`.
  InstructionTrace(const std::filesystem::path& path, Form form);

  void issued(const model::Executed& executed, model::Cycle cycle) override;
  void retired(const model::Executed& executed, model::Cycle cycle) override;
  bool has_failed() const { return file_.has_failed(); }
  /// Throws std::system_error if not all could be written.
  void flush() { file_.flush(); }

 private:
  /// A warp slot, and how many instructions its present warp has issued.
  struct Slot {
    std::tuple<unsigned, std::uint32_t, std::uint32_t, std::uint32_t, unsigned> warp;
    std::uint64_t steps = 0;
  };

  Stream file_;
  Form form_;
  std::map<std::pair<unsigned, unsigned>, Slot> slots_;
  std::unordered_map<std::uint64_t, std::uint64_t> step_of_id_;
};

}  // namespace heddle::observers
