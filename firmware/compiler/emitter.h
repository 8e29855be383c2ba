#pragma once

#include <map>

#include "firmware/compiler/line_table.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler {

/// Lays out a kernel and then its functions, once all passes have run, and encodes them.
class Emitter {
 public:
  /// `source_files` names the files that `.loc` refers to.
  Emitter(Kernel& kernel, LiteralPool& pool, const std::string& ptx_file,
          const std::map<unsigned, std::string>& source_files);

  void add(std::uint32_t number, const ir::Function& function,
           const std::vector<ir::Convergence>& plans);
  /// Sets the kernel's code and register count. `pointed_to` lists what indirect calls may reach.
  void finish(const std::vector<std::uint32_t>& pointed_to);

 private:
  void add_ending(const ir::Function& function, ir::BlockId id, const ir::Convergence& plan);
  void add_indirect_stub(const std::vector<std::uint32_t>& pointed_to);
  void add_line(const ir::Place& place);
  spec::Instruction& add_instruction(const ir::Instruction& instruction);
  std::uint8_t register_of(const ir::Words& words);

  Kernel& kernel_;
  LiteralPool& pool_;
  LineTable lines_;
  const std::string& ptx_file_;
  const std::map<unsigned, std::string>& source_files_;
  ir::Place source_;                     // The last that had a source line.
  std::vector<spec::Instruction> code_;  // Targets are blocks, or functions, until they are known.
  std::map<std::uint32_t, std::uint32_t> entries_;
};

}  // namespace heddle::compiler
