#pragma once

#include <map>
#include <string_view>

#include "rtl/spec/debug_record.h"

namespace heddle::compiler {

/// Writes a debug record's lines in order of PC, storing each string once.
class LineTable {
 public:
  explicit LineTable(spec::DebugRecord& record) : record_(record) {}

  void set_kernel_name(std::string_view name) { record_.name = intern(name); }

  void add(std::uint32_t pc, std::string_view file, std::uint32_t line, std::uint32_t ptx_line,
           std::string_view opcode) {
    const spec::DebugRecord::Line entry{pc, intern(file), line, ptx_line, intern(opcode)};
    if (!record_.lines.empty()) {
      spec::DebugRecord::Line last = record_.lines.back();
      last.pc = pc;
      if (last == entry) return;
    }
    record_.lines.push_back(entry);
  }

 private:
  std::uint32_t intern(std::string_view text) {
    if (const auto found = numbers_.find(text); found != numbers_.end()) return found->second;
    record_.strings.emplace_back(text);
    return numbers_[std::string(text)] = record_.strings.size() - 1;
  }

  spec::DebugRecord& record_;
  std::map<std::string, std::uint32_t, std::less<>> numbers_ = {{"", 0}};
};

}  // namespace heddle::compiler
