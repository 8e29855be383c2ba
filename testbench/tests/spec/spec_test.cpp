#include <gmock/gmock.h>

#include <random>

#include "rtl/spec/debug_record.h"
#include "rtl/spec/isa.h"
#include "rtl/spec/limits.h"
#include "tlm/chips/chip.h"

namespace heddle::spec {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Isa, EveryLegalWordSurvivesDisassemblyAssemblyAndEncoding) {
  std::mt19937_64 random(1);
  std::vector<bool> seen(kOpcodes);
  for (int trial = 0; trial < 100000; ++trial) {
    // Thinning the bits makes aligned registers and small enum values common.
    const std::uint64_t kept = trial % 2 == 0 ? ~0ULL : random();
    const std::uint64_t word = (random() & kept & ~0x7fULL) | trial % kOpcodes;
    const Instruction instruction = decode(word);
    seen[static_cast<unsigned>(instruction.opcode)] = true;
    if (instruction.opcode == Opcode::kIllegal) continue;
    const std::string text = disassemble(instruction);
    ASSERT_EQ(decode(encode(assemble(text))), instruction) << text;
  }
  EXPECT_THAT(seen, testing::Each(true));
}

TEST(Isa, AssemblerNamesTheCauseOfEachMistake) {
  for (const auto& mistake : std::vector<std::pair<const char*, const char*>>{
           {"frob r0", "unknown instruction 'frob'"},
           {"fadd.up r0, r1, r2", "does not take '.up'"},
           {"mov r127, r0", "expected a register"},
           {"dadd r1, r2, r4", "has no encoding"},
           {"mov r0, 0x80000", "has no encoding"},
           {"ffma r0, r1, 0x3f800000, c[0][4]", "only one operand"},
           {"bra nowhere, none", "no label is named 'nowhere'"},
           {"exit r0", "after the last operand"}}) {
    EXPECT_THAT([&] { assemble(mistake.first); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(mistake.second)));
  }
}

TEST(Isa, AnAtomicNeedsMoreInSharedMemoryThanInGlobal) {
  const Instruction narrow = assemble("atom.generic.add.u32 r0, [r2], r4");
  const Instruction wide = assemble("cas.generic.u64 r0, [r2], r4, r6");
  EXPECT_EQ(required_capability(narrow, false), 11U);
  EXPECT_EQ(required_capability(narrow, true), 12U);
  EXPECT_EQ(required_capability(wide, false), 12U);
  EXPECT_EQ(required_capability(wide, true), 20U);
}

TEST(DebugRecord, ComesBackFromMemoryAndRefusesDamage) {
  const DebugRecord record{
      1, {{0, 2, 10, 0, 0}, {4, 2, 12, 40, 3}}, {"", "scan", "a b.cu", "ld.u32"}};
  std::vector<std::uint8_t> bytes = record.serialize();
  EXPECT_EQ(DebugRecord::parse(bytes), record);
  EXPECT_EQ(record.place_of(3), "a b.cu:10");
  EXPECT_EQ(record.place_of(4), "a b.cu:12");
  bytes[DebugRecord::kHeaderBytes + 4] = 9;  // the first line's file
  EXPECT_FALSE(DebugRecord::parse(bytes));
  bytes.pop_back();
  EXPECT_FALSE(DebugRecord::parse(bytes));
}

TEST(Occupancy, MatchesTheCalculatorOnEachGeneration) {
  struct Example {
    const char* chip;
    BlockNeeds needs;
    unsigned blocks, warps;
    const char* limited_by;
  };
  for (const Example& example : std::vector<Example>{{"g80", {256, 10, 4096}, 3, 24, "warps"},
                                                     {"g80", {256, 11, 4096}, 2, 16, "registers"},
                                                     {"gt200", {96, 25, 0}, 4, 12, "registers"},
                                                     {"gt200", {64, 8, 2100}, 6, 12, "shared"},
                                                     {"gf100", {256, 21, 0}, 5, 40, "registers"},
                                                     {"gf100", {160, 40, 0}, 4, 20, "registers"},
                                                     {"gk104", {160, 33, 0}, 9, 45, "registers"},
                                                     {"gk104", {64, 16, 0}, 16, 32, "blocks"}}) {
    const Occupancy found = occupancy_of(model::load_chip(example.chip).limits, example.needs);
    EXPECT_EQ(std::tuple(found.blocks_per_sm, found.warps_per_sm, found.limited_by),
              std::tuple(example.blocks, example.warps, std::string_view(example.limited_by)))
        << example.chip << ", " << example.needs.threads << " threads";
  }
}

TEST(Occupancy, APreferenceForL1GivesWayToABlockThatNeedsMoreSharedMemory) {
  const Limits limits = model::load_chip("gk104").limits;
  EXPECT_EQ(shared_carve_bytes(limits, {32, 8, 1024}, 16384), 16384U);
  EXPECT_EQ(shared_carve_bytes(limits, {32, 8, 20000}, 16384), 32768U);
  EXPECT_EQ(shared_carve_bytes(limits, {32, 8, 1024}, 0), 49152U);
}

}  // namespace
}  // namespace heddle::spec
