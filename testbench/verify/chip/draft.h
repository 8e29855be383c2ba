#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "rtl/spec/limits.h"
#include "testbench/verify/alu/hard_operands.h"
#include "testbench/verify/chip/profile.h"
#include "testbench/verify/chip/test_program.h"

namespace heddle::verify {

/// A random program being written: its launch, what its registers are for, and its text so far.
class Draft {
 public:
  /// Memory starts with words that all threads update, and then has a slot for each thread.
  static constexpr unsigned kCommonBytes = 256;
  static constexpr unsigned kScratchBytes = 32, kSlotBytes = 128;
  /// Each thread's part of shared memory.
  static constexpr unsigned kSharedBytes = 16;
  static constexpr unsigned kCounters = 2;
  /// A word of bank 0 that is zero in every test.
  static constexpr unsigned kZeroConstant = offsetof(heddle_launch_constants, dynamic_shared_bytes);

  Draft(std::uint64_t seed, const Profile& profile, const spec::Limits& limits);

  HardOperands random;
  const Profile& profile;
  const spec::Limits& limits;
  TestProgram::Launch launch;
  unsigned threads = 0, registers = 0;
  /// For each thread. A launch that is to fill every warp slot has no room for any.
  unsigned shared_bytes() const { return is_crowded_ ? 0 : kSharedBytes; }

  // Registers with a job. No random instruction writes them.
  unsigned slot = 0;          ///< A pair: the address of the thread's slot.
  unsigned temporary = 0;     ///< A pair that is written before each use, and never compared.
  unsigned shared_place = 0;  ///< The thread's number in its block, times kSharedBytes.
  unsigned checksum = 0;
  unsigned first_counter = 0;
  unsigned condition = 0;  ///< A predicate, used as `temporary` is.
  /// The first register of each four that hold data. They are few, so that hazards are dense.
  std::vector<unsigned> data_quads;

  bool percent(unsigned chance) { return random.below(100) < chance; }
  unsigned within(Interval range) {
    return range.least + random.below(range.most - range.least + 1);
  }
  template <class Enum>
  Enum any(Enum last) {
    return static_cast<Enum>(random.below(static_cast<unsigned>(last) + 1));
  }
  /// An index, or `weights.size()` if all are zero.
  std::size_t weighted(std::span<const unsigned> weights);

  std::uint8_t data_register(unsigned count = 1);
  spec::Predicate data_predicate();
  /// Mostly none.
  spec::Predicate guard();

  std::string new_label() { return fmt::format("L{}", labels_++); }
  void bind(const std::string& label) { text_ += label + ":\n"; }
  /// The instructions from one call of `begin` to the next are removed together when shrinking.
  void begin() { mark_ = ""; }
  void begin_kept() { mark_ = kKeepMark; }
  template <class... Arguments>
  void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    add_line(fmt::format(format, std::forward<Arguments>(arguments)...));
  }
  void add(const spec::Instruction& instruction) { add_line(spec::disassemble(instruction)); }
  const std::string& text() const { return text_; }

 private:
  void choose_launch();
  void choose_registers();
  std::array<std::uint32_t, 3> factor(unsigned count, const std::array<std::uint32_t, 3>& most);
  void add_line(const std::string& line);

  std::string text_;
  std::string_view mark_;
  unsigned labels_ = 0;
  unsigned guard_percent_;
  bool is_crowded_;
};

}  // namespace heddle::verify
