#include "tlm/cosim/verilator/cover_points.h"

#include <utility>

namespace heddle::model {
namespace {

// Never destroyed, because its models need Verilator's context.
auto& shapes = *new std::map<std::string, CountedShape>;
CountedShape* current = nullptr;

}  // namespace

void CountedShape::begin_instance(const std::string& name, const std::string& digest) {
  current = &shapes[name];
  current->digest_ = digest;
  current->instances_.emplace_back().counters.reserve(current->points_.size());
}

CoverPoint* CountedShape::add_counter(std::uint32_t* counter) {
  current->instances_.back().counters.push_back(counter);
  return current->instances_.size() == 1 ? &current->points_.emplace_back() : nullptr;
}

void CountedShape::end_instance(std::shared_ptr<void> owner) {
  Instance& instance = current->instances_.back();
  for (std::uint32_t* counter : instance.counters) *counter = 0;
  instance.owner = std::move(owner);
}

const std::map<std::string, CountedShape>& CountedShape::all() { return shapes; }

std::vector<std::uint64_t> CountedShape::hits() const {
  std::vector<std::uint64_t> sums(points_.size());
  for (const Instance& instance : instances_) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += *instance.counters[i];
  }
  return sums;
}

}  // namespace heddle::model
