#include "tlm/cosim/verilator/rtl_tap.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "rtl/spec/round_up.h"

namespace heddle::model {
namespace {

constexpr unsigned kWordBits = 32;
constexpr unsigned kNetBits = 64;
constexpr unsigned kWordsAtOnce = 64;

/// What the latest tap has found. Taps share these, so that they stay in the processor's cache.
std::vector<std::uint32_t> changed_words;
std::vector<waves::Sample> changed_nets;

/// A bit for each of 32 words that differs. Written so that it compiles to vector instructions.
inline std::uint64_t differing_words(const std::uint32_t* a, const std::uint32_t* b) {
  static constexpr auto kBitOfWord = [] {
    std::array<std::uint32_t, 32> bits{};
    for (unsigned word = 0; word < bits.size(); ++word) bits[word] = 1U << word;
    return bits;
  }();
  std::uint32_t differing = 0;
#pragma GCC unroll 8
  for (unsigned word = 0; word < kBitOfWord.size(); ++word)
    differing |= kBitOfWord[word] & -static_cast<std::uint32_t>(a[word] != b[word]);
  return differing;
}

/// Returns the list's end. It writes eight at a time, as their number is hard to predict.
inline std::uint32_t* list_set_bits(std::uint32_t* to, std::uint32_t first, std::uint64_t bits) {
  std::uint32_t* const end = to + std::popcount(bits);
  while (to < end) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i, bits &= bits - 1)
      *to++ = first + __builtin_ctzll(bits | 1ULL << 63);
  }
  return end;
}

}  // namespace

std::string RtlTap::path_of(std::string_view name) const {
  const std::string& scope = scopes_.back();
  const bool is_element = name.empty() || name.starts_with('[');
  return scope + (is_element || scope.empty() ? "" : ".") + std::string(name);
}

void RtlTap::enter(std::string_view name) { scopes_.push_back(path_of(name)); }

void RtlTap::declare(std::uint32_t offset, std::string_view name, int type, int left, int right) {
  const int low_bit = std::min(left, right);
  const unsigned width = std::abs(left - right) + 1;
  words_.resize(std::max<std::size_t>(words_.size(), offset + width / kWordBits + 1));
  const std::string path = path_of(name);
  if (!path.starts_with(top_)) return;  // Verilator repeats its ports beside it.
  for (unsigned done = 0; done < width; done += kNetBits) {
    waves::Declaration declaration{path.substr(path.find('.')), waves::Kind::kBits,
                                   std::min(width - done, kNetBits)};
    declaration.low_bit = low_bit + static_cast<int>(done);
    if (enums_.contains(type) && width <= kNetBits) {
      declaration.kind = waves::Kind::kEnum;
      declaration.names = enums_[type];
    }
    variables_.push_back({std::move(declaration), offset + done / kWordBits});
  }
}

// clang wants the clones defined before their first use.
[[gnu::target_clones("avx2", "default")]] std::span<const waves::Sample> RtlTap::changes() {
  const std::uint32_t* const words = words_.data();
  std::uint32_t* const before = words_before_.data();
  const std::size_t count = net_of_word_.size();
  std::uint32_t* words_end = changed_words.data();
  for (std::uint32_t first = 0; first < count; first += kWordsAtOnce) {
    const std::uint64_t differing = differing_words(words + first, before + first) |
                                    differing_words(words + first + 32, before + first + 32) << 32;
    if (differing == 0) continue;
    std::memcpy(before + first, words + first, kWordsAtOnce * sizeof *words);
    words_end = list_set_bits(words_end, first, differing);
  }

  const Net* const nets = net_of_word_.data();
  waves::Sample* end = changed_nets.data();
  std::size_t last_offset = count;
  for (const std::size_t word : std::span(changed_words.data(), words_end)) {
    const Net net = nets[word];
    const std::size_t offset = word - static_cast<unsigned>(net.is_second_word);
    std::uint64_t bits = 0;
    std::memcpy(&bits, words + offset, sizeof bits);
    *end = {net.signal, bits & ~std::uint64_t{0} >> (kNetBits - net.width) % kNetBits};
    // A word of no net is no change, and both words of one are a single change.
    end += static_cast<int>(net.width != 0) & static_cast<int>(offset != last_offset);
    last_offset = offset;
  }
  return {changed_nets.data(), end};
}

void RtlTap::connect(const waves::Scope& scope, std::function<void()> store_values) {
  sink_ = scope.sink();
  // A net that is an enum under one name shows as one under all.
  std::stable_sort(variables_.begin(), variables_.end(), [](const Variable& a, const Variable& b) {
    return std::pair(a.offset, b.declaration.kind) < std::pair(b.offset, a.declaration.kind);
  });
  net_of_word_.resize(round_up(words_.size(), kWordsAtOnce));
  words_.resize(net_of_word_.size() + 1);  // Each net is read as two words.
  changed_nets.resize(std::max(changed_nets.size(), words_.size()));
  changed_words.resize(changed_nets.size());

  waves::Declaration first;
  for (auto& [declaration, offset] : std::exchange(variables_, {})) {
    const std::string path = scope.path() + declaration.path;
    Net& net = net_of_word_[offset];
    if (net.width != 0) {
      sink_->alias({path, first.kind, first.width, first.names, declaration.low_bit}, net.signal);
      continue;
    }
    const auto width = static_cast<std::uint8_t>(declaration.width);
    first = std::move(declaration);
    first.path = path;
    // GTKWave spells out only vectors.
    if (first.kind == waves::Kind::kEnum) first.width = std::max(first.width, 2U);
    net = {sink_->declare(first), width};
    if (width > kWordBits) net_of_word_[offset + 1] = {net.signal, width, true};
  }

  store_values();
  for (const std::uint32_t word : words_) words_before_.push_back(~word);
  block_ = sink_->add_block([this, store_values = std::move(store_values)] {
    store_values();
    return changes();
  });
}

}  // namespace heddle::model
