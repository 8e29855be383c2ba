#include "testbench/verify/coverage.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>
#include <string_view>
#include <tuple>

#include "rtl/spec/input_error.h"
#include "testbench/cli/files.h"
#include "tlm/cosim/cover_points.h"

namespace heddle::verify {
namespace {

constexpr const char* kCountsFile = "counts.tsv";
constexpr std::string_view kFormat = "heddle coverage 1";

Coverage::Point describe(const model::CoverPoint& counter) {
  const std::string_view page = counter.page;
  Coverage::Point point{model::kInstructionPage, counter.file, static_cast<unsigned>(counter.line),
                        static_cast<unsigned>(counter.column), counter.name};
  if (page.starts_with("v_toggle")) {
    point.kind = "toggle";
  } else if (page.starts_with("v_user")) {
    // A coverpoint in a generate loop has a bin for each turn, which Verilator spells in its scope.
    constexpr std::string_view kBracket = "__BRA__";
    const std::string_view scope = counter.scope;
    if (scope.ends_with("__KET__." + point.name)) {
      const std::string_view index = scope.substr(scope.rfind(kBracket) + kBracket.size());
      point.name += fmt::format("[{}]", index.substr(0, index.find('_')));
    }
    point.kind = "plan";
  } else if (page != model::kInstructionPage) {
    point.kind = "line";
    point.name += fmt::format(" {}", counter.lines);
  }
  return point;
}

class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder) {
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);
    descriptor_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor_ < 0) throw InputError(folder.string() + ": cannot make this folder");
    flock(descriptor_, LOCK_EX);
  }
  FolderLock(const FolderLock&) = delete;
  ~FolderLock() { close(descriptor_); }

 private:
  int descriptor_;
};

}  // namespace

Coverage Coverage::of_this_process() {
  // Instances of one shape share their texts, so they are summed before any string is made.
  using Identity = std::tuple<const char*, int, int, const char*, const char*, const char*>;
  std::map<Identity, std::pair<const model::CoverPoint*, std::uint64_t>> sums;
  for (const model::CoverPoint& each : model::cover_points()) {
    auto& sum = sums[{each.name, each.line, each.column, each.scope, each.file, each.lines}];
    sum = {&each, sum.second + *each.hits};
  }
  Coverage coverage;
  for (const auto& [identity, sum] : sums) coverage.hits_[describe(*sum.first)] += sum.second;
  return coverage;
}

Coverage Coverage::read(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / kCountsFile;
  Coverage coverage;
  if (!std::filesystem::exists(path)) return coverage;

  std::ifstream file(path);
  std::string text;
  if (!std::getline(file, text) || text != kFormat) {
    throw InputError(path, 1, fmt::format("expected '{}'", kFormat));
  }
  for (unsigned line = 2; std::getline(file, text); ++line) {
    std::istringstream fields(text);
    Point point;
    std::uint64_t hits = 0;
    fields >> hits >> point.kind >> point.line >> point.column >> std::ws;
    if (!std::getline(fields, point.file, '\t') || !std::getline(fields, point.name)) {
      throw InputError(path, line, "expected hits, kind, line, column, file and name");
    }
    coverage.hits_.emplace_hint(coverage.hits_.end(), std::move(point), hits);
  }
  return coverage;
}

void Coverage::merge(const Coverage& other) {
  // A run may lack some shapes, and so some points of a file that shapes share. If each side has
  // points that the other lacks, though, the file has changed.
  std::set<std::string_view> only_here;
  for (const auto& [point, hits] : hits_) {
    if (!other.hits_.contains(point)) only_here.insert(point.file);
  }
  for (const auto& [point, hits] : other.hits_) {
    if (only_here.contains(point.file) && !hits_.contains(point)) {
      throw InputError(point.file +
                       " has changed since this coverage was counted: start afresh "
                       "in an empty folder");
    }
  }
  for (const auto& [point, hits] : other.hits_) hits_[point] += hits;
}

void Coverage::add_to(const std::filesystem::path& folder) const {
  const FolderLock lock(folder);
  Coverage merged = read(folder);
  merged.merge(*this);
  std::string text = fmt::format("{}\n", kFormat);
  for (const auto& [point, hits] : merged.hits_) {
    text += fmt::format("{}\t{}\t{}\t{}\t{}\t{}\n", hits, point.kind, point.line, point.column,
                        point.file, point.name);
  }
  cli::write_file(folder / kCountsFile, text);
}

}  // namespace heddle::verify
