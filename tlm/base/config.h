#pragma once

#include <string>

namespace heddle::model {

/// Values that are each in range but impossible together. `key` is the one to blame, as in visit().
struct ConfigProblem {
  std::string key;
  std::string cause;
};

}  // namespace heddle::model
