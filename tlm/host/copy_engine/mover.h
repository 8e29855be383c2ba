#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "tlm/protocol/channel.h"
#include "tlm/protocol/memory_request.h"

namespace heddle::model {

/// A copy engine's end of the crossbar. It moves runs of bytes by physical address. Video memory is
/// read and written in packets of a line, which compete with those of kernels. System memory is
/// reached at once, since the engine accounts for the link itself.
class Mover final : public RequestChannel {
 public:
  struct Run {
    std::optional<std::uint64_t> from;  ///< Nothing for a fill.
    std::uint64_t to = 0;
    std::uint64_t size = 0;
    std::uint64_t dense_bytes = 0;  ///< From `to` on, that this and later runs will write.
    std::uint32_t pattern = 0;
    std::uint64_t virtual_from = 0, virtual_to = 0;  ///< For `refused`.
  };
  class Listener {
   public:
    /// Nothing answers at the run's source, or at its destination.
    virtual void refused(const Run& run, bool writing) = 0;
    virtual void run_ended() = 0;

   protected:
    ~Listener() = default;
  };

  Mover(Timeline& timeline, Listener& listener)
      : RequestChannel("to_crossbar", timeline), timeline_(timeline), listener_(listener) {}

  /// Unless it is `timed`, it is over within this call.
  void move(const Run& run, bool timed);
  /// What has been read is no longer written. Packets that have left still arrive.
  void abandon() { ++generation_; }

  bool idle() const { return packets_out_ == 0; }
  bool has_room() const { return packets_out_ < kWindowPackets; }

 private:
  /// Enough to keep DRAM busy while a burst turns from reading to writing.
  static constexpr unsigned kWindowPackets = 1024;

  struct Piece {
    Run run;
    std::vector<std::uint8_t> bytes;
    unsigned packets_out = 0, generation = 0;
    bool failed = false;
  };
  struct Notes {
    Piece* piece = nullptr;
  };

  /// Null if the source refuses.
  const std::uint8_t* fetch_at_once(Piece& piece);
  void store(Piece& piece, const std::uint8_t* bytes, bool timed, Cycle cycle);
  void send_packets(Piece& piece, tlm::tlm_command command, std::uint64_t address, Cycle cycle);
  Cycle responded(Payload& payload, Cycle cycle) override;

  Timeline& timeline_;
  Listener& listener_;
  Pool<Piece> pieces_;
  PacketPool<Notes> packets_;
  unsigned packets_out_ = 0, generation_ = 0;
};

}  // namespace heddle::model
