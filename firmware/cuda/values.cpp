// Streams that write words, and wait for them: the chip's WRITE and ACQUIRE packets.
#include "firmware/cuda/memory.h"
#include "firmware/cuda/session.h"
#include "rtl/spec/packets.h"

namespace heddle::cuda {
namespace {

using Operation = CUstreamBatchMemOpParams;

constexpr unsigned kMaxBatch = 256;
/// In the order of CUDA's flags.
constexpr heddle_acquire_test kTests[] = {HEDDLE_ACQUIRE_NOT_BEHIND, HEDDLE_ACQUIRE_EQUAL,
                                          HEDDLE_ACQUIRE_ANY_SET, HEDDLE_ACQUIRE_ANY_CLEAR};

bool waits(const Operation& each) {
  return each.operation == CU_STREAM_MEM_OP_WAIT_VALUE_32 ||
         each.operation == CU_STREAM_MEM_OP_WAIT_VALUE_64;
}

/// 0 for a barrier, which a channel needs none of: it starts a packet when the last has ended.
unsigned word_bytes(const Operation& each) {
  switch (each.operation) {
    case CU_STREAM_MEM_OP_WAIT_VALUE_32:
    case CU_STREAM_MEM_OP_WRITE_VALUE_32:
      return 4;
    case CU_STREAM_MEM_OP_WAIT_VALUE_64:
    case CU_STREAM_MEM_OP_WRITE_VALUE_64:
      return 8;
    case CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES:
      refuse("flushing remote writes");
    default:
      require(each.operation == CU_STREAM_MEM_OP_BARRIER);
      return 0;
  }
}

/// Checks the operation. A write is laid out as a wait is.
driver::Address word_of(const Session& session, const Operation& each) {
  const auto& wait = each.waitValue;
  if (waits(each) && (wait.flags & CU_STREAM_WAIT_VALUE_FLUSH) != 0)
    refuse("flushing remote writes");
  require(wait.flags < (waits(each) ? std::size(kTests) : 2) &&
          wait.address % word_bytes(each) == 0);
  const std::optional<Pointer> pointer = look_up(session.process, wait.address);
  require(pointer && pointer->offset + word_bytes(each) <= pointer->allocation.size_bytes);
  return pointer->allocation.address + pointer->offset;
}

CUresult submit_one(CUstream stream, CUstreamBatchMemOpType type, CUdeviceptr address,
                    cuuint64_t value, unsigned flags) {
  Operation operation{};
  operation.waitValue = {type, address, {.value64 = value}, flags, 0};
  return cuStreamBatchMemOp_v2(stream, 1, &operation, 0);
}

}  // namespace

void check_work(Session& session, const ValueOperations& operations) {
  require(operations.list.size() <= kMaxBatch);
  for (const Operation& each : operations.list) {
    if (word_bytes(each) != 0) word_of(session, each);
  }
}

void start_work(Session& session, driver::Queue queue, const ValueOperations& operations) {
  check_work(session, operations);
  driver::Device& device = session.device;
  for (const Operation& each : operations.list) {
    const unsigned bytes = word_bytes(each);
    const cuuint64_t& value = each.waitValue.value64;
    if (waits(each)) {
      const unsigned test =
          kTests[each.waitValue.flags] | (bytes == 4 ? HEDDLE_ACQUIRE_32_BITS : 0);
      device.await_value(queue, word_of(session, each), test, value);
      session.process.attend_to(device.fence(queue));
    } else if (bytes != 0) {
      device.write(queue, word_of(session, each), std::as_bytes(std::span(&value, 1)).first(bytes));
    }
  }
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

CUresult cuStreamBatchMemOp_v2(CUstream handle, unsigned count, Operation* list, unsigned flags) {
  return via(with_stream, handle, [&](CUstream_st& stream) {
    require(flags == 0);
    const std::span given = list_at(list, count);
    submit(stream, ValueOperations{{given.begin(), given.end()}});
  });
}

CUresult cuStreamWaitValue32_v2(CUstream stream, CUdeviceptr word, cuuint32_t value,
                                unsigned flags) {
  return submit_one(stream, CU_STREAM_MEM_OP_WAIT_VALUE_32, word, value, flags);
}

CUresult cuStreamWaitValue64_v2(CUstream stream, CUdeviceptr word, cuuint64_t value,
                                unsigned flags) {
  return submit_one(stream, CU_STREAM_MEM_OP_WAIT_VALUE_64, word, value, flags);
}

CUresult cuStreamWriteValue32_v2(CUstream stream, CUdeviceptr word, cuuint32_t value,
                                 unsigned flags) {
  return submit_one(stream, CU_STREAM_MEM_OP_WRITE_VALUE_32, word, value, flags);
}

CUresult cuStreamWriteValue64_v2(CUstream stream, CUdeviceptr word, cuuint64_t value,
                                 unsigned flags) {
  return submit_one(stream, CU_STREAM_MEM_OP_WRITE_VALUE_64, word, value, flags);
}
