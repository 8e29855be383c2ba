#include "waveforms/recorder.h"

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace heddle::waves {
namespace {

/// The clock stops when nothing has changed for this long, so that silence takes no space.
constexpr Cycle kClockRunOnCycles = 2000;
constexpr std::size_t kBatchBytes = 4 << 20;

}  // namespace

Recorder::Recorder(RecorderOptions options)
    : options_(std::move(options)), player_(options_.path, options_.format, options_.cycle_ps) {
  current = this;
}

Recorder::~Recorder() { current = nullptr; }

void Recorder::open_window(Cycle first, Cycle last) {
  if (!windows_.empty() && first <= windows_.back().last) {
    windows_.back().last = std::max(windows_.back().last, last);
  } else {
    windows_.push_back({first, last});
  }
}

void Recorder::close_window() {
  if (!windows_.empty()) windows_.back().last = std::min(windows_.back().last, options_.now());
}

bool Recorder::covers(Cycle cycle) const {
  return std::any_of(windows_.begin(), windows_.end(), [&](const Window& window) {
    return window.first <= cycle && cycle <= window.last;
  });
}

void Recorder::check_file() const {
  if (failure_) std::rethrow_exception(failure_);
}

void Recorder::stop() {
  if (stopped_) return;
  const Cycle now = catch_up();
  if (sampling_rtl_) sample_all_rtl(now);  // A failed assertion cuts its block's edge short.
  release_until(now + 1);
  stopped_ = true;
}

Contents Recorder::finish() {
  stop();
  if (playing_.valid()) playing_.get();
  check_file();
  player_.play(batch_);
  return player_.finish();
}

SignalId Recorder::declare(Declaration declaration) {
  if (released_until_ != 0)
    throw std::logic_error(declaration.path + " is declared after time began");
  return player_.declare(std::move(declaration));
}

SignalId Recorder::declare_rtl(std::string scope, std::function<std::string_view()> dump) {
  if (released_until_ != 0) throw std::logic_error(scope + " is declared after time began");
  const std::string_view text = rtl_dumps_.emplace_back(std::move(dump))();
  std::istringstream header{std::string(text)};
  const SignalId block = player_.declare_rtl(scope, header);
  add_event(0, {Event::kRtlState, block}, text.substr(header.tellg()));
  return block;
}

void Recorder::change(const Change& change) {
  if (stopped_) return;
  const Cycle cycle = std::max(change.cycle, catch_up());
  const Cycle blank_at = change.cycles == 0 ? 0 : cycle + change.cycles;
  add_event(cycle, {Event::kChange, change.signal, 0, change.bits, blank_at}, change.text);
  if (blank_at != 0) page_of(blank_at).blanks.push_back(change.signal);
}

void Recorder::sample_rtl(SignalId block) {
  if (stopped_) return;
  const Cycle now = catch_up();
  if (sampling_rtl_) add_event(now, {Event::kRtlClock, block}, rtl_dumps_[block]());
}

void Recorder::sample_all_rtl(Cycle cycle) {
  for (SignalId block = 0; block < rtl_dumps_.size(); ++block) {
    add_event(cycle, {Event::kRtlState, block}, rtl_dumps_[block]());
  }
}

Recorder::Page& Recorder::page_of(Cycle cycle) {
  const bool is_first = !calendar_.empty() && calendar_.begin()->first == cycle;
  const auto next = is_first ? calendar_.begin() : calendar_.lower_bound(cycle);
  if (next != calendar_.end() && next->first == cycle) return next->second;
  if (spare_pages_.empty()) return calendar_[cycle];
  Calendar::node_type spare = std::move(spare_pages_.back());
  spare_pages_.pop_back();
  spare.key() = cycle;
  return calendar_.insert(next, std::move(spare))->second;
}

void Recorder::add_event(Cycle cycle, Event event, std::string_view text) {
  Page& page = page_of(cycle);
  event.text_bytes = text.size();
  page.list.push_back(event);
  if (!text.empty()) page.text += text;
}

Cycle Recorder::catch_up() {
  const Cycle now = options_.now();
  const bool was_sampling = sampling_rtl_;
  sampling_rtl_ =
      options_.history_cycles != 0 || (!windows_.empty() && windows_.front().first <= now &&
                                       released_until_ <= windows_.front().last);
  if (sampling_rtl_ && !was_sampling) {
    // A quiet block is not sampled, and still has a state to show.
    const Cycle opening = windows_.empty() ? 0 : std::min(now, windows_.front().first);
    sample_all_rtl(std::max(released_until_, opening));
  }
  if (now > released_until_ + options_.history_cycles) release_until(now - options_.history_cycles);
  return now;
}

void Recorder::release_until(Cycle end) {
  while (released_until_ < end) {
    const Cycle cycle = released_until_;
    while (!windows_.empty() && windows_.front().last < cycle) windows_.pop_front();
    const Cycle next_window = windows_.empty() ? kForever : windows_.front().first;
    const Cycle next_page = calendar_.empty() ? kForever : calendar_.begin()->first;
    const bool in_window = next_window <= cycle;
    const bool eventful = next_page == cycle || in_window != showing_;
    if (eventful) clock_rests_at_ = cycle + kClockRunOnCycles;
    if (!eventful && !(in_window && cycle < clock_rests_at_)) {
      released_until_ = std::min({end, next_page, in_window ? kForever : next_window});
      continue;
    }
    showing_ = in_window;
    batch_.list.push_back({in_window ? Event::kShownCycle : Event::kHiddenCycle, 0, 0, cycle});
    if (next_page == cycle) release_first_page();
    if (batch_.text.size() + batch_.list.size() * sizeof(Event) > kBatchBytes) hand_over();
    ++released_until_;
  }
}

void Recorder::release_first_page() {
  Page& page = spare_pages_.emplace_back(calendar_.extract(calendar_.begin())).mapped();
  batch_.list.insert(batch_.list.end(), page.list.begin(), page.list.end());
  batch_.text += page.text;
  for (const SignalId signal : page.blanks) batch_.list.push_back({Event::kBlank, signal});
  page.list.clear();
  page.text.clear();
  page.blanks.clear();
}

void Recorder::hand_over() {
  try {
    if (playing_.valid()) playing_.get();
  } catch (const std::system_error&) {
    failure_ = std::current_exception();
  }
  std::swap(batch_, batch_in_play_);
  batch_.list.clear();
  batch_.text.clear();
  if (!failure_)
    playing_ = std::async(std::launch::async, [this] { player_.play(batch_in_play_); });
}

}  // namespace heddle::waves
