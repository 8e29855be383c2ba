#include "tlm/memory/timed_memory.h"

#include <fmt/format.h>

#include "tlm/memory/crossbar/crossbar.h"
#include "tlm/memory/partition/partition.h"
#include "tlm/sm/load_store/load_store_unit.h"
#include "tlm/sm/shared_memory/shared_memory.h"
#include "tlm/texture/unit/texture_unit.h"

namespace heddle::model {
namespace {

using Below = ReadOnlyCache::Below;

/// Page-table entries that were read lately are still on the chip, and so cheap to walk again.
constexpr unsigned kWarmWalks = 1024;
constexpr unsigned kWarmWalkWays = 8;

/// The blocks of one SM, and the texture unit that it may share with its cluster.
class SmPipeline final : public SmMemory {
 public:
  SmPipeline(MemoryContext& context, Tlb& l2_tlb, TextureUnit& texture_unit, SmMemorySink& sink)
      : instructions("instruction_cache", context, context.config.instruction_l1, Below::kCache,
                     context.counters.instruction_l1),
        constants("constant_cache", context, context.config.constant_l1, Below::kCache,
                  context.counters.constant_l1),
        shared("shared_memory", context),
        load_store("load_store", context, l2_tlb, constants, sink),
        texture(texture_unit),
        context_(context),
        sink_(sink) {
    context.options.bind(load_store.to_shared_memory, shared.from_load_store);
    load_store.on_unblocked = [this](Cycle cycle) { unblock(MemoryUnit::kLoadStore, cycle); };
  }

  unsigned start(WarpAccess& access, Cycle cycle) override {
    if (spec::info(access.instruction.opcode).unit == spec::Unit::kTexture) {
      texture.start(access, sink_, cycle);
      ready(MemoryUnit::kTexture) = texture.ready_cycle();
      return 0;
    }
    const unsigned replay_cycles = load_store.start(access, cycle);
    ready(MemoryUnit::kLoadStore) = load_store.ready_cycle();
    return replay_cycles;
  }

  void fence(unsigned warp, Cycle cycle) override {
    const Cycle earliest = cycle + context_.config.load_store.latency_cycles;
    after_requests(earliest, [this, warp, generation = generation_](Cycle passed) {
      load_store.invalidate_l1();
      if (generation == generation_) sink_.fenced(warp, passed);
    });
  }

  CachedWord fetch_instruction(std::uint64_t address, Cycle cycle) override {
    const std::uint8_t* bytes = instructions.read(address, cycle);
    return {bytes, cycle};
  }

  CachedWord read_constant(std::uint64_t address, Cycle cycle) override {
    const std::uint8_t* bytes = constants.read(address, cycle);
    return {bytes, cycle};
  }

  void configure(unsigned spare_shared_bytes, bool eight_byte_banks, Cycle cycle) override {
    load_store.configure(spare_shared_bytes, eight_byte_banks, cycle);
  }

  void clear_shared(std::uint32_t base, std::uint32_t size_bytes) override {
    static std::vector<std::uint8_t> zeros;
    if (zeros.size() < size_bytes) zeros.resize(size_bytes);
    tlm::tlm_generic_payload payload;
    prepare(payload, tlm::TLM_WRITE_COMMAND, base, zeros.data(), size_bytes);
    load_store.to_shared_memory->transport_dbg(payload);
  }

  void abandon() override {
    ++generation_;
    load_store.abandon();
    texture.abandon(sink_);
  }

  void after_requests(Cycle cycle, std::function<void(Cycle)> then) {
    load_store.after_requests(cycle, [this, then = std::move(then)](Cycle stored) {
      texture.after_requests(stored, then);
    });
  }

  void unblock(MemoryUnit unit, Cycle cycle) {
    if (ready(unit) != kNever) return;
    ready(unit) = cycle;
    sink_.unblocked(unit, cycle);
  }

  ReadOnlyCache instructions;
  ReadOnlyCache constants;
  SharedMemory shared;
  LoadStoreUnit load_store;
  TextureUnit& texture;

 private:
  Cycle& ready(MemoryUnit unit) { return ready_cycles_[static_cast<unsigned>(unit)]; }

  MemoryContext& context_;
  SmMemorySink& sink_;
  unsigned generation_ = 0;  ///< counts `abandon`s
};

/// The crossbar's clients, in the order in which they are bound: the chip's code and constant
/// cache, and then for each SM its load/store unit and what else it is the first of its cluster to
/// need.
std::vector<unsigned> ports_of_clients(const MemoryConfig& config, unsigned sms) {
  std::vector<unsigned> ports{0};
  for (unsigned sm = 0; sm < sms; ++sm) {
    const unsigned port = config.crossbar.port_per_cluster ? sm / config.sms_per_cluster : sm;
    const bool has_texture_unit = !config.texture.per_cluster || sm % config.sms_per_cluster == 0;
    ports.insert(ports.end(), has_texture_unit ? 2 : 1, port);
  }
  return ports;
}

class TimedBlocks final : public TimedMemory {
 public:
  TimedBlocks(const MemoryConfig& config, const MemoryOptions& options, PhysicalMemory& memory,
              Mmu& mmu);

  SmMemory& add_sm(SmMemorySink& sink) override;
  void invalidate(unsigned what) override;
  void drain(std::function<void()> done) override;
  MemoryCounters take_counters() override;

 private:
  Tlb make_l2_tlb(unsigned entries);
  void add_cluster_cache();
  void add_texture_unit();

  MemoryContext context_;
  const MemoryConfig& config_ = context_.config;
  const SocketBinder& bind_ = context_.options.bind;
  Tlb warm_walks_;
  Tlb l2_tlb_;
  std::optional<Tlb> texture_l2_tlb_;
  Crossbar crossbar_;
  unsigned next_client_ = 1;
  Throttle system_link_;
  std::vector<std::unique_ptr<Partition>> partitions_;
  std::optional<ReadOnlyCache> chip_cache_;
  std::vector<std::unique_ptr<ReadOnlyCache>> cluster_caches_;
  std::vector<std::unique_ptr<TextureUnit>> texture_units_;
  std::vector<std::unique_ptr<SmPipeline>> sms_;
};

TimedBlocks::TimedBlocks(const MemoryConfig& config, const MemoryOptions& options,
                         PhysicalMemory& memory, Mmu& mmu)
    : context_(config, options, memory, mmu),
      warm_walks_(kWarmWalks, kWarmWalkWays, config.tlb.l2_entry_kb, config.tlb.cold_walk_cycles,
                  nullptr, nullptr),
      l2_tlb_(make_l2_tlb(config.tlb.l2_entries)),
      crossbar_("crossbar", context_, ports_of_clients(config, options.timed_sms)) {
  if (config.tlb.l2_texture_entries != 0) {
    texture_l2_tlb_ = make_l2_tlb(config.tlb.l2_texture_entries);
  }
  for (unsigned i = 0; i < config.partitions.count; ++i) {
    partitions_.push_back(std::make_unique<Partition>(fmt::format("partition{}", i).c_str(),
                                                      context_, i, system_link_));
    bind_(crossbar_.to_partition(i), partitions_.back()->from_crossbar);
  }
  if (config.chip_cache.size_bytes != 0) {
    chip_cache_.emplace("chip_cache", context_, config.chip_cache, Below::kCrossbar,
                        context_.counters.chip_cache);
    bind_(chip_cache_->to_below, crossbar_.from_client(0));
  }
}

Tlb TimedBlocks::make_l2_tlb(unsigned entries) {
  const MemoryConfig::Tlb& tlb = config_.tlb;
  return {entries,         tlb.l2_ways,  tlb.l2_entry_kb,
          tlb.walk_cycles, &warm_walks_, &context_.counters.l2_tlb};
}

void TimedBlocks::add_cluster_cache() {
  cluster_caches_.push_back(std::make_unique<ReadOnlyCache>(
      "cluster_cache", context_, config_.cluster_cache,
      chip_cache_ ? Below::kCache : Below::kCrossbar, context_.counters.cluster_cache));
  bind_(cluster_caches_.back()->to_below,
        chip_cache_ ? chip_cache_->from_above : crossbar_.from_client(0));
}

void TimedBlocks::add_texture_unit() {
  texture_units_.push_back(std::make_unique<TextureUnit>(
      "texture_cache", context_, texture_l2_tlb_ ? *texture_l2_tlb_ : l2_tlb_));
  TextureUnit& unit = *texture_units_.back();
  bind_(unit.to_crossbar, crossbar_.from_client(next_client_++));
  unit.on_unblocked = [this, &unit, first = sms_.size()](Cycle cycle) {
    for (std::size_t sm = first; sm < sms_.size() && &sms_[sm]->texture == &unit; ++sm) {
      sms_[sm]->unblock(MemoryUnit::kTexture, cycle);
    }
  };
}

SmMemory& TimedBlocks::add_sm(SmMemorySink& sink) {
  const bool starts_cluster = sms_.size() % config_.sms_per_cluster == 0;
  if (starts_cluster) add_cluster_cache();
  if (starts_cluster || !config_.texture.per_cluster) add_texture_unit();
  sms_.push_back(std::make_unique<SmPipeline>(context_, l2_tlb_, *texture_units_.back(), sink));
  SmPipeline& sm = *sms_.back();
  bind_(sm.load_store.to_crossbar, crossbar_.from_client(next_client_++));
  bind_(sm.instructions.to_below, cluster_caches_.back()->from_above);
  bind_(sm.constants.to_below, cluster_caches_.back()->from_above);
  return sm;
}

void TimedBlocks::invalidate(unsigned what) {
  for (const auto& sm : sms_) {
    if (what & HEDDLE_INVALIDATE_CODE) sm->instructions.invalidate();
    if (what & HEDDLE_INVALIDATE_CONSTANTS) sm->constants.invalidate();
    if (what & HEDDLE_INVALIDATE_L1) sm->load_store.invalidate_l1();
    if (what & HEDDLE_INVALIDATE_TLBS) sm->load_store.invalidate_tlb();
  }
  if (what & (HEDDLE_INVALIDATE_CODE | HEDDLE_INVALIDATE_CONSTANTS)) {
    for (const auto& cache : cluster_caches_) cache->invalidate();
    if (chip_cache_) chip_cache_->invalidate();
  }
  if (what & HEDDLE_INVALIDATE_TEXTURES) {
    for (const auto& unit : texture_units_) unit->invalidate();
    for (const auto& partition : partitions_) partition->invalidate_textures();
  }
  if (what & HEDDLE_INVALIDATE_TLBS) {
    for (const auto& unit : texture_units_) unit->invalidate_tlb();
    l2_tlb_.invalidate();
    warm_walks_.invalidate();
    if (texture_l2_tlb_) texture_l2_tlb_->invalidate();
  }
}

void TimedBlocks::drain(std::function<void()> done) {
  const Cycle now = context_.timeline.now();
  const auto sms_left = std::make_shared<std::size_t>(sms_.size());
  for (const auto& sm : sms_) {
    sm->load_store.write_back_l1(now);
    sm->after_requests(now, [sms_left, done](Cycle) {
      if (--*sms_left == 0) done();
    });
  }
}

MemoryCounters TimedBlocks::take_counters() {
  MemoryCounters fresh;
  fresh.partition_bytes.resize(partitions_.size());
  return std::exchange(context_.counters, std::move(fresh));
}

}  // namespace

std::unique_ptr<TimedMemory> make_timed_memory(const MemoryConfig& config,
                                               const MemoryOptions& options, PhysicalMemory& memory,
                                               Mmu& mmu) {
  return std::make_unique<TimedBlocks>(config, options, memory, mmu);
}

}  // namespace heddle::model
