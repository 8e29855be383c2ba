// Streams, events and callbacks.
#include "firmware/cuda/session.h"

using namespace heddle::cuda;

cudaError_t cudaDeviceSynchronize() {
  return with_session([](Session& s) { s.wait_idle(); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return with_session([&](Session& s) {
    require(stream != nullptr && flags <= cudaStreamNonBlocking);
    *stream = s.create_stream(flags);
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

// These chips have one priority, to which any other is clamped.
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) {
  return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = 0;
  return cudaSuccess;
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return with_session([&](Session& s) {
    s.stream(stream);
    at(priority) = 0;
  });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return with_session([&](Session& s) {
    s.stream(stream);
    at(device) = 0;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return with_session([&](Session& s) {
    s.stream(stream);
    at(status) = cudaStreamCaptureStatusNone;
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return with_session([&](Session& s) { at(flags) = s.stream(stream).flags; });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return with_session([&](Session& s) { at(id) = s.stream(stream).id; });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return with_session([&](Session& s) {
    require(&s.stream(stream) == stream, cudaErrorInvalidResourceHandle);
    stream->destroyed = true;
    stream->last_work = s.device.fence(stream->queue);
    s.device.destroy_queue(stream->queue);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return with_session([&](Session& s) {
    for (const auto fence : s.pending(stream)) s.wait(fence);
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return with_session([&](Session& s) { s.query(s.pending(stream)); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return with_session([&](Session& s) {
    require(flags == cudaEventWaitDefault);
    s.device.order_after(s.enter(stream), s.events[event].record.fence);
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return with_session([&](Session& s) {
    require(function != nullptr);
    s.call_back(stream, [=](cudaError_t status) {
      if (status == cudaSuccess) function(data);
    });
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  return with_session([&](Session& s) {
    require(callback != nullptr && flags == 0);
    s.call_back(stream, [=](cudaError_t status) { callback(stream, status, data); });
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return with_session([&](Session& s) {
    if ((flags & cudaEventInterprocess) != 0) refuse("an event shared between processes");
    require(event != nullptr && flags <= (cudaEventBlockingSync | cudaEventDisableTiming));
    *event = s.events.add({flags, {}});
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return with_session([&](Session& s) { s.events.remove(event); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return with_session([&](Session& s) {
    require(flags == cudaEventRecordDefault);
    CUevent_st& own = s.events[event];
    const heddle::driver::Queue queue = s.enter(stream);
    if ((own.flags & cudaEventDisableTiming) != 0) {
      own.record.fence = s.device.fence(queue);
    } else {
      own.record = s.device.timestamp(queue);
    }
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return with_session([&](Session& s) { s.wait(s.events[event].record.fence); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return with_session([&](Session& s) { s.query({s.events[event].record.fence}); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return with_session([&](Session& s) {
    const heddle::driver::Timestamp &from = s.events[start].record, &to = s.events[end].record;
    require(from.time_ns && to.time_ns, cudaErrorInvalidResourceHandle);
    s.query({from.fence, to.fence});
    at(milliseconds) = static_cast<std::int64_t>(*to.time_ns - *from.time_ns) / 1e6;
  });
}
