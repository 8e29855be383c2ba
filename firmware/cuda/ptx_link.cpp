#include "firmware/cuda/ptx_link.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "firmware/compiler/ptx/lexer.h"

namespace heddle::cuda {
namespace {

using compiler::ptx::Lexer;
using compiler::ptx::Token;

enum class Linkage { kLocal, kWeak, kVisible, kExtern };
using Declarations = std::map<std::string_view, Linkage>;

/// Calls `visit(token, before, linkage)` for each token; `linkage` is null unless the token names
/// a function or variable that is being declared at the top level.
template <class Visit>
void scan(const std::string& name, std::string_view unit, Visit visit) {
  int depth = 0;
  bool declaring = false;
  Linkage linkage = Linkage::kLocal;
  std::string_view before;
  for (Lexer lexer(name, unit); !lexer.at(Token::kEnd);) {
    const Token token = lexer.next();
    const std::string_view text = token.text;
    depth += (text == "{" || text == "(") - (text == "}" || text == ")");
    const bool declared = depth == 0 && declaring && token.kind == Token::kName;
    visit(token, std::exchange(before, text), declared ? &linkage : nullptr);
    if (depth != 0) continue;
    if (declared) linkage = Linkage::kLocal;
    if (text == ".weak" || text == ".common") linkage = Linkage::kWeak;
    if (text == ".visible") linkage = Linkage::kVisible;
    if (text == ".extern") linkage = Linkage::kExtern;
    declaring = !declared && (declaring || text == ".func" || text == ".entry" ||
                              text == ".global" || text == ".const" || text == ".shared");
  }
}

bool is_header(std::string_view text) {
  return text == ".version" || text == ".target" || text == ".address_size";
}

}  // namespace

std::string link_ptx(const std::string& name, std::span<const std::string> units) {
  std::vector<Declarations> declared(units.size());
  std::map<std::string_view, std::size_t> owner;  // The unit whose definition keeps the name.
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    scan(name, units[unit], [&](const Token& token, std::string_view, const Linkage* linkage) {
      if (linkage == nullptr || *linkage == Linkage::kExtern) return;
      declared[unit][token.text] = *linkage;
      const auto [entry, first] = owner.emplace(token.text, unit);
      if (*linkage > declared[entry->second][token.text]) entry->second = unit;
    });
  }

  std::string linked;
  std::size_t files = 0;
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    const char* copied = units[unit].data();
    const std::size_t first_file = files;
    unsigned header_line = 0;
    scan(name, units[unit], [&](const Token& token, std::string_view before, const Linkage* here) {
      linked.append(copied, token.text.data());
      copied = token.text.data() + token.text.size();
      if (unit != 0 && is_header(token.text)) header_line = token.line;
      if (token.line == header_line) return;
      if (token.kind == Token::kNumber &&
          (before == ".file" || before == ".loc" || before == "inlined_at")) {
        const std::size_t file = first_file + std::stoul(std::string(token.text));
        files = std::max(files, file);
        linked += std::to_string(file);
        return;
      }
      linked += token.text;
      const auto own = declared[unit].find(token.text);
      if (own == declared[unit].end() || owner[token.text] == unit) return;
      // A weak definition that lost is moved aside, and its users get the one that won.
      if (own->second == Linkage::kLocal || (own->second == Linkage::kWeak && here != nullptr)) {
        linked += fmt::format("$unit{}", unit);
      }
    });
    linked += '\n';
  }
  return linked;
}

}  // namespace heddle::cuda
