#include "firmware/compiler/ptx/type.h"

#include <utility>

namespace heddle::compiler::ptx {

std::optional<Type> type_named(std::string_view name) {
  static constexpr std::pair<std::string_view, Type> kTypes[] = {
      {"b32", kB32},
      {"u32", kU32},
      {"s32", kS32},
      {"f32", kF32},
      {"b64", kB64},
      {"u64", kU64},
      {"s64", kS64},
      {"f64", kF64},
      {"pred", kPred},
      {"b16", kB16},
      {"u16", {Type::kUnsigned, 16}},
      {"s16", {Type::kSigned, 16}},
      {"f16", kF16},
      {"f16x2", kF16x2},
      {"bf16", kBf16},
      {"bf16x2", kBf16x2},
      {"b8", {Type::kBits, 8}},
      {"u8", {Type::kUnsigned, 8}},
      {"s8", {Type::kSigned, 8}},
      {"b128", {Type::kBits, 128}},
  };
  for (const auto& [known, type] : kTypes) {
    if (known == name) return type;
  }
  return std::nullopt;
}

}  // namespace heddle::compiler::ptx
