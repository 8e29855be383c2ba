#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "testbench/observers/stream.h"
#include "tlm/chips/chip.h"
#include "tlm/semantics/observer.h"

namespace heddle::observers {

/// Writes copies, kernels, and blocks on their SMs in Chrome's trace-event format, as they end.
class TimelineFile : public model::Observer {
 public:
  using Window = std::pair<model::Cycle, model::Cycle>;

  /// Appends to the file. Within `window` it also shows each warp's state, and the stages of each
  /// instruction that issues.
  TimelineFile(const std::filesystem::path& path, const model::Chip& chip,
               std::optional<Window> window);

  void launch_ended(const model::LaunchReport& launch) override;
  void copy_ended(const model::CopyReport& copy) override;
  bool watches_arithmetic() const override { return window_.has_value(); }
  void issued(const model::Executed& executed, model::Cycle cycle) override;
  void retired(const model::Executed& executed, model::Cycle cycle) override;
  void warp_states(unsigned sm, unsigned scheduler, const model::SlotStates& states,
                   model::Cycle cycle) override;

  /// Throws std::system_error if anything could not be written.
  void finish();

 private:
  /// The format's process and thread.
  struct Row {
    unsigned group = 0, number = 0;
    bool operator<(const Row& other) const {
      return std::pair(group, number) < std::pair(other.group, other.number);
    }
  };
  struct Stay {
    unsigned launch = 0;
    std::array<std::uint32_t, 3> block{};
    model::Cycle first = 0, last = 0;
  };
  struct Flight {
    Row row;
    model::Cycle issued = 0;
  };
  struct State {
    unsigned index = 0;  ///< A WarpState.
    model::Cycle since = 0;
  };
  using Details = std::map<std::string, std::string>;

  void put_slice(Row row, const std::string& row_name, const char* category,
                 const std::string& name, std::uint64_t start_ps, std::uint64_t end_ps,
                 const Details& details);
  void put_block(Row row, const Stay& stay);
  void put_state(Row row, const State& state, model::Cycle until);
  void put(const std::string& event);
  void note_block(const model::Executed& executed, model::Cycle cycle);

  Stream file_;
  std::uint64_t cycle_ps_;
  unsigned schedulers_;
  std::optional<Window> window_;
  const char* separator_ = "\n";
  std::set<unsigned> named_groups_;
  std::set<Row> named_rows_, busy_rows_;
  std::map<Row, Stay> stays_;
  std::map<std::pair<unsigned, unsigned>, model::SlotStates> scheduler_states_;
  std::map<Row, State> states_;
  std::unordered_map<std::uint64_t, Flight> flights_;
};

}  // namespace heddle::observers
