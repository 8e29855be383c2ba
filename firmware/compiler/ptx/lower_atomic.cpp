// atom and red. Each element of a vector is an atomic of its own.
#include "firmware/compiler/ptx/atomic.h"

namespace heddle::compiler::ptx {
namespace {

void lower_atomic(Lowering& in) {
  const bool returns = in.opcode() == "atom";
  Atomic atomic = take_atomic(in);
  atomic.at = read_location(in, returns);
  if (atomic.at.space != Space::kGlobal && atomic.at.space != Space::kShared &&
      atomic.at.space != Space::kGeneric) {
    in.refuse("atomics work on global and shared memory only");
  }
  const unsigned count = 1U << in.take_any({"", "v2", "v4", "v8"}).value_or(0);
  std::vector<Value> values = in.read_vector(in.operand(returns + 1), atomic.type, count);
  if (!atomic.op) atomic.replacement = in.read(3, atomic.type);
  take_cache_hints(in, returns + 2);
  const Ordering ordering(in);
  ordering.fence_before();
  for (Value& value : values) {
    atomic.operand = value;
    value = apply_atomic(in.emit, atomic);
    atomic.at.offset += atomic.type.bytes();
  }
  if (returns) in.write_vector(in.operand(0), atomic.type, values);
  ordering.fence_after();
}

constexpr Rule kRules[] = {{"atom", lower_atomic}, {"red", lower_atomic}};

}  // namespace

Rules atomic_rules() { return kRules; }

}  // namespace heddle::compiler::ptx
