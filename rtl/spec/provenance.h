#pragma once

#include <cstdint>

#include "rtl/spec/isa.h"

namespace heddle::spec {

/// What an analysis of code knows of the pointer that a value was computed from.
struct Provenance {
  enum class Kind : std::uint8_t {
    kUnset,    ///< No path has been seen to give it a value yet.
    kNumber,   ///< It comes from no pointer that is known.
    kPointer,  ///< It is the pointer `source` plus numbers.
    kMixed,
  };
  Kind kind = Kind::kUnset;
  std::uint32_t source = 0;

  bool operator==(const Provenance&) const = default;

  /// Of a value that is this one on some paths, and the other on the rest.
  Provenance either(Provenance other) const {
    if (kind == Kind::kUnset) return other;
    return other.kind == Kind::kUnset || other == *this ? *this : Provenance{Kind::kMixed};
  }
  Provenance plus(Provenance other) const {
    if (kind == Kind::kUnset || other.kind == Kind::kUnset) return {};
    if (kind == Kind::kNumber) return other;
    return other.kind == Kind::kNumber ? *this : Provenance{Kind::kMixed};
  }
  /// After anything but an addition.
  Provenance changed() const { return kind == Kind::kPointer ? Provenance{Kind::kMixed} : *this; }
};

/// Of the first word of an instruction's result, given the first words of its operands.
inline Provenance provenance_of_result(Opcode opcode, std::uint32_t modifiers, Provenance a,
                                       Provenance b, Provenance c) {
  switch (opcode) {
    case Opcode::kMov:
      return b;
    case Opcode::kSel:
      return a.either(b);
    case Opcode::kIadd: {
      const Negate negate = IaddModifiers::unpack(modifiers).negate;
      return (negate == Negate::kNegA ? a.changed() : a)
          .plus(negate == Negate::kNegB ? b.changed() : b);
    }
    case Opcode::kLea:
      return a.changed().plus(b);
    case Opcode::kImad:
    case Opcode::kImad24:
    case Opcode::kImad16:
      return a.changed().plus(b.changed()).plus(c);
    default:
      if (info(opcode).unit > Unit::kCrossLane) return {Provenance::Kind::kNumber};
      return a.plus(b).plus(c).changed();
  }
}

}  // namespace heddle::spec
