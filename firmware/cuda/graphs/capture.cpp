#include "firmware/cuda/graphs/capture.h"

#include <algorithm>
#include <unordered_set>

namespace heddle::cuda {
namespace {

template <class Test>
void spoil_where(const Process& process, cudaError_t code, Test is_in_the_way) {
  bool any = false;
  for (const std::shared_ptr<Capture>& capture : process.captures) {
    if (is_in_the_way(*capture)) any = capture->is_spoiled = true;
  }
  require(!any, code);
}

/// Whether the legacy stream of the session would have to wait for captured work.
bool blocks(const Capture& capture, const Session& session) {
  return std::ranges::any_of(capture.streams, [&](const CUstream_st* stream) {
    return &stream->session == &session && stream->is_blocking();
  });
}

Capture& intact_capture(const CUstream_st& stream) {
  require(!stream.capture->is_spoiled, cudaErrorStreamCaptureInvalidated);
  return *stream.capture;
}

void depend_on(CUstream_st& stream, std::span<Node* const> nodes) {
  for (Node* node : nodes) {
    if (std::ranges::count(stream.captured, node) == 0) stream.captured.push_back(node);
  }
}

/// Whether the first stream's next work would follow all that the others were given.
bool is_joined(const Capture& capture) {
  std::unordered_set<const Node*> followed;
  for (std::vector<Node*> next = capture.streams.front()->captured; !next.empty();) {
    const Node& node = capture.graph->own(next.back());
    next.pop_back();
    if (!followed.insert(&node).second) continue;
    next.insert(next.end(), node.dependencies.begin(), node.dependencies.end());
  }
  return std::all_of(capture.streams.begin() + 1, capture.streams.end(), [&](const auto* stream) {
    return std::ranges::all_of(stream->captured,
                               [&](const Node* node) { return followed.contains(node); });
  });
}

void end(Process& process, const std::shared_ptr<Capture> capture, bool succeeds) {
  for (CUstream_st* stream : capture->streams) {
    stream->capture.reset();
    stream->captured.clear();
  }
  if (!succeeds && capture->made_graph) process.graphs.remove(capture->graph);
  std::erase(process.captures, capture);
}

void begin(CUstream_st& stream, cudaStreamCaptureMode mode, Graph* graph,
           std::span<Node* const> dependencies) {
  Process& process = stream.session.process;
  require(mode <= cudaStreamCaptureModeRelaxed);
  require(!stream.is_legacy(), cudaErrorStreamCaptureUnsupported);
  require(!stream.capture && !is_being_captured(process, graph), cudaErrorIllegalState);
  for (const Node* node : dependencies) graph->own(node);
  stream.capture = process.captures.emplace_back(new Capture{
      graph != nullptr ? graph : process.graphs.add(), graph == nullptr, mode, {&stream}});
  depend_on(stream, dependencies);
}

}  // namespace

void capture(CUstream_st& stream, Work work) {
  Capture& own = intact_capture(stream);
  try {
    check(stream.session, work);
  } catch (...) {
    own.is_spoiled = true;
    throw;
  }
  stream.captured = {&own.graph->add(std::move(work), stream.captured)};
}

void capture_record(CUstream_st& stream, CUevent_st& event) {
  intact_capture(stream);
  event.capture = stream.capture;
  event.captured = stream.captured;
  event.record = {};
}

void capture_wait(CUstream_st& stream, CUevent_st& event) {
  const std::shared_ptr<Capture> source = event.capture.lock();
  if (stream.capture) {
    Capture& own = intact_capture(stream);
    if (!source && event.record.fence.value != 0) own.spoil(cudaErrorStreamCaptureIsolation);
    if (!source) return;
    if (source != stream.capture) {
      source->is_spoiled = true;
      own.spoil(cudaErrorStreamCaptureMerge);
    }
  } else {
    if (stream.is_legacy()) source->spoil(cudaErrorStreamCaptureImplicit);
    stream.capture = source;
    source->streams.push_back(&stream);
  }
  depend_on(stream, event.captured);
}

void leave_capture(CUstream_st& stream) {
  if (!stream.capture) return;
  if (stream.capture->streams.front() == &stream) {
    end(stream.session.process, stream.capture, false);
  } else {
    std::erase(stream.capture->streams, &stream);
  }
}

bool is_being_captured(const Process& process, const Graph* graph) {
  return std::ranges::any_of(process.captures,
                             [&](const auto& capture) { return capture->graph == graph; });
}

void require_not_captured(const CUstream_st& stream) {
  if (stream.capture) intact_capture(stream).spoil(cudaErrorStreamCaptureUnsupported);
  if (!stream.is_legacy()) return;
  spoil_where(stream.session.process, cudaErrorStreamCaptureImplicit,
              [&](const Capture& capture) { return blocks(capture, stream.session); });
}

void require_no_capture_in(const Session& session) {
  spoil_where(session.process, cudaErrorStreamCaptureUnsupported,
              [&](const Capture& capture) { return &capture.streams[0]->session == &session; });
}

void require_safe_in_capture(const Process& process) {
  const cudaStreamCaptureMode own_mode = thread_state.capture_mode;
  if (own_mode == cudaStreamCaptureModeRelaxed) return;
  spoil_where(process, cudaErrorStreamCaptureUnsupported, [&](const Capture& capture) {
    return capture.thread == std::this_thread::get_id()
               ? capture.mode != cudaStreamCaptureModeRelaxed
               : capture.mode == cudaStreamCaptureModeGlobal && own_mode == capture.mode;
  });
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return with_stream(handle, [&](CUstream_st& stream) { begin(stream, mode, nullptr, {}); });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t handle, cudaGraph_t graph,
                                          const cudaGraphNode_t* dependencies,
                                          const cudaGraphEdgeData*, size_t count,
                                          cudaStreamCaptureMode mode) {
  return with_stream(handle, [&](CUstream_st& stream) {
    begin(stream, mode, &Graph::of(graph), list_at(dependencies, count));
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return with_stream(handle, [&](CUstream_st& stream) {
    if (graph != nullptr) *graph = nullptr;
    require(stream.capture != nullptr, cudaErrorIllegalState);
    Capture& capture = *stream.capture;
    if (capture.streams.front() != &stream) capture.spoil(cudaErrorStreamCaptureUnmatched);
    const bool is_foreign = capture.mode != cudaStreamCaptureModeRelaxed &&
                            capture.thread != std::this_thread::get_id();
    const cudaError_t result = is_foreign            ? cudaErrorStreamCaptureWrongThread
                               : capture.is_spoiled  ? cudaErrorStreamCaptureInvalidated
                               : !is_joined(capture) ? cudaErrorStreamCaptureUnjoined
                                                     : cudaSuccess;
    const bool hands_over = result == cudaSuccess && graph != nullptr;
    if (hands_over) *graph = capture.graph;
    end(stream.session.process, stream.capture, hands_over);
    require(result == cudaSuccess, result);
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** dependencies,
                                     const cudaGraphEdgeData** edges, size_t* count) {
  return with_stream(handle, [&](CUstream_st& stream) {
    const auto& captures = stream.session.process.captures;
    require(!stream.is_legacy() ||
                std::ranges::none_of(captures,
                                     [&](auto& each) { return blocks(*each, stream.session); }),
            cudaErrorStreamCaptureImplicit);
    Capture* capture = stream.capture.get();
    at(status) = capture == nullptr    ? cudaStreamCaptureStatusNone
                 : capture->is_spoiled ? cudaStreamCaptureStatusInvalidated
                                       : cudaStreamCaptureStatusActive;
    if (*status != cudaStreamCaptureStatusActive) return;
    if (id != nullptr) *id = capture->id;
    if (graph != nullptr) *graph = capture->graph;
    if (dependencies != nullptr) *dependencies = stream.captured.data();
    stream.captured_edges.resize(stream.captured.size());
    if (edges != nullptr) *edges = stream.captured_edges.data();
    if (count != nullptr) *count = stream.captured.size();
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status, nullptr, nullptr, nullptr, nullptr, nullptr);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t handle, cudaGraphNode_t* dependencies,
                                                const cudaGraphEdgeData*, size_t count,
                                                unsigned flags) {
  return with_stream(handle, [&](CUstream_st& stream) {
    require(flags <= cudaStreamSetCaptureDependencies);
    require(stream.capture != nullptr, cudaErrorIllegalState);
    // They may be the stream's own list.
    std::vector<Node*> given;
    for (Node* node : list_at(dependencies, count))
      given.push_back(&intact_capture(stream).graph->own(node));
    if (flags == cudaStreamSetCaptureDependencies) stream.captured.clear();
    depend_on(stream, given);
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return locked([&] {
    require(at(mode) <= cudaStreamCaptureModeRelaxed);
    std::swap(*mode, thread_state.capture_mode);
  });
}
