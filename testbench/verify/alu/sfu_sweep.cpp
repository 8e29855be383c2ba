#include "testbench/verify/alu/sfu_sweep.h"

#include <bit>
#include <cmath>
#include <numbers>
#include <optional>

#include "testbench/verify/alu/warp_runner.h"

namespace heddle::verify {
namespace {

constexpr std::uint64_t kOperands = std::uint64_t{1} << 32;

enum class Measure { kUlps, kRelative, kAbsolute };

struct Bound {
  const char* label;
  const char* function;
  const char* reduction;
  double (*exact)(double);
  bool (*applies)(double);
  Measure measure;
  double limit;
};

bool nonzero(double x) { return x != 0; }
bool positive(double x) { return x > 0; }
bool near_one(double x) { return x > 0.5 && x < 2; }
bool far_from_one(double x) { return x > 0 && !near_one(x); }
bool one_turn(double x) { return std::abs(x) <= 2 * std::numbers::pi; }
bool fifty_turns(double x) { return std::abs(x) <= 100 * std::numbers::pi; }

std::vector<Bound> bounds() {
  using enum Measure;
  return {
      {"rcp", "rcp", nullptr, [](double x) { return 1 / x; }, nonzero, kUlps, 1},
      {"rsqrt", "rsqrt", nullptr, [](double x) { return 1 / std::sqrt(x); }, positive, kRelative,
       std::exp2(-22.9)},
      {"sqrt", "sqrt", nullptr, ::sqrt, positive, kRelative, 0x1p-23},
      {"lg2, 0.5 to 2", "lg2", nullptr, ::log2, near_one, kAbsolute, 0x1p-22},
      {"lg2, elsewhere", "lg2", nullptr, ::log2, far_from_one, kRelative, 0x1p-22},
      {"ex2", "ex2", "ex2", ::exp2, nonzero, kUlps, 2},
      {"sin, to 2 pi", "sin", "sincos", ::sin, one_turn, kAbsolute, std::exp2(-20.5)},
      {"cos, to 2 pi", "cos", "sincos", ::cos, one_turn, kAbsolute, std::exp2(-20.5)},
      {"sin, to 100 pi", "sin", "sincos", ::sin, fifty_turns, kAbsolute, std::exp2(-14.7)},
      {"cos, to 100 pi", "cos", "sincos", ::cos, fifty_turns, kAbsolute, std::exp2(-14.7)},
  };
}

/// Ulps count from the correctly rounded result.
double error_of(Measure measure, float actual, double exact) {
  if (measure == Measure::kUlps) {
    return std::abs(double{1} * std::bit_cast<std::uint32_t>(actual) -
                    std::bit_cast<std::uint32_t>(static_cast<float>(exact)));
  }
  const double distance = std::isnan(actual) ? INFINITY : std::abs(actual - exact);
  return measure == Measure::kRelative ? distance / std::abs(exact) : distance;
}

SfuError measure(const Bound& bound, std::uint32_t stride) {
  constexpr const char* kUnits[] = {"ulp", "relative", "absolute"};
  SfuError error{bound.label, kUnits[static_cast<int>(bound.measure)], 0, bound.limit};
  const std::string reduction =
      bound.reduction != nullptr ? std::string("rro.") + bound.reduction : "mov";
  WarpRunner reduce(reduction + " r0, r1", model::PipeEngine::kTwin);
  WarpRunner approximate(std::string("mufu.") + bound.function + " r0, r1",
                         model::PipeEngine::kTwin);
  for (std::uint64_t next = 0; next < kOperands;) {
    float operands[spec::kWarpLanes];
    unsigned lanes = 0;
    for (; lanes < spec::kWarpLanes && next < kOperands; next += stride) {
      const auto operand = std::bit_cast<float>(static_cast<std::uint32_t>(next));
      if (!std::isfinite(operand) || !bound.applies(operand)) continue;
      reduce.set(1, lanes, next);
      operands[lanes++] = operand;
    }
    reduce.run();
    for (unsigned lane = 0; lane < lanes; ++lane) approximate.set(1, lane, reduce.result(lane));
    approximate.run();
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const auto actual =
          std::bit_cast<float>(static_cast<std::uint32_t>(approximate.result(lane)));
      const double found = error_of(bound.measure, actual, bound.exact(operands[lane]));
      if (found <= error.largest) continue;
      error.largest = found;
      error.at = operands[lane];
    }
  }
  return error;
}

}  // namespace

std::vector<std::string> sfu_instructions() {
  std::vector<std::string> names;
  for (const auto opcode : {spec::Opcode::kMufu, spec::Opcode::kMufu64, spec::Opcode::kRro}) {
    const spec::OpcodeInfo& info = spec::info(opcode);
    for (const std::string_view function : info.modifiers[0].values) {
      names.push_back(std::string(info.name) + "." + std::string(function));
      if (opcode == spec::Opcode::kMufu) names.push_back(names.back() + ".ftz");
    }
  }
  return names;
}

std::uint64_t sweep_sfu(const std::string& instruction, std::uint32_t stride) {
  WarpRunner runner(instruction + " r0, r1", model::PipeEngine::kRtlResults);
  for (std::uint64_t next = 0; next < kOperands;) {
    for (unsigned lane = 0; lane < spec::kWarpLanes; ++lane, next += stride)
      runner.set(1, lane, next);
    runner.run();
  }
  return (kOperands + stride - 1) / stride;
}

std::vector<SfuError> measure_sfu_errors(std::uint32_t stride) {
  std::vector<SfuError> errors;
  for (const Bound& bound : bounds()) errors.push_back(measure(bound, stride));
  return errors;
}

}  // namespace heddle::verify
