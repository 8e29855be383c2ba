// While a stream is captured, its work becomes the nodes of a graph. Another stream joins in by
// waiting for an event that was recorded there.
#pragma once

#include <thread>
#include <vector>

#include "firmware/cuda/session.h"

namespace heddle::cuda {

struct Capture {
  /// A call that has no meaning in a graph makes the capture fail at its end.
  [[noreturn]] void spoil(cudaError_t code) {
    is_spoiled = true;
    throw Error{code};
  }

  Graph* graph = nullptr;
  bool made_graph = false;  ///< The program does not have it yet.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  std::vector<CUstream_st*> streams;  ///< It began in the first.
  std::uint64_t id = Process::new_id();
  std::thread::id thread = std::this_thread::get_id();
  bool is_spoiled = false;
};

void capture(CUstream_st& stream, Work work);
void capture_record(CUstream_st& stream, CUevent_st& event);
/// The stream, or the event, or both are in a capture.
void capture_wait(CUstream_st& stream, CUevent_st& event);
/// For a stream that is being destroyed.
void leave_capture(CUstream_st& stream);
bool is_being_captured(const Process& process, const Graph* graph);

// These throw, and spoil the captures that are in the way.
/// For work that must really go to the stream, and for waits.
void require_not_captured(const CUstream_st& stream);
void require_no_capture_in(const Session& session);
/// For a call that a graph would not repeat, and which the mode of a capture may therefore forbid.
void require_safe_in_capture(const Process& process);

}  // namespace heddle::cuda
