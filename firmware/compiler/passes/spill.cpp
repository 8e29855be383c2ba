#include "firmware/compiler/passes/spill.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <unordered_map>
#include <utility>

#include "firmware/compiler/passes/instructions.h"

namespace heddle::compiler::ir {
namespace {

class Spiller {
 public:
  Spiller(Function& function, Tuples& tuples, const std::vector<Words>& victims)
      : function_(function), tuples_(tuples) {
    const std::vector<const Instruction*> recomputable = find_recomputable(function);
    for (const Words& victim : victims) {
      const ValueId first = victim[0].value;
      if (victim[0].is(Kind::kPredicate)) {
        homes_[first].holder = function.new_value(Kind::kRegister);
      } else if (victim.size() == 1 && recomputable[first] != nullptr) {
        homes_[first].recipe = *recomputable[first];
      } else {
        const std::uint32_t offset =
            function.allocate_frame(4 * victim.size(), 4 * victim.size()).value;
        for (std::size_t i = 0; i < victim.size(); ++i)
          homes_[victim[i].value].offset = offset + 4 * i;
      }
    }
    std::erase_if(tuples, [&](const Words& tuple) { return home_of(tuple[0]) != nullptr; });
  }

  void run() {
    for (Block& block : function_.blocks) {
      for (Instruction& in : block.code) rewrite(std::move(in));
      block.code = std::exchange(code_, {});
    }
  }

 private:
  struct Home {
    Operand holder;
    std::optional<Instruction> recipe;
    std::uint32_t offset = 0;
  };

  const Home* home_of(Operand word) const {
    const auto found = word.is_value() ? homes_.find(word.value) : homes_.end();
    return found == homes_.end() ? nullptr : &found->second;
  }

  void rewrite(Instruction in) {
    place_ = in.place;
    if (in.opcode == Opcode::kMov && in.b[0].is_value()) {
      // A copy becomes the load or the store.
      const Home* to = home_of(in.d[0]);
      const Home* from = home_of(in.b[0]);
      if (to == nullptr && from != nullptr) return load(in.d, *from);
      if (to != nullptr && from == nullptr) return code_.push_back(store(in.b, *to));
    }
    if (const Home* home = in.d.size() == 1 ? home_of(in.d[0]) : nullptr;
        home != nullptr && home->recipe)
      return;

    std::vector<Instruction> stores;
    const auto read = [&](std::span<Operand> words) {
      if (const Home* home = home_of(words[0])) load(stand_in_for(words), *home);
    };
    const auto write = [&](std::span<Operand> words) {
      if (const Home* home = home_of(words[0])) stores.push_back(store(stand_in_for(words), *home));
    };
    const auto each_value = [&](Words& words, const auto& visit) {
      const std::size_t size = passes_words(in) ? 1 : words.size();
      for (std::size_t i = 0; i < words.size(); i += size) visit(std::span(words).subspan(i, size));
    };
    for (Words* words : {&in.a, &in.b, &in.c}) each_value(*words, read);
    read({&in.ps, 1});
    read({&in.guard, 1});
    each_value(in.d, write);
    write({&in.pd, 1});
    code_.push_back(std::move(in));
    std::ranges::move(stores, std::back_inserter(code_));
  }

  /// Puts new values in place of `words`, and returns them.
  Words stand_in_for(std::span<Operand> words) {
    Words fresh;
    for (Operand& word : words)
      word.value = fresh.emplace_back(function_.new_value(word.kind)).value;
    if (fresh.size() > 1) tuples_.push_back(fresh);
    return fresh;
  }

  void load(const Words& words, const Home& home) {
    if (home.holder.is_value()) {
      code_.push_back(compare(words[0], home.holder, spec::IntCompare::kNe, kZero, place_));
    } else if (home.recipe) {
      code_.emplace_back(*home.recipe).d = words;
    } else {
      code_.push_back(local_load(words, frame_base(function_), home.offset, place_));
    }
  }

  Instruction store(const Words& words, const Home& home) const {
    if (!home.holder.is_value())
      return local_store(words, frame_base(function_), home.offset, place_);
    return {.opcode = Opcode::kSel,
            .d = {home.holder},
            .a = {kZero},
            .b = {immediate(1)},
            .ps = !words[0],
            .place = place_};
  }

  Function& function_;
  Tuples& tuples_;
  std::unordered_map<ValueId, Home> homes_;
  std::vector<Instruction> code_;
  Place place_;
};

}  // namespace

std::vector<const Instruction*> find_recomputable(const Function& function) {
  std::vector<const Instruction*> writers(function.values);
  std::vector<bool> written(function.values);
  for (const Block& block : function.blocks) {
    for (const Instruction& in : block.code) {
      bool stands_alone = is_pure(in) && in.d.size() == 1 && in.pd.is_none();
      for_each_use(in, [&](Operand) { stands_alone = false; });
      for_each_result(in, [&](Operand result) {
        writers[result.value] = stands_alone && !written[result.value] ? &in : nullptr;
        written[result.value] = true;
      });
    }
  }
  return writers;
}

void spill(Function& function, Tuples& tuples, const std::vector<Words>& victims) {
  Spiller(function, tuples, victims).run();
}

}  // namespace heddle::compiler::ir
