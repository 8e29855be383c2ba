// The driver API's nodes, where their parameters differ from the runtime's.
#include <cstring>

#include "firmware/cuda/copy.h"
#include "firmware/cuda/graphs/nodes.h"
#include "firmware/cuda/program.h"

using namespace heddle::cuda;

namespace {

template <class Parameters>
Work launch_of(Session& s, const Parameters& p) {
  return work_of(s, {p.func != nullptr ? static_cast<void*>(p.func) : p.kern,
                     {p.gridDimX, p.gridDimY, p.gridDimZ},
                     {p.blockDimX, p.blockDimY, p.blockDimZ},
                     p.sharedMemBytes,
                     p.kernelParams,
                     p.extra});
}

template <class Parameters>
Work values_of(const Parameters& p) {
  require(p.flags == 0);
  const std::span list = list_at(p.paramArray, p.count);
  return ValueOperations{{list.begin(), list.end()}};
}

MakeWork from(const CUDA_KERNEL_NODE_PARAMS* p) {
  return [p](Session& s) { return launch_of(s, at(p)); };
}

MakeWork from(const CUDA_MEMCPY3D* p) {
  return [p](Session&) { return copy_of(at(p)); };
}

MakeWork from(const CUDA_BATCH_MEM_OP_NODE_PARAMS* p) {
  return [p](Session&) { return values_of(at(p)); };
}

MakeWork from(CUgraphNodeParams* p) {
  return [p](Session& s) -> Work {
    if (at(p).type == CU_GRAPH_NODE_TYPE_KERNEL) return launch_of(s, p->kernel);
    if (p->type == CU_GRAPH_NODE_TYPE_MEMCPY) return copy_of(p->memcpy.copyParams);
    if (p->type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP) return values_of(p->memOp);
    return work_of(s, *converted<cudaGraphNodeParams*>(p));
  };
}

CUmemorytype type_of(const Place& place) {
  return place.array != nullptr ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_UNIFIED;
}

size_t rows_of(const Place& place) {
  return place.linear.row_pitch != 0 ? place.linear.slice_pitch / place.linear.row_pitch : 0;
}

CUarray array_of(const Place& place) {
  return static_cast<CUarray>(pointer_to(address_of(place.array)));
}

}  // namespace

CUresult cuGraphAddKernelNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                 size_t count, const CUDA_KERNEL_NODE_PARAMS* p) {
  return via(add_node, node, graph, after, count, from(p));
}

CUresult cuGraphKernelNodeSetParams_v2(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* p) {
  return via(change_node, node, from(p));
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS* p) {
  return via(update_node, executable, node, from(p));
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                              size_t count, const CUDA_MEMCPY3D* p, CUcontext) {
  return via(add_node, node, graph, after, count, from(p));
}

CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* p) {
  return via(change_node, node, from(p));
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMCPY3D* p, CUcontext) {
  return via(update_node, executable, node, from(p));
}

CUresult cuGraphAddBatchMemOpNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                  size_t count, const CUDA_BATCH_MEM_OP_NODE_PARAMS* p) {
  return via(add_node, node, graph, after, count, from(p));
}

CUresult cuGraphBatchMemOpNodeSetParams(CUgraphNode node, const CUDA_BATCH_MEM_OP_NODE_PARAMS* p) {
  return via(change_node, node, from(p));
}

CUresult cuGraphExecBatchMemOpNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                            const CUDA_BATCH_MEM_OP_NODE_PARAMS* p) {
  return via(update_node, executable, node, from(p));
}

CUresult cuGraphAddNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                           const CUgraphEdgeData*, size_t count, CUgraphNodeParams* p) {
  return via(add_node, node, graph, after, count, from(p));
}

CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams* p) {
  return via(change_node, node, from(p));
}

CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraphNodeParams* p) {
  return via(update_node, executable, node, from(p));
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                              size_t count, const CUDA_MEMSET_NODE_PARAMS* p, CUcontext) {
  return via(cudaGraphAddMemsetNode, node, graph, after, count, p);
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMSET_NODE_PARAMS* p, CUcontext) {
  return via(cudaGraphExecMemsetNodeSetParams, executable, node, p);
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v1* p) {
  const CUresult result = via(cudaGraphKernelNodeGetParams, node, p);
  return result == CUDA_SUCCESS ? via(cudaGetFuncBySymbol, &p->func, p->func) : result;
}

CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* p) {
  CUDA_KERNEL_NODE_PARAMS_v1 start{};
  const CUresult result = cuGraphKernelNodeGetParams(node, p != nullptr ? &start : nullptr);
  if (result != CUDA_SUCCESS) return result;
  *p = {};
  std::memcpy(p, &start, sizeof start);
  return cuCtxGetCurrent(&p->ctx);
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* p) {
  return via(with_work<Copy>, node, [&](const Copy& copy) {
    const auto& [to, source, extent, kind] = copy;
    at(p) = {source.corner.x,
             source.corner.y,
             source.corner.z,
             0,
             type_of(source),
             pointer_to(source.linear.address),
             source.linear.address,
             array_of(source),
             nullptr,
             source.linear.row_pitch,
             rows_of(source),
             to.corner.x,
             to.corner.y,
             to.corner.z,
             0,
             type_of(to),
             pointer_to(to.linear.address),
             to.linear.address,
             array_of(to),
             nullptr,
             to.linear.row_pitch,
             rows_of(to),
             extent.row_bytes,
             extent.rows,
             extent.slices};
  });
}

CUresult cuGraphBatchMemOpNodeGetParams(CUgraphNode node, CUDA_BATCH_MEM_OP_NODE_PARAMS* p) {
  return via(with_work<ValueOperations>, node, [&](ValueOperations& operations) {
    at(p) = {nullptr, static_cast<unsigned>(operations.list.size()), operations.list.data(), 0};
  });
}
