#include "waveforms/vcd_text.h"

#include <string>

namespace heddle::waves {

std::vector<VcdVariable> parse_vcd_header(std::istream& text) {
  std::vector<VcdVariable> variables;
  std::string scope;
  std::string type;
  std::string name;
  for (std::string word; text >> word && word != "$enddefinitions";) {
    if (word == "$scope") {
      text >> type >> name;
      scope += name + '.';
    } else if (word == "$upscope") {
      scope.erase(scope.rfind('.', scope.size() - 2) + 1);
    } else if (word == "$var") {
      unsigned width = 0;
      std::string identifier;
      text >> type >> width >> identifier >> name;
      const Kind kind = type == "string" ? Kind::kText : Kind::kBits;
      variables.push_back({{scope + name, kind, width, {}}, vcd_code(identifier)});
    }
  }
  return variables;
}

}  // namespace heddle::waves
