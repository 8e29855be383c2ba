#pragma once

// Coverage, merged over runs in a folder:
//
//   counts.tsv                 every point and its hits; the rest is made from it
//   waivers.toml               the user's waivers, if there are any
//   index.html                 totals, every point that was never hit, and each waiver's reason
//   line.info, toggle.info,    LCOV, for genhtml and editors
//   plan.info, instruction.info

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

namespace heddle::verify {

class Coverage {
 public:
  struct Point {
    std::string kind;  ///< instruction, plan, line or toggle
    std::string file;
    unsigned line = 0;
    unsigned column = 0;
    std::string name;  ///< of a line point, ends in the lines that it spans
    auto operator<=>(const Point&) const = default;  // NOLINT(modernize-use-nullptr)
  };

  /// What the RTL of this process has counted, all instances of a module together. It has the
  /// points of every shape, so that one which never ran is a hole.
  static Coverage of_this_process();
  /// Empty if the folder has no counts. Throws InputError if they are damaged.
  static Coverage read(const std::filesystem::path& folder);

  /// Throws InputError if the two were counted on different RTL.
  void merge(const Coverage& other);
  /// Makes the folder if need be, and adds to its counts. Runs may do so at the same time.
  void add_to(const std::filesystem::path& folder) const;

  const std::map<Point, std::uint64_t>& hits() const { return hits_; }

 private:
  std::map<std::string, std::string> digests_;  ///< of each shape's sources
  std::map<Point, std::uint64_t> hits_;
};

/// Throws InputError if a run could not be added to the folder, so that it does not start in vain.
void check_coverage_folder(const std::filesystem::path& folder);

/// Writes the HTML and LCOV of the folder's counts, and returns a summary for the terminal.
std::string write_coverage_report(const std::filesystem::path& folder);

}  // namespace heddle::verify
