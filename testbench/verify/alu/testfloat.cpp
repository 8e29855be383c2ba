#include "testbench/verify/alu/testfloat.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>

#include "rtl/spec/input_error.h"
#include "rtl/spec/text_file.h"
#include "testbench/verify/alu/hard_operands.h"
#include "testbench/verify/alu/warp_runner.h"

namespace heddle::verify {
namespace {

struct Function {
  std::string_view name;
  std::string_view assembly;  ///< {} stands for the rounding modifier.
};

constexpr Function kFunctions[] = {
    {"f32_add", "fadd{} r0, r2, r4"},
    {"f32_sub", "fadd{}.neg_b r0, r2, r4"},
    {"f32_mul", "fmul{} r0, r2, r4"},
    {"f32_mulAdd", "ffma{} r0, r2, r4, r6"},
    {"f32_eq", "fsetp.eq p0, r2, r4, pt"},
    {"f32_le", "fsetp.le p0, r2, r4, pt"},
    {"f32_lt", "fsetp.lt p0, r2, r4, pt"},
    {"f32_roundToInt", "f2f.f32.f32{}.integral r0, r2"},
    {"f32_to_f16", "f2f.f16.f32{} r0, r2"},
    {"f32_to_f64", "f2d r0, r2"},
    {"f32_to_i32", "f2i.s32{} r0, r2"},
    {"f32_to_ui32", "f2i.u32{} r0, r2"},
    {"f32_to_i64", "f2l.is_signed{} r0, r2"},
    {"f32_to_ui64", "f2l{} r0, r2"},
    {"f64_add", "dadd{} r0, r2, r4"},
    {"f64_sub", "dadd{}.neg_b r0, r2, r4"},
    {"f64_mul", "dmul{} r0, r2, r4"},
    {"f64_mulAdd", "dfma{} r0, r2, r4, r6"},
    {"f64_eq", "dsetp.eq p0, r2, r4, pt"},
    {"f64_le", "dsetp.le p0, r2, r4, pt"},
    {"f64_lt", "dsetp.lt p0, r2, r4, pt"},
    {"f64_roundToInt", "d2d{} r0, r2"},
    {"f64_to_f16", "d2f.f16{} r0, r2"},
    {"f64_to_f32", "d2f.f32{} r0, r2"},
    {"f64_to_i32", "d2i.s32{} r0, r2"},
    {"f64_to_ui32", "d2i.u32{} r0, r2"},
    {"f64_to_i64", "d2i.s64{} r0, r2"},
    {"f64_to_ui64", "d2i.u64{} r0, r2"},
    {"f16_roundToInt", "f2f.f16.f16{}.integral r0, r2"},
    {"f16_to_f32", "f2f.f32.f16 r0, r2"},
    {"i32_to_f32", "i2f.s32{} r0, r2"},
    {"ui32_to_f32", "i2f.u32{} r0, r2"},
    {"i64_to_f32", "l2f.is_signed{} r0, r2"},
    {"ui64_to_f32", "l2f{} r0, r2"},
    {"i32_to_f64", "i2d.s32 r0, r2"},
    {"ui32_to_f64", "i2d.u32 r0, r2"},
    {"i64_to_f64", "i2d.s64{} r0, r2"},
    {"ui64_to_f64", "i2d.u64{} r0, r2"},
};

struct RoundingName {
  std::string_view testfloat, modifier;
};
constexpr RoundingName kRoundings[] = {
    {"near_even", "rn"}, {"minMag", "rz"}, {"min", "rm"}, {"max", "rp"}};

constexpr unsigned kInvalidFlag = 0x10;
constexpr std::size_t kFailuresShown = 10;

/// Whether `word` stands in `text` between characters that are not letters or digits.
bool has_word(std::string_view text, std::string_view word) {
  const auto boundary = [&](std::size_t at) {
    return at >= text.size() || std::isalnum(static_cast<unsigned char>(text[at])) == 0;
  };
  for (auto at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    if (boundary(at - 1) && boundary(at + word.size())) return true;
  }
  return false;
}

/// Takes the next of the pieces that `separators` part off the front of `text`.
std::string_view take(std::string_view& text, std::string_view separators) {
  const std::string_view piece = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

std::vector<std::string_view> fields_of(std::string_view line) {
  std::vector<std::string_view> fields;
  while (!line.empty()) {
    if (const std::string_view field = take(line, " \t\r"); !field.empty()) fields.push_back(field);
  }
  return fields;
}

const Function& find_function(const VectorFile& file, std::string_view text) {
  std::string name = file.function;
  if (name.empty()) name = std::filesystem::path(file.path).filename();
  for (const Function& function : kFunctions) {
    if (has_word(name, function.name)) return function;
  }
  // Only one function has three operands.
  if (const auto fields = fields_of(take(text, "\n"));
      file.function.empty() && fields.size() == 5) {
    return find_function({.path = fields[0].size() == 16 ? "f64_mulAdd" : "f32_mulAdd"}, {});
  }
  std::vector<std::string_view> names;
  for (const Function& function : kFunctions) names.push_back(function.name);
  throw InputError(fmt::format("{} names no function of the ALU; give --function one of: {}", name,
                               fmt::join(names, " ")));
}

std::string find_rounding(const VectorFile& file) {
  std::string name = file.rounding;
  if (name.empty()) name = std::filesystem::path(file.path).filename();
  const auto named = [&](std::string_view word) {
    return has_word(name, word) || has_word(name, fmt::format("r{}", word));
  };
  for (const auto& [testfloat, modifier] : kRoundings) {
    if (named(testfloat) || has_word(name, modifier)) return fmt::format(".{}", modifier);
  }
  if (file.rounding.empty() && !named("near_maxMag") && !named("odd")) return "";
  throw InputError(name + " names no rounding of the ALU: near_even, minMag, min or max");
}

/// The layout of a function's lines, which its name gives.
struct Columns {
  explicit Columns(const Function& function) {
    const std::string_view source = function.name.substr(0, function.name.find('_'));
    const auto to = function.name.find("_to_");
    const std::string_view target = to == source.npos ? source : function.name.substr(to + 4);
    const bool compares = function.assembly.find("setp") != source.npos;
    operands = std::count(function.assembly.begin(), function.assembly.end(), ',') - compares;
    operand_digits = digits(source);
    result_digits = compares ? 1 : digits(target);
    if (!compares && target[0] == 'f') {
      result_format = result_digits == 4 ? kHalf : result_digits == 8 ? kSingle : kDouble;
    }
    converts_to_integer = target[0] != 'f';
  }

  static unsigned digits(std::string_view type) {
    return type.ends_with("16") ? 4 : type.ends_with("32") ? 8 : 16;
  }

  unsigned operands, operand_digits, result_digits;
  std::optional<FloatFormat> result_format;
  bool converts_to_integer;
};

class VectorChecker {
 public:
  VectorChecker(const VectorFile& file, const Function& function)
      : path_(file.path),
        function_(function),
        columns_(function),
        report_{.instruction = fmt::format(fmt::runtime(function.assembly), find_rounding(file))},
        runner_(report_.instruction, model::PipeEngine::kRtlUnchecked) {}

  VectorReport check(std::string_view text) {
    for (unsigned line = 1; !text.empty(); ++line) {
      if (const auto fields = fields_of(take(text, "\n")); !fields.empty()) add(line, fields);
      if (batch_.size() == spec::kWarpLanes) run_batch();
    }
    run_batch();
    if (report_.checked == 0) throw InputError(path_ + " has no vector to check");
    return report_;
  }

 private:
  struct Expected {
    unsigned line;
    std::uint64_t result;
  };

  void add(unsigned line, const std::vector<std::string_view>& fields) {
    const unsigned count = columns_.operands;
    if (fields.size() != count + 2) {
      throw InputError(path_, line,
                       fmt::format("{} fields, where {} has {} operand(s), a result and flags",
                                   fields.size(), function_.name, count));
    }
    const auto hex = [&](unsigned index, unsigned digits) {
      const std::string_view field = fields[index];
      std::uint64_t value = 0;
      const char* end = std::from_chars(field.data(), field.data() + field.size(), value, 16).ptr;
      if (field.size() == digits && end == field.data() + digits) return value;
      throw InputError(path_, line,
                       fmt::format("field {} is not {} hex digits", index + 1, digits));
    };
    for (unsigned index = 0; index < count; ++index) {
      runner_.set(count == 1 ? 1 : index, batch_.size(), hex(index, columns_.operand_digits));
    }
    const Expected expected{line, hex(count, columns_.result_digits)};
    if ((hex(count + 1, 2) & kInvalidFlag) != 0 && columns_.converts_to_integer) {
      ++report_.skipped;
    } else {
      batch_.push_back(expected);
    }
  }

  void run_batch() {
    runner_.run();
    for (unsigned lane = 0; lane < batch_.size(); ++lane) {
      const auto [line, expected] = batch_[lane];
      const std::uint64_t actual = runner_.result(lane);
      const auto& format = columns_.result_format;
      if (actual == expected || (format && format->is_nan(actual) && format->is_nan(expected))) {
        continue;
      }
      if (++report_.failed > kFailuresShown) continue;
      report_.first_failures.push_back(
          fmt::format("{0}:{1}: the RTL gives {2:0{4}X}, not {3:0{4}X}", path_, line, actual,
                      expected, columns_.result_digits));
    }
    report_.checked += batch_.size();
    batch_.clear();
  }

  const std::string& path_;
  const Function& function_;
  const Columns columns_;
  VectorReport report_;
  WarpRunner runner_;
  std::vector<Expected> batch_;
};

}  // namespace

VectorReport check_vectors(const VectorFile& file) {
  const std::string_view text = without_byte_order_mark(file.text);
  return VectorChecker(file, find_function(file, text)).check(text);
}

}  // namespace heddle::verify
