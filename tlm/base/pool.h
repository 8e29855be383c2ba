#pragma once

#include <memory>
#include <vector>

namespace heddle::model {

/// Objects that are used again as they were left, so that a steady state allocates nothing.
template <class Object>
class Pool {
 public:
  Object& take() {
    if (free_.empty()) return *all_.emplace_back(std::make_unique<Object>());
    Object& object = *free_.back();
    free_.pop_back();
    return object;
  }
  void give_back(Object& object) { free_.push_back(&object); }

  /// In use or not.
  const std::vector<std::unique_ptr<Object>>& all() const { return all_; }

 private:
  std::vector<std::unique_ptr<Object>> all_;
  std::vector<Object*> free_;
};

}  // namespace heddle::model
