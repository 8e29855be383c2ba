#include "testbench/tools/occupancy.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include "rtl/spec/input_error.h"
#include "testbench/observers/json_text.h"

namespace heddle::tools {
namespace {

constexpr std::uint32_t kWarpThreads = 32;

/// The resident warps as one of a block's needs varies and the others stay.
struct Curve {
  std::string name;
  std::string title;
  std::uint32_t spec::BlockNeeds::*need;
  std::uint32_t first, step, last;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> points{};
};

std::vector<Curve> curves_of(const spec::Limits& limits, const OccupancyQuery& query) {
  using Needs = spec::BlockNeeds;
  std::vector<Curve> curves = {
      {"block", "threads in a block", &Needs::threads, kWarpThreads, kWarpThreads,
       limits.threads_per_block},
      {"registers", "registers of a thread", &Needs::registers, 1, 1, limits.registers_per_thread},
      {"shared", "shared bytes of a block", &Needs::shared_bytes, 0, limits.shared_unit_bytes,
       limits.shared_bytes_per_sm}};
  for (Curve& curve : curves) {
    Needs needs = query.needs;
    for (std::uint32_t value = curve.first; value <= curve.last; value += curve.step) {
      needs.*curve.need = value;
      curve.points.emplace_back(value, occupancy_of(limits, needs, query.carve_bytes).warps_per_sm);
    }
  }
  return curves;
}

/// A row for each step of the curve.
void draw(const Curve& curve, std::uint32_t here, std::uint32_t most_warps) {
  fmt::print("\n{:>23}  warps\n", curve.title);
  bool marked = false;
  for (std::size_t i = 0; i < curve.points.size(); ++i) {
    const auto [value, warps] = curve.points[i];
    if (i + 1 < curve.points.size() && curve.points[i + 1].second == warps) continue;
    const bool is_here = !marked && here <= value;
    marked |= is_here;
    fmt::print("{:>23}  {:>5}  {:.<{}}{}\n", fmt::format("up to {}", value), warps,
               std::string((warps + 1) / 2, '#'), (most_warps + 1) / 2, is_here ? "  <- here" : "");
  }
}

}  // namespace

int show_occupancy(const OccupancyQuery& query) {
  const model::Chip chip = runner::read_chip(query.chip);
  const spec::Limits& limits = chip.limits;
  const spec::BlockNeeds& needs = query.needs;
  if (needs.threads > limits.threads_per_block) {
    throw InputError(fmt::format("--block: a block on {} has at most {} threads", chip.name,
                                 limits.threads_per_block));
  }
  const spec::Occupancy result = occupancy_of(limits, needs, query.carve_bytes);
  const std::vector<Curve> curves = curves_of(limits, query);
  if (query.json) {
    nlohmann::ordered_json json = {{"format", 1},
                                   {"chip", chip.name},
                                   {"blocks_per_sm", result.blocks_per_sm},
                                   {"warps_per_sm", result.warps_per_sm},
                                   {"occupancy", result.fraction},
                                   {"limited_by", result.limited_by}};
    for (const Curve& curve : curves) json["curves"][curve.name] = curve.points;
    fmt::print("{}\n", observers::json_text(json));
    return 0;
  }
  fmt::print("{}: {} blocks and {} of {} warps in an SM; occupancy {:.0f}%, limited by {}\n",
             chip.name, result.blocks_per_sm, result.warps_per_sm, limits.warps_per_sm,
             100 * result.fraction, result.limited_by);
  if (result.blocks_per_sm == 0) fmt::print("No block fits, so such a launch is refused.\n");
  for (const Curve& curve : curves) draw(curve, needs.*curve.need, limits.warps_per_sm);
  return 0;
}

}  // namespace heddle::tools
