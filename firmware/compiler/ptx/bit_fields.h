// Bit operations on one word or two: a native instruction where the chip has one, else a sequence.
#pragma once

#include <span>

#include "firmware/compiler/ptx/emitter.h"

namespace heddle::compiler::ptx {

Value population_count(Emitter& emit, const Value& a);
Value reverse_bits(Emitter& emit, const Value& a);
/// As PTX `bfind`: all ones if there is no such bit.
Value find_leading_bit(Emitter& emit, const Value& a, spec::FloModifiers how = {});
/// As PTX `bfe` and `bfi`.
Value extract_field(Emitter& emit, const Value& a, const Value& position, const Value& length,
                    bool is_signed);
Value insert_field(Emitter& emit, const Value& field, const Value& into, const Value& position,
                   const Value& length);
/// `length` ones from `position` up, in `words` words.
Value field_mask(Emitter& emit, const Value& position, const Value& length, unsigned words = 1);
/// As PTX `prmt` in its default mode.
Value permute_bytes(Emitter& emit, const Value& low, const Value& high, const Value& selector);

/// Clamps an extended `from` to the range of `to`, which may be any number of bits.
Value clamp(Emitter& emit, Value value, Type from, Type to);

/// Lays elements of `bits` bits side by side, the first lowest.
Value pack(Emitter& emit, std::span<const Value> elements, unsigned bits);
/// One element of what `pack` gives, with any bits above it left as they come.
Value unpack(Emitter& emit, const Value& packed, unsigned index, unsigned bits);

}  // namespace heddle::compiler::ptx
