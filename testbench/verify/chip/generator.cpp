#include "testbench/verify/chip/generator.h"

#include <algorithm>
#include <utility>

#include "testbench/verify/chip/straight_code.h"

namespace heddle::verify {
namespace {

constexpr unsigned kFunctions = 3;

/// What surrounds the code being written.
struct Scope {
  unsigned depth = 0;
  unsigned counters_used = 0;
  unsigned first_callable = 0;  ///< Functions call only later ones, so that they return.
  bool converged = true;        ///< Every live thread of the block comes here equally often.
  bool can_break = false, can_return = false;

  Scope inner() const {
    Scope scope = *this;
    ++scope.depth;
    scope.converged = false;
    return scope;
  }
};

class Generator {
 public:
  Generator(std::uint64_t seed, const Profile& profile, const spec::Limits& limits)
      : d_(seed, profile, limits),
        straight_(d_),
        weights_(profile.piece_weights),
        owes_fault_(d_.launch.may_fault != 0) {
    // Programs that lack some pieces and abound in others reach corners that an even mix does not.
    for (unsigned& weight : weights_) weight *= d_.random.one_in(4) ? 4 * d_.random.below(2) : 1;
    if (d_.random.one_in(2)) weight(Piece::kExit) = 0;  // Counted barriers need all warps.
    if (std::ranges::max(weights_) == 0) weights_ = profile.piece_weights;
  }

  std::string write() {
    const std::string literals = straight_.literals();
    const unsigned pieces = d_.within(d_.profile.pieces);
    straight_.prologue();
    sequence({}, pieces);
    straight_.epilogue();
    for (unsigned function = 0; function < kFunctions; ++function) {
      if (!is_called_[function]) continue;
      d_.bind(fmt::format("F{}", function));
      sequence({.depth = 1,
                .counters_used = Draft::kCounters,
                .first_callable = function + 1,
                .converged = false,
                .can_return = true},
               1 + d_.random.below(pieces / 8 + 1));
      single("ret");
    }
    return fmt::format(
        ".hasm 1\n{}\n.kernel test\n.param u64 memory\n.registers {}\n.shared {}\n.local {}\n{}{}",
        d_.launch.comment(), d_.registers, d_.threads * d_.shared_bytes(), Draft::kSharedBytes,
        literals, d_.text());
  }

 private:
  template <class... Arguments>
  void single(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    d_.begin();
    d_.add(format, std::forward<Arguments>(arguments)...);
  }

  unsigned& weight(Piece piece) { return weights_[static_cast<unsigned>(piece)]; }
  const char* either_first() { return d_.random.one_in(2) ? ".fall_first" : ""; }

  void sequence(const Scope& scope, unsigned pieces) {
    while (pieces > 0) {
      // What a piece that holds others may spend.
      const unsigned share =
          scope.depth < d_.profile.nesting ? d_.random.below(std::min(pieces, 24U)) : 0;
      pieces -= 1 + (piece(scope, share) ? share : 0);
      if (d_.random.one_in(6)) straight_.update_checksum();
      if (owes_fault_ && d_.random.one_in(20)) {
        owes_fault_ = false;
        straight_.fault();
      }
    }
  }

  /// Returns whether it spent its share.
  bool piece(const Scope& scope, unsigned share) {
    switch (static_cast<Piece>(d_.weighted(weights_))) {
      case Piece::kArithmetic:
        straight_.arithmetic(scope.converged);
        break;
      case Piece::kHardFloat:
        straight_.hard_float();
        break;
      case Piece::kMemory:
        straight_.memory();
        break;
      case Piece::kTexture:
        straight_.texture();
        break;
      case Piece::kSystem:
        straight_.system();
        break;
      case Piece::kCall:
        call(scope);
        break;
      case Piece::kLeave:
        leave(scope);
        break;
      case Piece::kBarrier:
        barrier(scope);
        break;
      case Piece::kExit:
        exit_if(condition(2 << d_.random.below(3)));
        break;
      case Piece::kBranch:
        branch(scope, share);
        return true;
      case Piece::kSwitch:
        indirect_branch(scope, share);
        return true;
      case Piece::kLoop:
        loop(scope, share);
        return true;
      case Piece::kRecursion:
        recursion(scope, share / 4);
        return true;
    }
    return false;
  }

  /// Begins a piece with a predicate that is true in about one thread in `rarity`, a power of two.
  std::string condition(unsigned rarity) {
    d_.begin();
    if (rarity == 2 && d_.random.one_in(2)) return to_string(d_.data_predicate());
    // High bits of a thread's place tell warps apart; the checksum's tell lanes apart.
    const unsigned source = d_.random.one_in(3) ? d_.shared_place : d_.checksum;
    d_.add("lop.and r{}, r{}, {}", d_.temporary, source, (rarity - 1) << d_.random.below(11));
    d_.add("isetp.eq p{0}, r{1}, rz, pt", d_.condition, d_.temporary);
    return fmt::format("p{}", d_.condition);
  }

  void branch(const Scope& scope, unsigned share) {
    const std::string other = d_.new_label(), join = d_.new_label();
    const std::string guard = condition(2);
    // Lanes may stay apart where a pbk or cal will gather them.
    const bool joins = !(scope.can_break || scope.can_return) || !d_.random.one_in(4);
    d_.add("@{} bra{} {}, {}", guard, either_first(), other, joins ? join : "none");
    const unsigned first_share = d_.random.below(share + 1);
    const bool both_leave = (scope.can_break || scope.can_return) && d_.random.one_in(8);
    const auto side = [&](unsigned pieces) {
      sequence(scope.inner(), pieces);
      if (both_leave) single("{}", scope.can_break ? "brk" : "ret");
    };
    side(first_share);
    if (first_share != share) {
      single("bra {}, none", join);
      if (d_.random.one_in(4)) straight_.fault();  // It is fetched, and must not be issued.
    }
    d_.bind(other);
    side(share - first_share);
    d_.bind(join);
  }

  void indirect_branch(const Scope& scope, unsigned share) {
    const std::string join = d_.new_label();
    std::vector<std::string> cases = {join};
    d_.begin();
    d_.add("movi r{}, {}", d_.temporary, join);
    for (unsigned count = d_.within({1, 4}); count > 0; --count) {
      d_.add("@{} movi r{}, {}", to_string(d_.data_predicate()), d_.temporary,
             cases.emplace_back(d_.new_label()));
    }
    d_.add("@{} brx r{}, {}", to_string(d_.guard()), d_.temporary, join);
    for (std::size_t i = 1; i < cases.size(); ++i) {
      sequence(scope.inner(), share / cases.size());
      if (!d_.random.one_in(4)) single("bra {}, none", join);
      d_.bind(cases[i]);
      straight_.update_checksum();
    }
    d_.bind(join);
  }

  /// Sets a counter to at most `most`: the same in all threads, or else not.
  void count_from(unsigned counter, unsigned most, bool is_uniform) {
    d_.begin_kept();
    if (is_uniform) return d_.add("mov r{}, {}", counter, d_.within({1, most}));
    d_.add("lop.and r{}, r{}, {}", counter, d_.checksum, most);
  }

  /// Begins a piece that leaves the condition true until the counter runs out.
  void count_down(unsigned counter) {
    d_.begin();
    d_.add("iadd r{0}, pt, r{0}, -1, pt", counter);
    d_.add("isetp.gt.is_signed p{}, r{}, rz, pt", d_.condition, counter);
  }

  void loop(const Scope& scope, unsigned share) {
    if (scope.counters_used == Draft::kCounters) return sequence(scope, share);
    const unsigned counter = d_.first_counter + scope.counters_used;
    const std::string top = d_.new_label(), end = d_.new_label();
    const bool breaks = d_.random.one_in(2), is_uniform = !breaks && d_.random.one_in(2);
    Scope body = scope.inner();
    ++body.counters_used;
    body.converged = scope.converged && is_uniform;
    body.can_break |= breaks;
    count_from(counter, 3, is_uniform);
    if (breaks) single("@{} pbk {}", to_string(d_.guard()), end);
    d_.bind(top);
    sequence(body, share);
    count_down(counter);
    d_.add("@p{} bra{} {}, {}", d_.condition, either_first(), top, breaks ? "none" : end);
    if (breaks) single("brk");
    d_.bind(end);
  }

  void call(const Scope& scope) {
    if (scope.first_callable == kFunctions) return;
    const unsigned function = d_.within({scope.first_callable, kFunctions - 1});
    is_called_[function] = true;
    single("@{} cal F{}", to_string(d_.guard()), function);
  }

  /// Lanes turn back at different depths, which makes the stack spill to memory.
  void recursion(const Scope& scope, unsigned share) {
    if (scope.counters_used != 0) return;
    const std::string start = d_.new_label(), bottom = d_.new_label(), end = d_.new_label();
    Scope body = scope.inner();
    body.counters_used = Draft::kCounters;
    body.first_callable = kFunctions;
    body.can_break = false;
    body.can_return = true;
    count_from(d_.first_counter, 15, false);
    single("cal {}", start);
    d_.add("bra {}, none", end);
    d_.bind(start);
    count_down(d_.first_counter);
    d_.add("@!p{0} bra{1} {2}, {2}", d_.condition, either_first(), bottom);
    d_.add("cal {}", start);
    d_.bind(bottom);
    sequence(body, share);
    straight_.update_checksum();
    single("ret");
    d_.bind(end);
  }

  void leave(const Scope& scope) {
    if (!scope.can_break && !scope.can_return) return;
    const std::string guard = condition(2 << d_.random.below(2));
    d_.add("@{} {}", guard, scope.can_break ? "brk" : "ret");
  }

  void exit_if(const std::string& guard) {
    d_.add("@{} st.global.b32.a64 [r{}+{}], r{}", guard, d_.slot, Draft::kScratchBytes,
           d_.checksum);
    d_.add("@{} exit", guard);
  }

  /// The last warps exit with a load outstanding, and so end after the others have gone on.
  void late_exit() {
    d_.begin();
    d_.add("isetp.ge p{}, r{}, {}, pt", d_.condition, d_.shared_place,
           d_.within({1, d_.threads}) * Draft::kSharedBytes);
    d_.add("@p{} ld.global.b32.a64.volatile r{}, [r{}]", d_.condition, d_.temporary, d_.slot);
    exit_if(fmt::format("p{}", d_.condition));
  }

  void barrier(const Scope& scope) {
    const unsigned number = d_.random.below(spec::kBarriersPerBlock);
    // Each arrival opens such a barrier, so it is safe on any path, if there is no other kind.
    if (warps_meet_alone_)
      return single("bar.sync.number={} rz, rz, {}, pt", number, spec::kWarpLanes);
    if (!scope.converged) return;
    if (weight(Piece::kExit) != 0 && d_.random.one_in(3)) late_exit();
    const unsigned all = d_.threads + -d_.threads % spec::kWarpLanes;
    d_.begin();
    switch (d_.random.below(4)) {
      case 0:
        return d_.add("bar.sync.number={} rz, rz, {}, pt", number,
                      d_.random.one_in(2) ? std::to_string(all)
                                          : fmt::format("c[0][{}]", Draft::kZeroConstant));
      case 1:
        d_.add("mov r{}, {}", d_.temporary, d_.random.below(2 * spec::kBarriersPerBlock));
        return d_.add("bar.popc.number={} r{}, r{}, rz, {}", number, d_.data_register(),
                      d_.temporary, to_string(d_.data_predicate()));
      case 2:
        return exchange(number);
      default:
        return counted_barriers(number, all);
    }
  }

  /// Each thread reads what another has left in shared memory.
  void exchange(unsigned number) {
    d_.add("bar.sync.number={} rz, rz, rz, pt", number);
    if (d_.shared_bytes() == 0) return;
    d_.add("iadd.neg_a r{}, pt, r{}, {}, pt", d_.temporary, d_.shared_place,
           (d_.threads - 1) * Draft::kSharedBytes);
    d_.add("ld.shared.b64 r{}, [r{}]", d_.data_register(2), d_.temporary);
    d_.add("bar.sync.number={} rz, rz, rz, pt", number);
  }

  /// The first warps meet at one barrier, and the others at a second or without waiting.
  void counted_barriers(unsigned number, unsigned all) {
    if (weight(Piece::kExit) != 0 || all == spec::kWarpLanes) return exchange(number);
    const unsigned first = spec::kWarpLanes * d_.within({1, all / spec::kWarpLanes - 1});
    const bool are_apart = d_.random.one_in(2);
    d_.add("isetp.lt p{}, r{}, {}, pt", d_.condition, d_.shared_place, first * Draft::kSharedBytes);
    d_.add("bar.sync.number={} rz, rz, rz, pt", number);
    d_.add("mov r{}, {}", d_.temporary, are_apart ? first : all);
    d_.add("@p{} bar.sync.number={} rz, rz, r{}, pt", d_.condition,
           (number + 1) % spec::kBarriersPerBlock, d_.temporary);
    d_.add("@!p{} bar.{}.number={} rz, rz, {}, pt", d_.condition, are_apart ? "sync" : "arrive",
           (number + (are_apart ? 2 : 1)) % spec::kBarriersPerBlock, are_apart ? all - first : all);
    d_.add("bar.sync.number={} rz, rz, rz, pt", number);
  }

  Draft d_;
  StraightCode straight_;
  std::array<unsigned, kPieceNames.size()> weights_;
  std::array<bool, kFunctions> is_called_{};
  bool owes_fault_;
  const bool warps_meet_alone_ = d_.random.one_in(6);
};

}  // namespace

TestProgram generate(std::uint64_t seed, const Profile& profile, const spec::Limits& limits) {
  return {fmt::format("seed_{}.hasm", seed), Generator(seed, profile, limits).write()};
}

}  // namespace heddle::verify
