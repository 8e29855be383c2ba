// A change starts with how many times have passed since the last, above a flag for a value that is
// spelt in characters. A single bit lies between the two, and a vector follows, highest bit first.

#include "waveforms/fst_chains.h"

#include <endian.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "waveforms/fst_encoding.h"

namespace heddle::waves {
namespace {

/// No power of two, or the lanes of a bus would all grow in the same sets of the processor's cache.
constexpr std::size_t kPieceBytes = 312;
constexpr std::size_t kMaxSampleBytes = fst::kMaxVarintBytes + sizeof(Sample::bits);
constexpr std::size_t kCacheLineBytes = 64;

/// Whether it takes one byte or two is hard to predict, so those take no branch.
inline char* write_short_varint(char* to, std::uint64_t value) {
  if (value >= 1 << 14) return fst::write_varint(to, value);
  const unsigned has_second = value >= 0x80 ? 1 : 0;
  const std::uint16_t bytes = htole16((value & 0x7f) | has_second << 7 | (value >> 7) << 8);
  std::memcpy(to, &bytes, sizeof bytes);
  return to + 1 + has_second;
}

}  // namespace

FstChains::FstChains(const std::vector<unsigned>& widths) {
  for (const unsigned width : widths) {
    Chain& chain = chains_.emplace_back();
    chain.width = width;
    chain.value_bytes = width == 1 ? 0 : (width + 7) / 8;
  }
}

inline char* FstChains::room_for(Chain& chain, std::size_t bytes) {
  if (chain.last.end + bytes > chain.limit) [[unlikely]] {
    add_piece(chain, std::max(bytes, kPieceBytes));
  }
  return bytes_.data() + chain.last.end;
}

[[gnu::noinline]] void FstChains::add_piece(Chain& chain, std::size_t bytes) {
  const auto begin = static_cast<std::uint32_t>(used_ + sizeof(Piece));
  chain.limit = used_ = begin + bytes;
  if (used_ + kCacheLineBytes > bytes_.size()) bytes_.resize(used_ + kCacheLineBytes);
  std::memcpy(&bytes_[begin - sizeof(Piece)], &chain.last, sizeof(Piece));
  chain.last = {begin, begin};
}

void FstChains::add_samples(std::uint32_t time, std::span<const Sample> samples) {
  Chain* const chains = chains_.data();
  for (const auto [signal, bits] : samples) {
    Chain& chain = chains[signal];
    char* const begin = room_for(chain, kMaxSampleBytes);
    const Chain before = chain;
    __builtin_prefetch(begin + kCacheLineBytes, 1);
    const std::uint64_t is_bit = before.width == 1 ? 1 : 0;
    const std::uint64_t passed = time - before.time;
    char* const value = write_short_varint(begin, (passed << is_bit | (bits & is_bit)) << 1);
    const std::uint64_t highest_first = htobe64(bits << (64 - before.width));
    std::memcpy(value, &highest_first, sizeof highest_first);
    chain.last.end = before.last.end + (value - begin) + before.value_bytes;
    chain.time = time;
    chain.bits = bits;
    chain.is_blank = false;
  }
}

void FstChains::add_blank(std::uint32_t time, SignalId signal) {
  Chain& chain = chains_[signal];
  const std::uint64_t passed = time - std::exchange(chain.time, time);
  char* end = room_for(chain, fst::kMaxVarintBytes + chain.width);
  end = write_short_varint(end, passed << 1 | 1);
  chain.last.end = std::fill_n(end, chain.width, 'z') - bytes_.data();
  chain.is_blank = true;
}

void FstChains::add_text(std::uint32_t time, SignalId signal, std::string_view text) {
  Chain& chain = chains_[signal];
  const std::uint64_t passed = time - std::exchange(chain.time, time);
  char* end = room_for(chain, std::size_t{2} * fst::kMaxVarintBytes + text.size());
  end = fst::write_varint(write_short_varint(end, passed << 1), text.size());
  chain.last.end = std::copy(text.begin(), text.end(), end) - bytes_.data();
}

std::string_view FstChains::gather(SignalId signal) {
  std::size_t bytes = 0;
  for (Piece piece = chains_[signal].last; piece.begin != 0;) {
    const std::size_t size = piece.end - piece.begin;
    if (bytes + size > gathered_.size()) gathered_.insert(gathered_.begin(), bytes + size, 0);
    bytes += size;
    std::memcpy(gathered_.data() + gathered_.size() - bytes, &bytes_[piece.begin], size);
    std::memcpy(&piece, &bytes_[piece.begin - sizeof(Piece)], sizeof(Piece));
  }
  return {gathered_.data() + gathered_.size() - bytes, bytes};
}

void FstChains::spell(SignalId signal, std::string& to) const {
  const Chain& chain = chains_[signal];
  for (unsigned bit = chain.width; bit-- > 0;)
    to += chain.is_blank ? 'z' : static_cast<char>('0' + (chain.bits >> bit & 1));
}

void FstChains::restart() {
  for (Chain& chain : chains_) {
    chain.last = {};
    chain.limit = chain.time = 0;
  }
  used_ = 0;
}

}  // namespace heddle::waves
