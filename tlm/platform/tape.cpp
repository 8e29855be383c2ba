#include "tlm/platform/tape.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string_view>
#include <system_error>

#include "rtl/spec/input_error.h"

namespace heddle::platform {
namespace {

constexpr std::string_view kHeader = "heddle bus tape 1\n";
constexpr std::uint32_t kMaxDataBytes = 64 << 20;

}  // namespace

Tape::Tape(const std::string& path, const char* mode)
    : path_(path), file_(std::fopen(path.c_str(), mode), std::fclose) {
  if (!file_) throw InputError(path + ": " + std::strerror(errno));
}

Tape Tape::create(const std::string& path, std::string_view note) {
  Tape tape(path, "wbe");
  std::fwrite(kHeader.data(), 1, kHeader.size(), tape.file_.get());
  tape.put(Kind::kNote, 0, 0, std::as_bytes(std::span(note)));
  return tape;
}

Tape Tape::open(const std::string& path) {
  Tape tape(path, "rbe");
  std::string header(kHeader.size(), '\0');
  header.resize(std::fread(header.data(), 1, header.size(), tape.file_.get()));
  if (header != kHeader || tape.next().value_or(Event{}).kind != Kind::kNote) {
    throw InputError(path + ": not a recording that this version made with --record");
  }
  tape.note_.assign(reinterpret_cast<const char*>(tape.data_.data()), tape.data_.size());
  return tape;
}

void Tape::put(Kind kind, unsigned detail, std::uint64_t address, std::span<const std::byte> data) {
  const Event event{kind, static_cast<std::uint16_t>(detail),
                    static_cast<std::uint32_t>(data.size()), address};
  std::fwrite(&event, sizeof event, 1, file_.get());
  if (!data.empty()) std::fwrite(data.data(), 1, data.size(), file_.get());
}

void Tape::check() const {
  if (std::fflush(file_.get()) != 0 || std::ferror(file_.get()) != 0) {
    throw std::system_error(errno, std::generic_category(), path_);
  }
}

std::optional<Tape::Event> Tape::next() {
  Event event;
  const std::size_t count = std::fread(&event, 1, sizeof event, file_.get());
  if (count == 0) return std::nullopt;
  data_.resize(std::min(event.data_bytes, kMaxDataBytes));
  if (count != sizeof event || event.data_bytes > kMaxDataBytes ||
      (!data_.empty() && std::fread(data_.data(), data_.size(), 1, file_.get()) != 1)) {
    damaged_ = true;
    return std::nullopt;
  }
  return event;
}

}  // namespace heddle::platform
