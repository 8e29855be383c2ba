#include "firmware/cuda/ptx_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <iterator>
#include <sstream>
#include <string>

#include "firmware/compiler/abi.h"
#include "firmware/cuda/api.h"
#include "rtl/spec/input_error.h"

namespace heddle::cuda {
namespace {

using compiler::Options;

unsigned number_in(std::string_view text) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) throw InputError("it needs a number");
  return number;
}

void cap_registers(Options& options, std::string_view value) {
  if (value == "archmax") return;
  const unsigned given = value == "archmin" ? 1 : number_in(value);
  if (given == 0) return;
  const unsigned cap = std::max(given, compiler::abi::kMinRegisters);
  options.max_registers = options.max_registers == 0 ? cap : std::min(options.max_registers, cap);
}

void set_max_threads(Options& options, std::string_view sizes) {
  options.max_threads = 1;
  std::istringstream list{std::string(sizes)};
  for (std::string size; std::getline(list, size, ',');) options.max_threads *= number_in(size);
}

template <std::string Options::*Field, bool ForLoads>
void set_cache(Options& options, std::string_view value) {
  const std::string_view known = ForLoads ? "ca cg cs lu cv" : "wb cg cs wt";
  if (value.size() != 2 || known.find(value) % 3 != 0 || known.find(value) == known.npos) {
    throw InputError(fmt::format("it takes one of: {}", known));
  }
  options.*Field = value;
}

void keep_products(Options& options, bool keep) { options.fuse_multiply_add &= !keep; }

struct Option {
  std::string_view name, short_name;
  bool takes_value = false;
  void (*apply)(Options&, std::string_view value) = nullptr;
};

constexpr Option kOptions[] = {
    {"maxrregcount", "maxrregcount", true, cap_registers},
    {"maxntid", "maxntid", true, set_max_threads},
    {"minnctapersm", "minnctapersm", true,
     [](Options& o, std::string_view value) { o.min_blocks_per_sm = number_in(value); }},
    {"def-load-cache", "dlcm", true, set_cache<&Options::default_load_cache, true>},
    {"force-load-cache", "flcm", true, set_cache<&Options::forced_load_cache, true>},
    {"def-store-cache", "dscm", true, set_cache<&Options::default_store_cache, false>},
    {"force-store-cache", "fscm", true, set_cache<&Options::forced_store_cache, false>},
    // Of the levels of optimisation, a program can see only that the lowest fuses nothing.
    {"fmad", "fmad", true,
     [](Options& o, std::string_view value) { keep_products(o, value == "false"); }},
    {"opt-level", "O", true,
     [](Options& o, std::string_view value) { keep_products(o, value == "0"); }},
    {"device-debug", "g", false, [](Options& o, std::string_view) { keep_products(o, true); }},
    // These choose NVIDIA's chip, the layout of its code, the effort of ptxas, or what ptxas says.
    {"gpu-name", "arch", true},
    {"machine", "m", true},
    {"compile-only", "c"},
    {"extensible-whole-program", "ewp"},
    {"position-independent-code", "pic", true},
    {"preserve-relocs", "preserve-relocs"},
    {"dont-merge-basicblocks", "no-bb-merge"},
    {"return-at-end", "ret-end"},
    {"disable-optimizer-constants", "disable-optimizer-consts"},
    {"allow-expensive-optimizations", "allow-expensive-optimizations", true},
    {"Ofast-compile", "Ofc", true},
    {"split-compile", "split-compile", true},
    {"register-usage-level", "regUsageLevel", true},
    {"generate-line-info", "lineinfo"},
    {"suppress-debug-info", "suppress-debug-info"},
    {"verbose", "v"},
    {"disable-warnings", "w"},
    {"warning-as-error", "Werror"},
    {"warn-on-spills", "warn-spills"},
    {"warn-on-local-memory-usage", "warn-lmem-usage"},
    {"warn-on-double-precision-use", "warn-double-usage"},
    {"suppress-stack-size-warning", "suppress-stack-size-warning"},
    {"suppress-double-demote-warning", "suppress-double-demote-warning"},
};

/// Takes "--name value", "-name=value" and "-O3".
void apply_next(Options& options, const std::string& word, std::istream& rest) {
  std::string name = word.substr(std::min(word.find_first_not_of('-'), word.size())), value;
  const bool is_glued = name.size() > 1 && std::isdigit(name[1]) != 0;
  if (const std::size_t end = is_glued ? 1 : name.find('='); end != std::string::npos) {
    value = name.substr(is_glued ? end : end + 1);
    name.resize(end);
  }
  const Option* option = std::ranges::find_if(
      kOptions, [&](const Option& each) { return each.name == name || each.short_name == name; });
  if (option == std::end(kOptions)) refuse(fmt::format("the option {} for ptxas", word));
  if (option->takes_value && value.empty()) rest >> value;
  try {
    if (option->apply != nullptr) option->apply(options, value);
  } catch (const InputError& error) {
    throw InputError(fmt::format("the option {} for ptxas is wrong: {}", word, error.what()));
  }
}

}  // namespace

compiler::Options compiler_options(std::string_view ptxas_options) {
  Options options;
  if (const char* most = std::getenv("HEDDLE_MAX_REGISTERS")) {
    options.max_registers = std::strtoul(most, nullptr, 10);
  }
  const char* arithmetic = std::getenv("HEDDLE_FLOAT");
  options.tesla_float = arithmetic != nullptr && arithmetic == std::string_view("tesla");
  options.cache_folder = compiler::default_cache_folder();
  std::string text(ptxas_options);
  std::ranges::replace(text, '\0', ' ');
  std::istringstream words(text);
  for (std::string word; words >> word;) apply_next(options, word, words);
  return options;
}

}  // namespace heddle::cuda
