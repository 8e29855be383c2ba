// Turns the views in waveforms/views into GTKWave save files that fit one waveform.
#pragma once

#include <filesystem>
#include <istream>
#include <map>
#include <string>
#include <vector>

#include "waveforms/player.h"

namespace heddle::waves {

/// What a recording is about. Views name these as {sm}, {warp}, {lane} and so on. Save files
/// carry them in comments, along with `cycle_ps` and the cycle at which each view opens.
using Focus = std::map<std::string, std::string>;

/// The first is the default.
std::vector<std::string> view_names();

/// Notes where each view opens: at the first event of the signals that it names for that.
void place_cursors(Focus& focus, const Contents& contents);

/// Signals that a view names and the waveform lacks are left out.
std::string make_save_file(const std::string& view, const std::filesystem::path& waveform,
                           std::vector<Declaration> signals, Focus focus);

/// Empty if the save file is not ours, or GTKWave has written over it.
Focus read_focus(std::istream& save_file);

}  // namespace heddle::waves
