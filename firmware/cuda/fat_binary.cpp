#include "firmware/cuda/fat_binary.h"

#include <fmt/core.h>
#include <lz4.h>
#include <zstd.h>

#include <cstdint>
#include <cstring>
#include <utility>

#include "firmware/compiler/limits.h"
#include "rtl/spec/input_error.h"

namespace heddle::cuda {
namespace {

constexpr std::uint32_t kMagic = 0xba55ed50;
constexpr std::uint16_t kPtxKind = 1;
constexpr std::uint64_t kLz4Flag = 0x2000, kZstdFlag = 0x8000;

struct Header {
  std::uint32_t magic;
  std::uint16_t version, header_bytes;
  std::uint64_t entry_bytes;
};
static_assert(sizeof(Header) == FatBinary::kHeaderBytes);

struct Entry {
  std::uint16_t kind, version;
  std::uint32_t header_bytes;
  std::uint64_t payload_bytes;
  std::uint32_t compressed_bytes, options_at, unused, architecture;
  std::uint64_t name, flags, reserved, plain_bytes;
};

/// Where a text lies in an entry's header.
struct Text {
  std::uint32_t offset, size_bytes;
};

[[noreturn]] void damaged(std::string_view cause) {
  throw InputError(fmt::format("a fat binary is damaged: {}", cause));
}

template <class Read>
auto naming(const std::string& file, Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file, error.what()));
  }
}

std::string_view take(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) damaged("it is cut short");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

template <class T>
T peek(std::string_view bytes) {
  T value;
  std::memcpy(&value, take(bytes, sizeof value).data(), sizeof value);
  return value;
}

std::string decompress(const Entry& entry, std::string_view payload) {
  if (entry.plain_bytes > compiler::kMaxModuleBytes) {
    throw InputError(
        fmt::format("a fat binary holds more than {} MB of PTX", compiler::kMaxModuleBytes >> 20));
  }
  const std::string_view packed = take(payload, entry.compressed_bytes);
  std::string text(entry.plain_bytes, '\0');
  const std::size_t size =
      (entry.flags & kZstdFlag) != 0
          ? ZSTD_decompress(text.data(), text.size(), packed.data(), packed.size())
          : LZ4_decompress_safe(packed.data(), text.data(), static_cast<int>(packed.size()),
                                static_cast<int>(text.size()));
  if (size > text.size()) damaged("its PTX does not decompress");  // Errors are negative.
  text.resize(size);
  return text;
}

}  // namespace

std::optional<std::size_t> FatBinary::size_from_header(std::string_view header) {
  if (header.size() < sizeof(Header) || peek<std::uint32_t>(header) != kMagic) return std::nullopt;
  return peek<Header>(header).header_bytes + peek<Header>(header).entry_bytes;
}

FatBinary::FatBinary(std::string file, std::string_view bytes) : file_(std::move(file)) {
  naming(file_, [&] { read(bytes); });
}

void FatBinary::read(std::string_view bytes) {
  const auto header = peek<Header>(bytes);
  if (header.magic != kMagic || header.header_bytes < sizeof header) damaged("it has no header");
  take(bytes, header.header_bytes);
  std::string_view entries = take(bytes, header.entry_bytes);
  size_bytes_ = header.header_bytes + header.entry_bytes;
  while (!entries.empty()) {
    const auto entry = peek<Entry>(entries);
    if (entry.header_bytes < sizeof entry) damaged("an entry's header is too small");
    const std::string_view entry_header = take(entries, entry.header_bytes);
    const std::string_view payload = take(entries, entry.payload_bytes);
    if (entry.kind != kPtxKind) {
      has_machine_code_ = true;
    } else if (!has_ptx() || entry.architecture < peek<Entry>(ptx_header_).architecture) {
      ptx_header_ = entry_header;
      ptx_payload_ = payload;
    }
  }
}

std::string FatBinary::ptx() const {
  if (!has_ptx()) throw InputError(fmt::format("{} {}", file_, kNoPtxAdvice));
  const auto entry = peek<Entry>(ptx_header_);
  std::string text = (entry.flags & (kZstdFlag | kLz4Flag)) != 0
                         ? naming(file_, [&] { return decompress(entry, ptx_payload_); })
                         : std::string(ptx_payload_);
  text.resize(std::strlen(text.c_str()));
  return text;
}

std::string FatBinary::ptx_options() const {
  const auto from = [&](std::uint32_t offset) {
    std::string_view rest = ptx_header_;
    take(rest, offset);
    return rest;
  };
  return naming(file_, [&] {
    const std::uint32_t options_at = peek<Entry>(ptx_header_).options_at;
    if (options_at == 0) return std::string();
    const auto text = peek<Text>(from(options_at));
    std::string_view rest = from(text.offset);
    return std::string(take(rest, text.size_bytes));
  });
}

}  // namespace heddle::cuda
