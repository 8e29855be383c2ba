#include "tlm/memory/mmu/mmu.h"

#include "rtl/spec/launch.h"

namespace heddle::model {
namespace {

/// Entries that were read lately are still on the chip, and so cheap to walk again.
constexpr unsigned kWarmWalks = 1024, kDirectoryEntries = 64, kWalkCacheWays = 8;

}  // namespace

Mmu::Mmu(const sc_core::sc_module_name& name, const TlbConfig& config, std::uint64_t video_bytes,
         unsigned clients, Timeline& timeline)
    : sc_module(name),
      memory_(*this, timeline),
      control_([this](const CacheCommand& command) { obey(command); },
               [this](MemoryCounters& total) { total.l2_tlb += std::exchange(lookups_, {}); }),
      config_(config),
      timeline_(timeline),
      translations_(memory_, video_bytes,
                    [this](std::uint64_t address) {
                      StaleEntry stale{address};
                      host_.send(stale);
                    }),
      l2_(config.l2_entries, config.l2_ways),
      warm_walks_(kWarmWalks, kWalkCacheWays),
      directories_(kDirectoryEntries, kWalkCacheWays) {
  for (unsigned client = 0; client < clients; ++client) {
    clients_.emplace_back(*this, "from_client" + std::to_string(client));
  }
  if (config.l2_texture_entries != 0)
    texture_l2_.emplace(config.l2_texture_entries, config.l2_ways);
  memory_.on_direct_access_revoked = [this] { translations_.invalidate(); };
}

void Mmu::obey(const CacheCommand& command) {
  if (command.kind == CacheCommand::Kind::kStartLaunch) {
    translations_.start_launch(command.page_table_root);
  }
  if (!(command.invalidate & HEDDLE_INVALIDATE_TLBS)) return;
  translations_.invalidate();
  for (Level* level : {&l2_, &warm_walks_, &directories_}) level->tags.clear();
  if (texture_l2_) texture_l2_->tags.clear();
}

unsigned Mmu::Client::transport_dbg(Translate& question) {
  mmu.translations_.answer(question);
  return 0;
}

tlm::tlm_sync_enum Mmu::Client::nb_transport_fw(Translate& question, tlm::tlm_phase&,
                                                sc_core::sc_time& delay) {
  transport_dbg(question);
  const Cycle ready = mmu.time(*this, question, mmu.timeline_.cycle_after(delay));
  if (ready == kNever) return tlm::TLM_ACCEPTED;
  delay = mmu.timeline_.delay_until(ready);
  return tlm::TLM_COMPLETED;
}

Cycle* Mmu::Level::find_or_install(std::uint64_t entry, Cycle& ready) {
  if (const unsigned slot = tags.find(entry); slot != CacheTags::kMiss) {
    ready = std::max(ready, filled[slot]);
    return nullptr;
  }
  const unsigned slot = tags.victim_for(entry);
  tags.install(slot, entry);
  return &filled[slot];
}

Cycle Mmu::time(Client& client, Translate& question, Cycle cycle) {
  const std::uint64_t entry = question.address >> std::countr_zero(config_.l2_entry_kb * 1024);
  Level& level = question.texture && texture_l2_ ? *texture_l2_ : l2_;
  Cycle ready = cycle + config_.l2_latency_cycles;
  Cycle* filled = level.find_or_install(entry, ready);
  lookups_.count(filled == nullptr);
  if (filled != nullptr) {
    ready += config_.walk_cycles;
    if (Cycle* walked = warm_walks_.find_or_install(entry, ready)) {
      *walked = ready += config_.cold_walk_cycles;
      start_walk(entry, question.address, cycle);
    }
    *filled = ready;
  }
  const auto walk = walks_.find(entry);
  if (walk == walks_.end()) return ready;
  walk->second.waiters.push_back({&client, &question, ready});
  return kNever;
}

void Mmu::start_walk(std::uint64_t entry, std::uint64_t address, Cycle cycle) {
  const PageWalk tables = walk_page_tables(memory_, translations_.root(), address);
  if (!tables.translation || walks_.contains(entry)) return;
  std::vector<std::uint64_t>& reads = walks_[entry].reads_left;
  for (unsigned index = tables.entries; index-- != 0;) {
    const std::uint64_t place = tables.entry_addresses[index];
    Cycle unused = 0;
    if (!reads.empty() && !directories_.find_or_install(place / sizeof place, unused)) break;
    reads.push_back(place);
  }
  go_on_walking(entry, cycle);
}

void Mmu::go_on_walking(std::uint64_t entry, Cycle cycle) {
  std::vector<std::uint64_t>& reads = walks_.at(entry).reads_left;
  if (!reads.empty()) {
    Packet<EntryRead>& packet = packets_.take();
    packet.walk = entry;
    prepare(packet, tlm::TLM_READ_COMMAND, reads.back(), &packet.value, sizeof packet.value);
    packet.request().sectors = sectors_in(reads.back(), sizeof packet.value);
    reads.pop_back();
    return memory_.request(packet, cycle);
  }
  const auto ended = walks_.extract(entry);
  for (const Waiter& waiter : ended.mapped().waiters) {
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay = timeline_.delay_until(std::max(cycle, waiter.earliest));
    MessageTarget<Translate>& socket = waiter.client->socket;
    across(socket, [&] { return socket->nb_transport_bw(*waiter.question, phase, delay); });
  }
}

Cycle Mmu::Memory::responded(Payload& packet, Cycle cycle) {
  const std::uint64_t entry = static_cast<Packet<EntryRead>&>(packet).walk;
  packet.release();
  mmu.go_on_walking(entry, cycle);
  return cycle;
}

}  // namespace heddle::model
