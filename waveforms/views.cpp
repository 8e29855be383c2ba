#include "waveforms/views.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "view_files.h"

namespace heddle::waves {
namespace {

constexpr Cycle kCyclesAtMismatch = 12;
constexpr Cycle kMaxCyclesShown = 4000;
constexpr std::string_view kHeadView = "head";  ///< The groups that every view starts with.

// GTKWave's trace flags and colours.
const std::map<std::string, std::uint64_t> kFormatFlags = {
    {"hex", 0x22}, {"decimal", 0x24}, {"binary", 0x28}, {"float", 0x40020}, {"enum", 0x100000028}};
constexpr std::uint64_t kGroupBegins = 0x800200;
constexpr std::uint64_t kGroupEnds = 0x1000200;
const std::vector<std::string> kColours = {"",      "red",  "orange", "yellow",
                                           "green", "blue", "indigo", "violet"};

toml::table load_view(std::string_view name) {
  const auto files = view_files();
  const auto file = std::find_if(files.begin(), files.end(), [&](const EmbeddedFile& each) {
    return std::filesystem::path(each.name).stem() == name;
  });
  return toml::parse(file->contents);
}

std::vector<std::string> strings_of(const toml::node* list) {
  std::vector<std::string> strings;
  if (list == nullptr) return strings;
  for (const toml::node& item : *list->as_array()) strings.push_back(item.as_string()->get());
  return strings;
}

std::string fill_in(std::string text, const Notes& notes) {
  for (const auto& [key, value] : notes) {
    const std::string hole = '{' + key + '}';
    if (const std::size_t at = text.find(hole); at != text.npos)
      text.replace(at, hole.size(), value);
  }
  return text;
}

/// How much of `path` the pattern covers, in which # is any number and * all the rest.
std::optional<std::size_t> match_start(std::string_view pattern, std::string_view path) {
  std::size_t at = 0;
  for (const char wanted : pattern) {
    if (wanted == '*') return path.size();
    if (at == path.size() || (wanted == '#' ? !std::isdigit(path[at]) : wanted != path[at]))
      return {};
    at = wanted == '#' ? std::min(path.size(), path.find_first_not_of("0123456789", at)) : at + 1;
  }
  return at;
}

bool matches(std::string_view pattern, std::string_view path) {
  return match_start(pattern, path) == path.size();
}

/// GTKWave would cut a label at its last dot.
std::string label_of(const std::string& path, std::string_view scope) {
  std::string label = path.substr(scope.empty() ? path.find('.') + 1 : scope.size());
  std::replace(label.begin(), label.end(), '.', ' ');
  return label;
}

std::string range_of(const Declaration& signal) {
  return fmt::format("[{}:{}]", signal.low_bit + static_cast<int>(signal.width) - 1,
                     signal.low_bit);
}

class SaveFile {
 public:
  SaveFile(const std::vector<Declaration>& signals, const Notes& notes)
      : signals_(signals), notes_(notes) {}

  void add_view(const toml::table& view) {
    for (const toml::node& node : *view["group"].as_array()) {
      const toml::table& group = *node.as_table();
      for (const std::string& scope : scopes_of(group)) add_group(group, scope);
    }
  }
  const std::string& text() const { return text_; }

 private:
  std::vector<std::string> scopes_of(const toml::table& group) const {
    const std::string pattern = fill_in(group["scope"].value_or(std::string()), notes_);
    if (pattern.empty()) return {""};
    std::vector<std::string> scopes;
    for (const Declaration& signal : signals_) {
      const auto length = match_start(pattern + '.', signal.path);
      if (length && (scopes.empty() || !signal.path.starts_with(scopes.back()))) {
        scopes.push_back(signal.path.substr(0, *length));
      }
    }
    scopes.resize(std::min(scopes.size(), group["scopes"].value_or(scopes.size())));
    return scopes;
  }

  void add_group(const toml::table& group, const std::string& scope) {
    const auto colour = std::find(kColours.begin(), kColours.end(), group["colour"].value_or(""));
    std::string rows;
    unsigned rows_left = group["rows"].value_or(~0U);
    for (const std::string& entry : strings_of(group.get("signals"))) {
      const std::size_t gap = entry.find(' ');
      const std::string pattern = scope + fill_in(entry.substr(0, gap), notes_);
      for (const Declaration& signal : signals_) {
        if (rows_left == 0 || !matches(pattern, signal.path)) continue;
        --rows_left;
        const bool is_vector = signal.kind != Kind::kText && signal.width > 1;
        const std::string format = signal.kind == Kind::kEnum ? "enum"
                                   : !is_vector               ? "binary"
                                   : gap == entry.npos        ? "hex"
                                                              : entry.substr(gap + 1);
        rows += fmt::format("@{:x}\n[color] {}\n+{{{}{}}} {}{}\n", kFormatFlags.at(format),
                            colour - kColours.begin(), label_of(signal.path, scope),
                            format == "float" ? " as float" : "", signal.path,
                            is_vector ? range_of(signal) : "");
      }
    }
    if (rows.empty()) return;
    Notes names = notes_;
    names["scope"] = scope.substr(0, scope.size() - 1).substr(scope.find('.') + 1);
    const std::string title = fill_in(group["title"].value_or("{scope}"), names);
    text_ +=
        fmt::format("@{:x}\n-{}\n{}@{:x}\n-{}\n", kGroupBegins, title, rows, kGroupEnds, title);
  }

  const std::vector<Declaration>& signals_;
  const Notes& notes_;
  std::string text_;
};

std::uint64_t number_of(const Notes& notes, const std::string& key, std::uint64_t otherwise) {
  return notes.contains(key) ? std::strtoull(notes.at(key).c_str(), nullptr, 10) : otherwise;
}

}  // namespace

std::vector<std::string> view_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : view_files())
    names.push_back(std::filesystem::path(file.name).stem());
  std::erase(names, kHeadView);
  return names;
}

void place_cursors(Notes& notes, const Contents& contents) {
  for (const std::string& view : view_names()) {
    const toml::table table = load_view(view);
    std::vector<std::string> patterns = strings_of(load_view(kHeadView).get("opens_at"));
    for (const std::string& own : strings_of(table.get("opens_at"))) patterns.push_back(own);
    std::optional<Interval> event;
    for (auto pattern = patterns.begin(); !event && pattern != patterns.end(); ++pattern) {
      const std::string filled = fill_in(*pattern, notes);
      for (const auto& [path, first] : contents.first_events) {
        if (matches(filled, path)) event = std::min(first, event.value_or(first));
      }
    }
    const Cycle cursor = event ? event->first : contents.cycles->first;
    Cycle cycles = table["cycles"].value_or(Cycle{0});
    if (notes.contains("mismatch")) {
      cycles = kCyclesAtMismatch;
    } else if (event && event->second > event->first && table["fits_event"].value_or(false)) {
      cycles = std::clamp(2 * (event->second - event->first), cycles, kMaxCyclesShown);
    }
    notes["cursor." + view] = std::to_string(cursor);
    notes["cycles." + view] =
        std::to_string(std::min(cycles, contents.cycles->second + kTailCycles - cursor));
  }
}

std::string make_save_file(const std::string& view, const std::filesystem::path& waveform,
                           const Index& index) {
  constexpr double kWavePixels = 1150;
  constexpr double kPixelsAtZoomZero = 200;  // For each unit of time.
  const Notes& notes = index.notes;
  const toml::table table = load_view(view);
  SaveFile traces(index.signals, notes);
  traces.add_view(load_view(kHeadView));
  traces.add_view(table);

  const std::uint64_t cycle_ps = number_of(notes, "cycle_ps", 1000);
  const std::uint64_t cursor_ps = number_of(notes, "cursor." + view, 0) * cycle_ps;
  const std::uint64_t span_ps =
      number_of(notes, "cycles." + view, table["cycles"].value_or(0U)) * cycle_ps;
  const std::uint64_t before_ps = notes.contains("failure") ? span_ps * 2 / 3 : span_ps / 4;
  std::string text;
  if (waveform.string().find('\n') == std::string::npos) {
    text += fmt::format("[dumpfile] \"{}\"\n", std::filesystem::absolute(waveform).string());
  }
  text += fmt::format("[timestart] {}\n[size] 1600 1000\n*{:.3f} {}\n",
                      cursor_ps - std::min(cursor_ps, before_ps),
                      std::log2(kWavePixels / kPixelsAtZoomZero / span_ps), cursor_ps);
  return text + "[sst_expanded] 0\n[sst_width] 1\n[signals_width] 400\n" + traces.text();
}

}  // namespace heddle::waves
