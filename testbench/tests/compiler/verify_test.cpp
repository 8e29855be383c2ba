#include "firmware/compiler/verify.h"

#include <gmock/gmock.h>

#include "firmware/compiler/passes/instructions.h"

namespace heddle::compiler::ir {
namespace {

constexpr Operand reg(std::uint32_t number) { return operand(Kind::kRegister, number); }
constexpr Operand kGuard = operand(Kind::kPredicate, 1);

/// A branch over one block, with a phi after it.
Function diamond() {
  const Instruction jump{.opcode = Opcode::kBra};
  Function function{.name = "k", .is_kernel = true, .blocks = {{}, {}, {}}, .values = 4};
  function.blocks[0].code = {copy(reg(0), immediate(1), {}),
                             compare(kGuard, reg(0), spec::IntCompare::kEq, kZero, {}),
                             {.opcode = Opcode::kBra, .guard = kGuard}};
  function.blocks[0].successors = {1, 2};
  function.blocks[1] = {{}, {add(reg(2), reg(0), immediate(1), {}), jump}, {2}, {0}};
  function.blocks[2] = {{{.d = {reg(3)}, .a = {reg(0), reg(2)}}},
                        {local_store({reg(3)}, kZero, 0, {}), {.opcode = Opcode::kExit}},
                        {},
                        {0, 1}};
  return function;
}

constexpr Promises kLegalSsa{.is_ssa = true, .is_legal = true};

void expect_fault(const Function& function, Promises promises, const char* cause) {
  EXPECT_THAT([&] { verify(function, promises, "planted"); },
              testing::ThrowsMessage<std::logic_error>(
                  testing::AllOf(testing::HasSubstr("pass planted"), testing::HasSubstr(cause))));
}

TEST(Verifier, AcceptsASoundFunction) { EXPECT_NO_THROW(verify(diamond(), kLegalSsa, "none")); }

TEST(Verifier, NamesEachPlantedFault) {
  using Blocks = std::vector<Block>;
  const std::pair<const char*, void (*)(Blocks&)> faults[] = {
      {"nothing ends the code", [](Blocks& b) { b[2].code.pop_back(); }},
      {"ends early", [](Blocks& b) { b[1].append({.opcode = Opcode::kExit}); }},
      {"do not suit the ending", [](Blocks& b) { b[0].code.back().guard = {}; }},
      {"does not exist", [](Blocks& b) { b[1].successors = {7}; }},
      {"no earlier block",
       [](Blocks& b) {
         b[0].successors = {2, 2};
       }},
      {"predecessors are not", [](Blocks& b) { b[1].predecessors = {2}; }},
      {"one source for each", [](Blocks& b) { b[2].phis[0].a.pop_back(); }},
      {"never numbered", [](Blocks& b) { b[1].code[0].a = {reg(9)}; }},
      {"both register and predicate", [](Blocks& b) { b[1].code[0].a = {reg(1)}; }},
      {"stands for a word", [](Blocks& b) { b[1].code[0].a = {kGuard}; }},
      {"stands for a predicate", [](Blocks& b) { b[1].code[0].ps = reg(0); }},
      {"wrong number of words", [](Blocks& b) { b[2].code[0].c.push_back(reg(0)); }},
      {"written twice", [](Blocks& b) { b[1].code[0].d = {reg(0)}; }},
      {"before it is written", [](Blocks& b) { b[2].code[0].c = {reg(2)}; }},
      {"before it is written",
       [](Blocks& b) {
         b[2].phis[0].a = {reg(2), reg(0)};
       }},
      {"a is not in registers", [](Blocks& b) { b[1].code[0].a = {immediate(1)}; }},
      {"b does not fit", [](Blocks& b) { b[1].code[0].b = {immediate(1 << 24)}; }},
  };
  for (const auto& [cause, plant] : faults) {
    Function function = diamond();
    plant(function.blocks);
    expect_fault(function, kLegalSsa, cause);
  }
  expect_fault(diamond(), {}, "outside SSA form");
}

TEST(Verifier, HoldsAllocatedCodeToTheRegisterFile) {
  const auto loading = [](const Words& words) {
    const Block block{{}, {local_load(words, kZero, 0, {}), {.opcode = Opcode::kExit}}, {}, {}};
    return Function{.name = "k", .is_kernel = true, .blocks = {block}, .values = 16};
  };
  EXPECT_NO_THROW(verify(loading({reg(2), reg(3)}), {.registers = 4}, "none"));
  expect_fault(loading({reg(1), reg(2)}), {.registers = 4}, "aligned neighbours");
  expect_fault(loading({reg(4)}), {.registers = 4}, "no register that may be used");
}

}  // namespace
}  // namespace heddle::compiler::ir
