// Turns the views in waveforms/views into GTKWave save files that fit one waveform.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "waveforms/player.h"

namespace heddle::waves {

/// The first is the default.
std::vector<std::string> view_names();

/// Notes where each view opens: at the first event of the signals that it names for that.
void place_cursors(Notes& notes, const Contents& contents);

/// A cycle to open at, and signals to show before all others.
struct Highlight {
  Cycle cycle = 0;
  std::vector<std::string> signals;
};

/// Views name the notes as {sm}, {warp}, {lane} and so on. Signals that a view names and the
/// waveform lacks are left out.
std::string make_save_file(const std::string& view, const std::filesystem::path& waveform,
                           const Index& index, const std::optional<Highlight>& highlight = {});

}  // namespace heddle::waves
