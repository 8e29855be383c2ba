// Reading the work of a node back as the parameters that would make it.
#include "firmware/cuda/graphs/nodes.h"
#include "firmware/cuda/launch.h"
#include "firmware/cuda/program.h"
#include "firmware/cuda/session.h"

using namespace heddle::cuda;

namespace {

void describe(const Place& place, size_t unit, size_t row_bytes, cudaArray_t& array,
              cudaPos& corner, cudaPitchedPtr& pitched) {
  const heddle::driver::Region& linear = place.linear;
  array = const_cast<cudaArray_t>(place.array);
  corner = {place.corner.x / unit, place.corner.y, place.corner.z};
  if (array != nullptr) return;
  pitched = {pointer_to(linear.address), linear.row_pitch, row_bytes,
             linear.row_pitch != 0 ? linear.slice_pitch / linear.row_pitch : 0};
}

}  // namespace

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* p) {
  return with_session([&](Session& s) {
    Launch& launch = Node::of(node).as<Launch>();
    node->arguments.clear();
    for (const auto& parameter : function_of(s, launch.function).kernel.signature().parameters) {
      node->arguments.push_back(&launch.parameters[parameter.offset]);
    }
    at(p) = {const_cast<void*>(launch.function),
             launch.grid,
             launch.block,
             static_cast<unsigned>(launch.shared_bytes),
             node->arguments.data(),
             nullptr};
  });
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* p) {
  return with_work<Copy>(node, [&](const Copy& copy) {
    const cudaArray* array = copy.from.array != nullptr ? copy.from.array : copy.to.array;
    const size_t unit = array != nullptr ? cudaArray::of(array).image.texel_bytes() : 1;
    at(p) = {};
    describe(copy.from, unit, copy.extent.row_bytes, p->srcArray, p->srcPos, p->srcPtr);
    describe(copy.to, unit, copy.extent.row_bytes, p->dstArray, p->dstPos, p->dstPtr);
    p->extent = {copy.extent.row_bytes / unit, copy.extent.rows, copy.extent.slices};
    p->kind = copy.kind;
  });
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* p) {
  return with_work<Fill>(node, [&](const Fill& fill) {
    at(p) = {pointer_to(fill.to.address),
             fill.to.row_pitch,
             fill.pattern,
             fill.pattern_bytes,
             fill.extent.row_bytes / fill.pattern_bytes,
             fill.extent.rows};
  });
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* p) {
  return with_work<HostCall>(node, [&](const HostCall& call) {
    at(p) = {call.function, call.data};
  });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* graph) {
  return with_work<ChildGraph>(node,
                               [&](const ChildGraph& child) { at(graph) = child.graph.get(); });
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return with_work<RecordEvent>(node, [&](const RecordEvent& record) { at(event) = record.event; });
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return with_work<AwaitEvent>(node, [&](const AwaitEvent& wait) { at(event) = wait.event; });
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* p) {
  return with_work<Allocate>(node, [&](const Allocate& allocation) {
    at(p) = {};
    p->poolProps.allocType = cudaMemAllocationTypePinned;
    p->poolProps.location.type = cudaMemLocationTypeDevice;
    p->bytesize = allocation.memory->buffer.size_bytes();
    p->dptr = pointer_to(allocation.memory->buffer.address());
  });
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer) {
  return with_work<Free>(node, [&](const Free& free) {
    at(static_cast<void**>(pointer)) = pointer_to(free.memory->buffer.address());
  });
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            cudaKernelNodeAttrValue* value) {
  return with_work<Launch>(node, [&](const Launch& launch) {
    at(value) = {};
    if (id == cudaLaunchAttributeCooperative) value->cooperative = launch.cooperative;
    if (id == cudaLaunchAttributePriority) value->priority = launch.priority;
  });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            const cudaKernelNodeAttrValue* value) {
  return with_work<Launch>(node, [&](Launch& launch) { apply_attribute(launch, id, at(value)); });
}

cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t to, cudaGraphNode_t from) {
  return with_work<Launch>(to, [&](Launch& launch) {
    const Launch& source = Node::of(from).as<Launch>();
    launch.cooperative = source.cooperative;
    launch.priority = source.priority;
  });
}
