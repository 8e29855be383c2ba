#pragma once

#include <array>
#include <bitset>
#include <unordered_map>

#include "tlm/cosim/twins/scheduler_ports.h"
#include "tlm/semantics/block_barriers.h"
#include "tlm/semantics/warp.h"
#include "tlm/semantics/warp_flow.h"

namespace heddle::model {

/// `--check results` for one SM's schedulers: steps a reference for each warp as it issues, and so
/// accepts any order and timing. Each issue must have the reference's PC, word and lanes, must not
/// touch a register whose result is outstanding, and must not pass a closed barrier. Since the ALU
/// pipes hold each result to the twin's, registers are then right too. Throws RtlMismatch.
class IssueChecker : public Observer {
 public:
  explicit IssueChecker(unsigned warps) : warps_(warps) {}

  void started(const Warp& warp);
  void fetched(unsigned warp, std::uint32_t pc, const FetchLine& line);
  void issued(const Executed& instruction, Cycle cycle) override;
  void retired(const Executed& instruction, Cycle cycle) override;
  void exited(unsigned warp, LaneMask stranded, Cycle cycle);
  /// The schedulers have gone quiet for good: no warp may be able to run.
  void stalled(WarpMask resident, Cycle cycle) const;

 private:
  static constexpr unsigned kFirstPredicate = spec::kZeroRegister + 1;
  using Registers = std::bitset<kFirstPredicate + 8>;

  struct Reference {
    const Warp* warp = nullptr;
    WarpFlow flow;
    Registers outstanding;
    std::unordered_map<std::uint32_t, FetchLine> lines;
  };

  void expect(const Reference& reference, Cycle cycle, const std::string& what,
              std::uint64_t actual, std::uint64_t expected, LaneMask lanes) const;
  void check_hazards(const Reference& reference, const Executed& instruction, Cycle cycle) const;
  void step(Reference& reference, const Executed& instruction);
  bool at_barrier(const Reference& reference) const;

  std::vector<Reference> warps_;
  std::array<BlockBarriers, kBlockSlots> barriers_;
};

}  // namespace heddle::model
