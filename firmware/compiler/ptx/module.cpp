#include "firmware/compiler/ptx/module.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

#include "firmware/compiler/limits.h"
#include "firmware/compiler/ptx/constant.h"
#include "firmware/compiler/ptx/declaration.h"
#include "rtl/spec/input_error.h"
#include "rtl/spec/launch.h"

namespace heddle::compiler::ptx {
namespace {

constexpr std::uint64_t kMaxDirectiveValue = 0x7fffffff;
/// From sm_80 on, cooperative groups keep the state of tiles of several warps at this register's
/// address. Here it is a shared variable.
constexpr const char* kReservedShared = "%reserved_smem_offset_1";
constexpr unsigned kReservedSharedBytes = 288;

int depth_change(const Token& token) { return (token.text == "{") - (token.text == "}"); }

std::vector<Variable> parse_parameters(Lexer& lexer) {
  std::vector<Variable> variables;
  for (Declarator& each : parse_parameter_list(lexer))
    variables.push_back(std::move(each.variable));
  return variables;
}

class ModuleParser {
 public:
  explicit ModuleParser(Module& module) : module_(module), lexer_(module.file, module.text) {}

  void parse() {
    if (!lexer_.accept(".version")) lexer_.fail_expected("'.version', which starts a PTX file");
    const std::string_view version = lexer_.expect(Token::kNumber, "a version");
    module_.parameters_are_in_bodies = version.starts_with("1.") && version < "1.4";
    lexer_.expect(".target");
    parse_target();
    while (!lexer_.at(Token::kEnd)) parse_directive();
    for (const Variable& variable : module_.variables) check_addresses(variable);
    place_constants();
  }

 private:
  void parse_target() {
    do {
      const std::string_view name = lexer_.peek().text;
      if (name.starts_with("sm_") || name.starts_with("compute_")) {
        std::from_chars(name.data() + name.find('_') + 1, name.data() + name.size(),
                        module_.target);
      } else if (name == "map_f64_to_f32") {
        module_.doubles_are_floats = true;
      } else if (name == "debug") {
        module_.is_for_debugging = true;
      } else if (name != "texmode_unified") {
        lexer_.fail(fmt::format("the target option '{}' is not supported", name));
      }
      lexer_.next();
    } while (lexer_.accept(","));
    if (module_.target < 10) lexer_.fail(".target needs an architecture such as sm_30");
  }

  void parse_directive() {
    if (lexer_.accept(".target")) return parse_target();
    if (lexer_.accept(".address_size")) return parse_address_size();
    if (lexer_.accept(".file")) return parse_file();
    if (lexer_.accept(".section")) return skip_section();
    if (lexer_.accept(".alias")) return parse_alias();
    if (lexer_.accept(".pragma")) return skip_pragma(lexer_);
    const bool is_extern = lexer_.accept(".extern");
    if (lexer_.at(".visible") || lexer_.at(".weak") || lexer_.at(".common")) lexer_.next();
    if (lexer_.at(".entry") || lexer_.at(".func")) return parse_function();
    if (!starts_declaration(lexer_.peek())) lexer_.fail_expected("a directive or a declaration");
    for (Declarator& each : parse_declaration(lexer_, initialised_bytes_, is_extern)) {
      add_variable(std::move(each.variable));
    }
  }

  void parse_address_size() {
    module_.address_bits = parse_literal(lexer_, ".address_size", 64);
    if (module_.address_bits != 32 && module_.address_bits != 64) {
      lexer_.fail(".address_size must be 32 or 64");
    }
  }

  void parse_file() {
    const auto index = parse_literal(lexer_, "a file's number", kMaxDirectiveValue);
    std::string& name = module_.source_files[index];
    name = unquote(lexer_.expect(Token::kString, "a file name"));
    if (lexer_.at(Token::kString)) name += "/" + unquote(lexer_.next().text);  // After its folder.
    while (lexer_.accept(",")) lexer_.expect(Token::kNumber, "a time or a size");
  }

  void skip_section() {
    while (!lexer_.accept("}")) {
      if (lexer_.next().kind == Token::kEnd) lexer_.fail_expected("the '}' of a .section");
    }
  }

  void parse_alias() {
    const std::string alias(lexer_.expect(Token::kName, "a function"));
    lexer_.expect(",");
    const auto found = module_.function_index.find(std::string(lexer_.peek().text));
    if (found == module_.function_index.end()) lexer_.fail_expected("a declared function");
    const unsigned index = found->second;
    module_.function_index[alias] = index;
    lexer_.next();
    lexer_.expect(";");
  }

  void parse_function() {
    Function function;
    function.line = lexer_.peek().line;
    function.is_kernel = lexer_.next().text == ".entry";
    if (!function.is_kernel) function.results = parse_parameters(lexer_);
    function.name = lexer_.expect(Token::kName, "a name");
    function.parameters = parse_parameters(lexer_);
    while (lexer_.at(Token::kDotted) && parse_function_directive(function)) continue;
    if (lexer_.at("{")) {
      scan_body(function);
    } else if (!lexer_.at(Token::kDotted)) {  // Old compilers end a declaration with nothing.
      lexer_.expect(";");
    }
    add_function(std::move(function));
  }

  bool parse_function_directive(Function& function) {
    if (lexer_.accept(".maxntid")) {
      function.max_threads = parse_shape();
    } else if (lexer_.accept(".reqntid")) {
      function.required_threads = parse_shape();
    } else if (lexer_.accept(".minnctapersm") || lexer_.accept(".maxnctapersm")) {
      function.min_blocks_per_sm = parse_count(lexer_, "a block count", kMaxDirectiveValue);
    } else if (lexer_.accept(".maxnreg")) {
      function.max_registers = parse_count(lexer_, "a register count", kMaxDirectiveValue);
    } else if (lexer_.accept(".reqnctapercluster")) {
      function.needs_cluster |= volume(parse_shape()) > 1;
    } else if (lexer_.accept(".blocksareclusters") || lexer_.accept(".explicitcluster")) {
      function.needs_cluster = true;
    } else if (lexer_.accept(".maxclusterrank") || lexer_.accept(".abi_preserve") ||
               lexer_.accept(".abi_preserve_control")) {
      parse_count(lexer_, "a count", kMaxDirectiveValue);
    } else if (lexer_.accept(".pragma")) {
      skip_pragma(lexer_);
    } else {
      return lexer_.accept(".noreturn");
    }
    return true;
  }

  std::array<unsigned, 3> parse_shape() {
    std::array<unsigned, 3> shape{1, 1, 1};
    for (unsigned& extent : shape) {
      extent = parse_count(lexer_, "a thread count", 0xffff);
      if (extent == 0) lexer_.fail("a thread count cannot be 0");
      if (!lexer_.accept(",")) break;
    }
    return shape;
  }

  /// Finds the end of a body, and the variables in it that live as long as the module or a block.
  void scan_body(Function& function) {
    function.body_offset = lexer_.offset();
    function.body_line = lexer_.peek().line;
    bool may_declare = false;  // `.shared` after a name or a modifier is part of an instruction.
    unsigned depth = 0;
    do {
      if (may_declare && lexer_.at(Token::kDotted) && hoist_declaration(function)) continue;
      const Token token = lexer_.next();
      if (token.kind == Token::kEnd) {
        lexer_.fail(fmt::format("the file ends inside '{}', which starts on line {}", function.name,
                                function.line));
      }
      if (token.text == kReservedShared) reserve_shared_memory();
      depth += depth_change(token);
      may_declare = token.kind != Token::kName && token.kind != Token::kDotted;
    } while (depth != 0);
  }

  void reserve_shared_memory() {
    if (module_.variable_index.contains(kReservedShared)) return;
    Variable variable;
    variable.name = kReservedShared;
    variable.space = Space::kShared;
    variable.type = "b8";
    variable.size_bytes = kReservedSharedBytes;
    variable.alignment = 8;
    add_variable(std::move(variable));
  }

  bool hoist_declaration(Function& function) {
    if (lexer_.at(".param") && module_.parameters_are_in_bodies && function.is_kernel) {
      for (Declarator& each : parse_declaration(lexer_, initialised_bytes_)) {
        function.parameters.push_back(std::move(each.variable));
      }
      return true;
    }
    if (!lexer_.at(".shared") && !lexer_.at(".global") && !lexer_.at(".const") &&
        !lexer_.at(".extern")) {
      return false;
    }
    for (Declarator& each : parse_declaration(lexer_, initialised_bytes_)) {
      const std::size_t offset = each.name.data() - module_.text.data();
      std::string& name = each.variable.name;
      if (!each.variable.is_extern) {
        name = fmt::format("{}:{}", function.name, name);
        if (module_.variable_index.contains(name)) name += fmt::format(":{}", offset);
      }
      module_.variable_declared_at[offset] = add_variable(std::move(each.variable));
    }
    return true;
  }

  unsigned add_variable(Variable variable) {
    if (variable.space != Space::kGlobal && variable.space != Space::kConstant &&
        variable.space != Space::kShared) {
      throw InputError(module_.file, variable.line,
                       "outside a function only .global, .const and .shared are supported");
    }
    const bool is_definition = !variable.is_extern;
    if (const auto earlier = module_.variable_index.find(variable.name);
        earlier != module_.variable_index.end()) {
      unsigned& alignment = module_.variables[earlier->second].alignment;
      alignment = variable.alignment = std::max(alignment, variable.alignment);
    }
    return add(module_.variables, module_.variable_index, std::move(variable), is_definition,
               [](const Variable& earlier) { return !earlier.is_extern; });
  }

  void add_function(Function function) {
    const bool is_definition = function.is_defined();
    add(module_.functions, module_.function_index, std::move(function), is_definition,
        [](const Function& earlier) { return earlier.is_defined(); });
  }

  /// A definition takes the place of its declarations.
  template <class Item, class IsDefined>
  unsigned add(std::vector<Item>& items, std::unordered_map<std::string, unsigned>& index,
               Item item, bool is_definition, IsDefined is_defined) {
    const auto [entry, is_new] = index.emplace(item.name, items.size());
    if (is_new) {
      items.push_back(std::move(item));
    } else if (is_definition) {
      Item& earlier = items[entry->second];
      if (is_defined(earlier)) {
        throw InputError(
            module_.file, item.line,
            fmt::format("'{}' is already defined on line {}", item.name, earlier.line));
      }
      earlier = std::move(item);
    }
    return entry->second;
  }

  void check_addresses(const Variable& variable) const {
    for (const AddressInitialiser& address : variable.addresses) {
      if (!module_.variable_index.contains(address.symbol) &&
          !module_.function_index.contains(address.symbol)) {
        throw InputError(module_.file, variable.line,
                         fmt::format("'{}' is not declared", address.symbol));
      }
    }
  }

  void place_constants() {
    for (Variable& variable : module_.variables) {
      if (variable.space != Space::kConstant || variable.is_extern) continue;
      variable.bank_offset = start_after(module_.constant_bytes, variable);
      const std::uint64_t end = variable.bank_offset + variable.size_bytes;
      if (end > HEDDLE_CONSTANT_BANK_BYTES) {
        throw InputError(
            module_.file, variable.line,
            fmt::format("with {}, the .const variables take {} bytes, and {} is the limit",
                        variable.name, end, unsigned{HEDDLE_CONSTANT_BANK_BYTES}));
      }
      module_.constant_bytes = end;
    }
  }

  Module& module_;
  Lexer lexer_;
  std::uint64_t initialised_bytes_ = 0;
};

}  // namespace

Module parse_module(std::string text, std::string file) {
  Module module;
  module.file = std::move(file);
  module.text = std::move(text);
  ModuleParser(module).parse();
  return module;
}

std::vector<unsigned> address_taken_functions(const Module& module) {
  std::set<unsigned> taken;
  const auto note = [&](const std::string& name) {
    const auto found = module.function_index.find(name);
    if (found != module.function_index.end() && !module.functions[found->second].is_kernel) {
      taken.insert(found->second);
    }
  };
  for (const Variable& variable : module.variables) {
    for (const AddressInitialiser& address : variable.addresses) note(address.symbol);
  }
  for (const Function& function : module.functions) {
    if (!function.is_defined()) continue;
    Lexer lexer(module.file, module.text, function.body_offset, function.body_line);
    bool is_in_call = false;
    unsigned depth = 0;
    do {
      const Token token = lexer.next();
      depth += depth_change(token);
      is_in_call = token.text == "call" || (is_in_call && token.text != ";");
      if (token.kind == Token::kName && token.text[0] != '%' && !is_in_call)
        note(std::string(token.text));
    } while (depth != 0);
  }
  return {taken.begin(), taken.end()};
}

std::uint32_t volume(const std::array<unsigned, 3>& shape) {
  std::uint64_t threads = 1;
  for (const unsigned side : shape) threads = std::min<std::uint64_t>(threads * side, ~0U);
  return threads;
}

std::vector<std::uint32_t> packed_offsets(const std::vector<Variable>& parameters) {
  std::vector<std::uint32_t> offsets;
  std::uint32_t end = 0;
  for (const Variable& parameter : parameters) {
    offsets.push_back(start_after(HEDDLE_PARAMETERS_OFFSET + end, parameter) -
                      HEDDLE_PARAMETERS_OFFSET);
    end = offsets.back() + static_cast<std::uint32_t>(parameter.size_bytes);
  }
  offsets.push_back(end);
  return offsets;
}

}  // namespace heddle::compiler::ptx
