// What loads, stores, atomics and surface accesses share: where, how much, and in what order.
#pragma once

#include "firmware/compiler/ptx/lowering.h"

namespace heddle::compiler::ptx {

struct Location {
  Space space = Space::kGeneric;
  Value base;  // Two words only for a global or generic address of 64 bits.
  std::int32_t offset = 0;
  const Symbol* parameter = nullptr;  // If it names one of a call, at a constant offset.

  Value address(Emitter& emit) const;
  spec::Space native_space() const;
  spec::Address native_width() const {
    return base.size() == 2 ? spec::Address::kA64 : spec::Address::kA32;
  }
};

Value load(Emitter& emit, const Location& at, spec::Size size, spec::Cache cache,
           ir::Licence licence = ir::Licence::kNone);
void store(Emitter& emit, const Location& at, spec::Size size, const Value& value,
           spec::Cache cache = spec::Cache::kCa);

Space take_space(Lowering& in);
/// Reads an operand such as `[%rd1+8]`.
Location read_location(Lowering& in, std::size_t index, Space space);
inline Location read_location(Lowering& in, std::size_t index) {
  return read_location(in, index, take_space(in));
}

/// Takes the hints for caches that these chips lack. A policy would be operand `policy_index`.
void take_cache_hints(Lowering& in, std::size_t policy_index);

/// One element or a vector of them, which moves as a whole.
struct Shape {
  Type type;
  unsigned count = 1;

  unsigned bytes() const { return count * type.bytes(); }
  spec::Size native_size() const;
};

/// Takes the vector size and the type, and lets registers be wider than that.
Shape take_shape(Lowering& in);
Value read_packed(Lowering& in, std::size_t index, Shape shape);
/// Writes operand 0. `loaded` is as a native load of `shape.native_size()` leaves it.
void write_unpacked(Lowering& in, Shape shape, const Value& loaded);

std::optional<spec::Scope> take_scope(Lowering& in);

/// Takes an access's semantics and scope. These chips order by fences, and by passing the L1 by.
class Ordering {
 public:
  explicit Ordering(Lowering& in);

  bool is_strong() const { return is_strong_; }
  void fence_before() const;
  void fence_after() const;

 private:
  Emitter& emit_;
  bool is_strong_ = false, acquires_ = false, releases_ = false;
  spec::Scope scope_;
};

}  // namespace heddle::compiler::ptx
