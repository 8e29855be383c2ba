#include "testbench/verify/chip/profile.h"

#include <fmt/core.h>

#include <toml++/toml.h>
#include <functional>
#include <map>

#include "rtl/spec/input_error.h"
#include "rtl/spec/limits.h"

namespace heddle::verify {
namespace {

constexpr unsigned kMaxWeight = 1'000'000;

class ProfileReader {
 public:
  ProfileReader(Profile& profile, const std::string& file) : file_(file) {
    for (std::size_t i = 0; i < kPieceNames.size(); ++i) {
      number(fmt::format("pieces.{}", kPieceNames[i]), profile.piece_weights[i], kMaxWeight);
    }
    for (unsigned i = 1; i < spec::kOpcodes; ++i) {
      if (spec::kOpcodeTable[i].unit == spec::Unit::kControl) continue;
      number(fmt::format("instructions.{}", spec::kOpcodeTable[i].name),
             profile.instruction_weights[i], kMaxWeight);
    }
    interval("program.pieces", profile.pieces, 100'000);
    number("program.nesting", profile.nesting, 32);
    number("program.fault_percent", profile.fault_percent, 100);
    interval("launch.threads", profile.threads, 1024);
    interval("launch.blocks", profile.blocks, 1024);
    interval("launch.sms", profile.sms, spec::kMostSms);
    number("launch.crowded_percent", profile.crowded_percent, 100);
    number("launch.whole_chip_percent", profile.whole_chip_percent, 100);
    number("launch.reset_percent", profile.reset_percent, 100);
    number("launch.stalls_percent", profile.stalls_percent, 100);
    number("launch.other_policy_percent", profile.other_policy_percent, 100);
  }

  void read(const toml::table& root) const {
    for (const auto& [table_name, table] : root) {
      if (!table.is_table()) refuse(table, fmt::format("{} belongs in a table", table_name.str()));
      for (const auto& [key, value] : *table.as_table()) {
        const std::string path = fmt::format("{}.{}", table_name.str(), key.str());
        const auto found = readers_.find(path);
        if (found == readers_.end()) refuse(value, fmt::format("a profile has no key {}", path));
        found->second(value);
      }
    }
  }

 private:
  [[noreturn]] void refuse(const toml::node& node, const std::string& cause) const {
    throw InputError(file_, node.source().begin.line, cause);
  }

  unsigned within(const toml::node& node, unsigned least, unsigned most) const {
    const std::int64_t value = node.value_exact<std::int64_t>().value_or(-1);
    if (value < least || value > most)
      refuse(node, fmt::format("expected a whole number from {} to {}", least, most));
    return value;
  }

  void number(const std::string& path, unsigned& value, unsigned most) {
    readers_[path] = [this, &value, most](const toml::node& node) {
      value = within(node, 0, most);
    };
  }

  void interval(const std::string& path, Interval& value, unsigned most) {
    readers_[path] = [this, &value, most](const toml::node& node) {
      const toml::array* ends = node.as_array();
      if (ends != nullptr && ends->size() != 2) refuse(node, "expected a number, or [least, most]");
      value.least = within(ends != nullptr ? ends->front() : node, 1, most);
      value.most = within(ends != nullptr ? ends->back() : node, value.least, most);
    };
  }

  const std::string& file_;
  std::map<std::string, std::function<void(const toml::node&)>> readers_;
};

}  // namespace

Profile parse_profile(std::string_view text, const std::string& file) {
  Profile profile;
  try {
    ProfileReader(profile, file).read(toml::parse(text, std::string_view(file)));
  } catch (const toml::parse_error& error) {
    throw InputError(file, error.source().begin.line, std::string(error.description()));
  }
  return profile;
}

}  // namespace heddle::verify
