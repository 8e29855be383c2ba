#include "tlm/gpu.h"

#include "tlm/dispatch/fault_text.h"
#include "tlm/dispatch/work_distributor.h"
#include "tlm/fast/fast_engine.h"
#include "tlm/sm/sm_array.h"

namespace heddle::model {
namespace {

GpuOptions settle(GpuOptions options) {
  options.rtl.lockstep = options.check == Check::kCycles;
  return options;
}

MemoryOptions memory_options(const Chip& chip, const GpuOptions& options,
                             const SocketBinder& bind) {
  MemoryOptions memory;
  memory.timed_sms = options.mode == Mode::kFast ? 0 : chip.limits.sms;
  memory.cycle_ps = chip.cycle_ps();
  memory.shared_bytes = chip.limits.shared_bytes_per_sm;
  memory.jitter_seed = options.memory_jitter_seed;
  memory.link_latency_ns = chip.host.link_latency_ns;
  memory.link_bytes_per_second = 1e9 * chip.host.to_device_gb_per_s;
  memory.bind = bind;
  return memory;
}

}  // namespace

struct Gpu::Blocks {
  Blocks(const Chip& given_chip, const GpuOptions& given_options, const HostOptions& host_options,
         const SocketBinder& bind)
      : chip(given_chip),
        options(settle(given_options)),
        memory("memory", chip.memory, memory_options(chip, options, bind)),
        host("host_interface", chip, host_options, memory),
        distributor("work_distributor", chip.limits, chip.memory.sms_per_cluster, options,
                    chip.cycle_ps(), memory),
        fast_engine("fast_engine", options, chip.cycle_ps(), memory.mmu()) {
    bind(host.to_distributor, distributor.from_host);
    bind(distributor.to_host, host.from_distributor);
    bind(memory.to_system_memory, host.from_memory);
    bind(distributor.to_fast_engine, fast_engine.from_distributor);
    bind(fast_engine.to_distributor, distributor.from_engines);
    if (options.mode == Mode::kFast) return;
    sm_array.emplace("sm_array", chip.limits, chip.sm, options, chip.cycle_ps(), memory);
    sm_array->make_sms(bind);
    bind(distributor.to_sm_array(), sm_array->from_distributor);
    bind(sm_array->to_distributor, distributor.from_engines);
  }

  Chip chip;
  GpuOptions options;
  MemorySystem memory;
  HostInterface host;
  WorkDistributor distributor;
  FastEngine fast_engine;
  std::optional<SmArray> sm_array;
};

Gpu::Gpu(const sc_core::sc_module_name& name, const Chip& chip, const GpuOptions& options,
         const HostOptions& host_options, const SocketBinder& bind)
    : sc_module(name), blocks_(std::make_unique<Blocks>(chip, options, host_options, bind)) {}

Gpu::~Gpu() = default;

HostInterface& Gpu::host() { return blocks_->host; }

void Gpu::rethrow_failure() const {
  if (const auto failure = blocks_->fast_engine.failure()) std::rethrow_exception(failure);
  if (blocks_->sm_array && blocks_->sm_array->failure())
    std::rethrow_exception(blocks_->sm_array->failure());
}

std::vector<const LaunchReport*> Gpu::running() const { return blocks_->distributor.running(); }

std::string Gpu::describe_warps() const {
  return describe(blocks_->fast_engine.places()) +
         (blocks_->sm_array ? describe(blocks_->sm_array->places()) : "");
}

}  // namespace heddle::model
