// What generate_exports.py reads from the toolkit.
#pragma once

#include <span>

namespace heddle::cuda {

struct CodeName {
  int code;
  const char* name;
};
extern const std::span<const CodeName> kRuntimeErrors, kDriverErrors, kJitOptions;

/// The symbol that a driver function has from one CUDA version on. Each name's are in order.
struct DriverVersion {
  const char* name;
  int since;
  const char* symbol;
};
extern const std::span<const DriverVersion> kDriverVersions;

inline const char* name_in(std::span<const CodeName> names, int code) {
  for (const CodeName& each : names) {
    if (each.code == code) return each.name;
  }
  return nullptr;
}

}  // namespace heddle::cuda
