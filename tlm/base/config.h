#pragma once

#include <string>

namespace heddle::model {

/// A size of zero leaves the level out, where a chip can do without it.
struct CacheConfig {
  unsigned size_bytes = 0;
  unsigned line_bytes = 0;
  unsigned ways = 1;
  unsigned latency_cycles = 0;  ///< what reaching this level adds
};

/// Values that are each in range but impossible together. `key` is the one to blame, as in visit().
struct ConfigProblem {
  std::string key;
  std::string cause;
};

}  // namespace heddle::model
