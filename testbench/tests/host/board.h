#pragma once

#include <string>
#include <vector>

#include "tlm/gpu.h"
#include "tlm/platform/firmware_image.h"
#include "tlm/platform/platform.h"

namespace heddle::test {

struct BoardOptions {
  std::string chip = "gk104";
  model::Mode mode = model::Mode::kFast;
  std::vector<model::Injection> injections = {};
  std::optional<std::uint64_t> jitter_seed = {};
  model::Cycle max_cycles = model::kNever;
};

/// A chip in a computer, which notes what the model reports.
struct Board {
  explicit Board(const BoardOptions& options = {})
      : gpu("gpu", model::load_chip(options.chip), gpu_options(options), host_options(options)),
        bus(gpu.host(), {[this] { gpu.rethrow_failure(); }, ""}) {}

  std::uint32_t read(std::uint32_t offset, heddle_space space = HEDDLE_SPACE_BAR0) {
    std::uint32_t value = 0;
    bus.read(space, offset, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }
  std::uint64_t read64(std::uint32_t offset) {
    return std::uint64_t{read(offset + 4)} << 32 | read(offset);
  }
  void write(std::uint32_t offset, std::uint32_t value, heddle_space space = HEDDLE_SPACE_BAR0) {
    bus.write(space, offset, std::as_bytes(std::span(&value, 1)));
  }

  std::string last_mistake;
  model::Gpu gpu;
  platform::Platform bus;

 private:
  static model::GpuOptions gpu_options(const BoardOptions& options) {
    model::GpuOptions gpu;
    gpu.mode = options.mode;
    gpu.max_cycles = options.max_cycles;
    return gpu;
  }

  model::HostOptions host_options(const BoardOptions& options) {
    model::HostOptions host = platform::default_host_options();
    host.injections = options.injections;
    host.jitter_seed = options.jitter_seed;
    host.on_mistake = [this](std::string_view text) { last_mistake = text; };
    return host;
  }
};

}  // namespace heddle::test
