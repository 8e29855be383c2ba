// Latency is one warp's chain of dependent operations. Throughput is the same in a full block.
#include <fmt/format.h>

#include "testbench/bench/benchmark.h"

namespace heddle::bench {
namespace {

/// `ptx` computes {0} from {0} and {1}. `length` is about how many instructions that takes, so that
/// every loop fits the first instruction cache.
struct Operation {
  const char* name;
  const char* type;
  const char* ptx;
  unsigned length = 1;
};

constexpr unsigned kLoopInstructions = 256;
constexpr unsigned kFp64Capability = 13;

constexpr Operation kOperations[] = {
    {"int add", "u32", "add.u32 {0}, {0}, {1};"},
    {"int sub", "u32", "sub.u32 {0}, {0}, {1};"},
    {"int min", "s32", "min.s32 {0}, {0}, {1};"},
    {"int max", "s32", "max.s32 {0}, {0}, {1};"},
    {"int and", "u32", "and.b32 {0}, {0}, {1};"},
    {"int or", "u32", "or.b32 {0}, {0}, {1};"},
    {"int xor", "u32", "xor.b32 {0}, {0}, {1};"},
    {"int shift", "u32", "shl.b32 {0}, {0}, {1};"},
    {"int mul", "u32", "mul.lo.u32 {0}, {0}, {1};", 4},
    {"int mad", "u32", "mad.lo.u32 {0}, {1}, {0}, {1};", 4},
    {"mul24", "u32", "mul24.lo.u32 {0}, {0}, {1};"},
    {"sad", "u32", "sad.u32 {0}, {0}, {1}, {1};"},
    {"u32 mulhi", "u32", "mul.hi.u32 {0}, {0}, {1};", 8},
    {"s32 mulhi", "s32", "mul.hi.s32 {0}, {0}, {1};", 8},
    {"u32 div", "u32", "div.u32 {0}, {0}, {1};", 32},
    {"s32 div", "s32", "div.s32 {0}, {0}, {1};", 32},
    {"u32 rem", "u32", "rem.u32 {0}, {0}, {1};", 32},
    {"s32 rem", "s32", "rem.s32 {0}, {0}, {1};", 32},
    {"f32 add", "f32", "add.rn.f32 {0}, {0}, {1};"},
    {"f32 sub", "f32", "sub.rn.f32 {0}, {0}, {1};"},
    {"f32 min", "f32", "min.f32 {0}, {0}, {1};"},
    {"f32 max", "f32", "max.f32 {0}, {0}, {1};"},
    {"f32 mul", "f32", "mul.f32 {0}, {0}, {1};"},
    {"__fmul_rn", "f32", "mul.rn.f32 {0}, {0}, {1};"},
    {"f32 mad", "f32", "mad.rn.f32 {0}, {1}, {0}, {1};"},
    {"f32 div", "f32", "div.full.ftz.f32 {0}, {0}, {1};", 8},
    {"__fdividef", "f32", "div.approx.ftz.f32 {0}, {0}, {1};", 2},
    {"f64 add", "f64", "add.rn.f64 {0}, {0}, {1};"},
    {"f64 mul", "f64", "mul.rn.f64 {0}, {0}, {1};"},
    {"f64 min", "f64", "min.f64 {0}, {0}, {1};"},
    {"f64 max", "f64", "max.f64 {0}, {0}, {1};"},
    {"f64 fma", "f64", "fma.rn.f64 {0}, {1}, {0}, {1};"},
    {"f64 div", "f64", "div.rn.f64 {0}, {0}, {1};", 64},
    {"rsqrt", "f32", "rsqrt.approx.ftz.f32 {0}, {1};"},
    {"__log2f", "f32", "lg2.approx.ftz.f32 {0}, {1};"},
    {"sqrt", "f32", "sqrt.approx.ftz.f32 {0}, {1};", 2},
    {"__sinf", "f32", "sin.approx.ftz.f32 {0}, {1};", 2},
    {"__cosf", "f32", "cos.approx.ftz.f32 {0}, {1};", 2},
    {"__exp2f", "f32", "ex2.approx.ftz.f32 {0}, {1};", 2},
    {"__expf", "f32", "mul.f32 {0}, {1}, 0f3FB8AA3B; ex2.approx.ftz.f32 {0}, {0};", 4},
    {"__logf", "f32", "lg2.approx.ftz.f32 {0}, {1}; mul.f32 {0}, {0}, 0f3F317218;", 2},
    {"__tanf", "f32",
     "sin.approx.ftz.f32 %r0, {1}; cos.approx.ftz.f32 %r1, {1}; div.approx.ftz.f32 {0}, %r0, %r1;",
     8},
    {"__powf", "f32",
     "lg2.approx.ftz.f32 %r0, {0}; mul.f32 %r0, %r0, {1}; ex2.approx.ftz.f32 {0}, %r0;", 4},
};

/// A step is two operations, each on the other's result, so that nothing can be hoisted.
Loop chain_of(const Operation& operation) {
  const auto one = [&](const char* to, const char* from) {
    return fmt::format(fmt::runtime(operation.ptx), to, from);
  };
  return {.step = one("%a", "%b") + one("%b", "%a"),
          .unroll = kLoopInstructions / operation.length / 2,
          .type = operation.type};
}

/// Lanes a cycle in each SM of a full chip, with one chain of multiply-adds in a thread or two.
double fma_rate(Stopwatch& stopwatch, unsigned chains) {
  const spec::Limits& limits = stopwatch.chip().limits;
  const Loop one{.step = "fma.rn.f32 %a, %b, %a, %b; fma.rn.f32 %b, %a, %b, %a;",
                 .unroll = kLoopInstructions / 2,
                 .type = "f32"};
  const Loop two{.step =
                     "fma.rn.f32 %a, %r8, %a, %r8; fma.rn.f32 %b, %r9, %b, %r9;"
                     "fma.rn.f32 %r8, %a, %r8, %a; fma.rn.f32 %r9, %b, %r9, %b;",
                 .unroll = kLoopInstructions / 4,
                 .setup = "mov.b32 %r8, %thread; not.b32 %r9, %thread;",
                 .type = "f32"};
  constexpr unsigned kThreads = 256;
  const unsigned blocks_per_sm = limits.warps_per_sm * 32 / kThreads;
  return 2 * chains * kThreads * blocks_per_sm /
         stopwatch.cycles_per_step(chains == 1 ? one : two, {.threads = kThreads,
                                                             .blocks = blocks_per_sm * limits.sms,
                                                             .warm_trips = 0,
                                                             .trips = 8});
}

}  // namespace

void add_instruction_benchmarks(const model::Chip& chip, Benchmarks& list) {
  const unsigned threads = chip.limits.threads_per_block;
  for (const Operation& operation : kOperations) {
    const Loop chain = chain_of(operation);
    if (chain.type == "f64" && chip.limits.capability < kFp64Capability) continue;
    list.push_back({operation.name + std::string(" latency"), "cycles", [=](Stopwatch& stopwatch) {
                      return stopwatch.cycles_per_step(chain, {.threads = 32}) / 2;
                    }});
    list.push_back(
        {operation.name + std::string(" throughput"), "ops/cycle/SM", [=](Stopwatch& stopwatch) {
           return 2 * threads / stopwatch.cycles_per_step(chain, {.threads = threads});
         }});
  }
  list.push_back({"f32 fma rate in one chain", "ops/cycle/SM",
                  [](Stopwatch& stopwatch) { return fma_rate(stopwatch, 1); }});
  list.push_back({"f32 fma rate in two chains", "ops/cycle/SM",
                  [](Stopwatch& stopwatch) { return fma_rate(stopwatch, 2); }});
  list.push_back(
      {"barrier latency", "cycles", [](Stopwatch& stopwatch) {
         return stopwatch.cycles_per_step({"bar.sync 0;", kLoopInstructions}, {.threads = 32});
       }});
}

}  // namespace heddle::bench
