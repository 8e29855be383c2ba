// CUDA's handles are pointers to our objects.
#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "firmware/cuda/api.h"

namespace heddle::cuda {

/// The base of an object that has a handle. It tells good handles from stale ones, for which it
/// throws `IfStale`.
template <class T, cudaError_t IfStale = cudaErrorInvalidResourceHandle>
class Handle {
 public:
  Handle() { live().insert(this); }
  Handle(const Handle&) : Handle() {}
  Handle& operator=(const Handle&) = delete;
  ~Handle() { live().erase(this); }

  static T* find(const void* handle) {
    return live().contains(handle) ? static_cast<T*>(const_cast<void*>(handle)) : nullptr;
  }
  static T& of(const void* handle) { return at(find(handle), IfStale); }

 private:
  static std::unordered_set<const void*>& live() {
    static auto& live = *new std::unordered_set<const void*>;  // Needed before and after main.
    return live;
  }
};

/// Owns objects that have handles.
template <class T>
class Owned {
 public:
  template <class... Arguments>
  T* add(Arguments&&... arguments) {
    return adopt(std::make_unique<T>(std::forward<Arguments>(arguments)...));
  }
  T* adopt(std::unique_ptr<T> object) {
    T* handle = object.get();
    objects_[handle] = std::move(object);
    return handle;
  }
  /// Null if it is not one of these.
  std::unique_ptr<T> remove(const T* handle) {
    auto entry = objects_.extract(handle);
    return entry ? std::move(entry.mapped()) : nullptr;
  }
  auto begin() const { return objects_.begin(); }
  auto end() const { return objects_.end(); }

 private:
  std::unordered_map<const T*, std::unique_ptr<T>> objects_;
};

}  // namespace heddle::cuda
