// Instantiating, updating and launching graphs.
#include <algorithm>
#include <array>

#include "firmware/cuda/graphs/capture.h"
#include "firmware/cuda/graphs/nodes.h"

namespace heddle::cuda {
namespace {

using driver::Fence;
using driver::Queue;

/// A track is a queue for some of a graph's nodes. The first is that of the graph's stream.
constexpr unsigned kTracks = 4;

/// A node goes on in the track of a dependency that nothing has followed yet, or starts a branch.
std::unordered_map<const Node*, unsigned> assign_tracks(const std::vector<const Node*>& order) {
  std::unordered_map<const Node*, unsigned> tracks;
  std::array<const Node*, kTracks> last{};
  unsigned branches = 0;
  for (const Node* node : order) {
    const auto followed = std::ranges::find_first_of(last, node->dependencies);
    const unsigned track = followed != last.end() ? followed - last.begin() : branches++ % kTracks;
    last[tracks[node] = track] = node;
  }
  return tracks;
}

void require_no_cycle(const Graph& graph) {
  graph.in_order();
  for (const auto& [id, node] : graph.nodes) {
    for (const ChildGraph& child : children_of(node->work)) require_no_cycle(*child.graph);
  }
}

void set_first_values(driver::Device& device, Queue queue, const Graph& graph) {
  for (const std::shared_ptr<Condition>& condition : graph.conditions) {
    if (const std::optional<unsigned>& value = condition->first_value)
      device.write(queue, condition->word.address(), std::as_bytes(std::span(&*value, 1)));
  }
  for (const auto& [id, node] : graph.nodes) {
    for (const ChildGraph& child : children_of(node->work))
      set_first_values(device, queue, *child.graph);
  }
}

void instantiate(Process& process, cudaGraphExec_t* handle, cudaGraph_t source,
                 unsigned long long flags) {
  if ((flags & cudaGraphInstantiateFlagDeviceLaunch) != 0)
    refuse("launching a graph from the device");
  require(handle != nullptr && flags < 2 * cudaGraphInstantiateFlagUseNodePriority);
  require_no_cycle(Graph::of(source));
  Executable* executable = *handle = process.executables.add();
  executable->graph = source->clone();
  executable->flags = flags & ~cudaGraphInstantiateFlagUpload;
}

/// Nodes are paired by age.
cudaGraphExecUpdateResultInfo compare(const Graph& old, const Graph& given) {
  if (old.nodes.size() != given.nodes.size())
    return {cudaGraphExecUpdateErrorTopologyChanged, {}, {}};
  std::unordered_map<const Node*, Node*> partners;
  for (auto was = old.nodes.begin(); const auto& [id, node] : given.nodes) {
    partners[node.get()] = (was++)->second.get();
  }
  for (const auto& [id, owned] : given.nodes) {
    Node* node = owned.get();
    Node& was = *partners[node];
    if (was.dependencies.size() != node->dependencies.size()) {
      return {cudaGraphExecUpdateErrorTopologyChanged, node, nullptr};
    }
    for (std::size_t i = 0; i < was.dependencies.size(); ++i) {
      if (partners[node->dependencies[i]] == was.dependencies[i]) continue;
      return {cudaGraphExecUpdateErrorTopologyChanged, node, node->dependencies[i]};
    }
    if (was.type() != node->type()) return {cudaGraphExecUpdateErrorNodeTypeChanged, node, nullptr};
    const std::span old_children = children_of(was.work), children = children_of(node->work);
    if (old_children.size() != children.size())
      return {cudaGraphExecUpdateErrorTopologyChanged, node, nullptr};
    for (std::size_t i = 0; i < children.size(); ++i) {
      const auto inner = compare(*old_children[i].graph, *children[i].graph);
      if (inner.result != cudaGraphExecUpdateSuccess) return inner;
    }
  }
  return {cudaGraphExecUpdateSuccess, nullptr, nullptr};
}

void take_over_work(Graph& old, const Graph& given) {
  old.user_objects = given.user_objects;
  old.conditions = given.conditions;
  for (auto was = old.nodes.begin(); const auto& [id, node] : given.nodes) {
    Work& work = (was++)->second->work;
    // It keeps its own children, whose nodes the program names by their originals.
    Work before = std::exchange(work, node->work);
    for (auto own = children_of(before).begin(); ChildGraph & child : children_of(work)) {
      take_over_work(*own->graph, *child.graph);
      child = *own++;
    }
  }
}

/// A launch still under way needs the graph's memory and user objects.
void keep_for_last_launch(Process& process, const Executable& executable) {
  if (process.device.reached(executable.last_launch)) return;
  const Graph& graph = *executable.graph;
  process.device.keep_until(executable.last_launch, graph.clone());
  if (!graph.user_objects.empty()) process.attend_to(executable.last_launch);
}

/// A graph cannot allocate again what the program still has from its last launch.
void require_memory_is_free(const Process& process, const Executable& executable) {
  if ((executable.flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0) return;
  for (const auto& [id, node] : executable.graph->nodes) {
    const auto* allocation = std::get_if<Allocate>(&node->work);
    require(allocation == nullptr ||
            !process.blocks.contains(allocation->memory->buffer.address()));
  }
}

Node& node_in(cudaGraphExec_t executable, cudaGraphNode_t original) {
  return at(Executable::of(executable).graph->copy_of(Node::of(original)));
}

Node& switchable_node(cudaGraphExec_t executable, cudaGraphNode_t original) {
  Node& node = node_in(executable, original);
  require(node.type() <= CU_GRAPH_NODE_TYPE_MEMSET);
  return node;
}

}  // namespace

cudaError_t update_node(cudaGraphExec_t executable, cudaGraphNode_t original,
                        const MakeWork& make) {
  return with_session([&](Session& s) {
    Node& node = node_in(executable, original);
    Work work = checked_change(s, node, make);
    if (const auto* child = std::get_if<ChildGraph>(&work)) {
      Graph& old = *node.as<ChildGraph>().graph;
      require(compare(old, *child->graph).result == cudaGraphExecUpdateSuccess);
      keep_for_last_launch(s.process, *executable);
      take_over_work(old, *child->graph);
    } else {
      node.work = std::move(work);
    }
  });
}

void start_work(Session& session, Queue first, const ChildGraph& child) {
  driver::Device& device = session.device;
  const std::vector<const Node*> order = child.graph->in_order();
  const std::unordered_map<const Node*, unsigned> tracks = assign_tracks(order);
  const auto queue_of = [&](unsigned track) {
    return track == 0 ? first : session.branch_queue(track - 1);
  };
  unsigned last_track = 0;
  for (const auto& [node, track] : tracks) last_track = std::max(last_track, track);
  const Fence before = last_track != 0 ? device.fence(first) : Fence{};

  std::unordered_map<const Node*, Fence> ends;  // Of those that another track waits for.
  for (const Node* node : order) {
    const unsigned track = tracks.at(node);
    const Queue queue = queue_of(track);
    session.process.make_room(queue);
    if (node->dependencies.empty()) device.order_after(queue, before);
    for (const Node* earlier : node->dependencies) device.order_after(queue, ends[earlier]);
    if (node->enabled) start(session, queue, node->work);
    if (std::ranges::any_of(node->dependents,
                            [&](auto* later) { return tracks.at(later) != track; })) {
      ends[node] = device.fence(queue);
    }
  }
  for (unsigned track = 1; track <= last_track; ++track)
    device.order_after(first, device.fence(queue_of(track)));
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* handle, cudaGraph_t graph,
                                 unsigned long long flags) {
  return with_process([&](Process& process) {
    require((flags & cudaGraphInstantiateFlagUpload) == 0);
    instantiate(process, handle, graph, flags);
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* handle, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(handle, graph, flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* handle, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  return with_process([&](Process& process) {
    at(parameters).errNode_out = nullptr;
    parameters->result_out = cudaGraphInstantiateError;
    instantiate(process, handle, graph, parameters->flags);
    parameters->result_out = cudaGraphInstantiateSuccess;
  });
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t handle, unsigned long long* flags) {
  return with_process([&](Process&) { at(flags) = Executable::of(handle).flags; });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t handle) {
  return with_process([&](Process& process) {
    keep_for_last_launch(process, Executable::of(handle));
    process.executables.remove(handle);
  });
}

// A launch writes all of its packets anew, so there is nothing to upload.
cudaError_t cudaGraphUpload(cudaGraphExec_t handle, cudaStream_t stream) {
  return with_stream(stream, [&](CUstream_st&) { Executable::of(handle); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t handle, cudaStream_t stream_handle) {
  return with_stream(stream_handle, [&](CUstream_st& stream) {
    Session& session = stream.session;
    Executable& executable = Executable::of(handle);
    const heddle::driver::Queue queue = stream.enter();
    require_memory_is_free(session.process, executable);
    session.device.order_after(queue, executable.last_launch);
    set_first_values(session.device, queue, *executable.graph);
    start(session, queue, ChildGraph{executable.graph});
    executable.last_launch = session.device.fence(queue);
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t handle, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* info) {
  return with_process([&](Process& process) {
    at(info) = {cudaGraphExecUpdateError, nullptr, nullptr};
    Executable& executable = Executable::of(handle);
    *info = compare(*executable.graph, Graph::of(graph));
    require(info->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
    keep_for_last_launch(process, executable);
    take_over_work(*executable.graph, *graph);
  });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t handle, cudaGraphNode_t node,
                                    unsigned enabled) {
  return with_process([&](Process&) { switchable_node(handle, node).enabled = enabled != 0; });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t handle, cudaGraphNode_t node,
                                    unsigned* enabled) {
  return with_process([&](Process&) { at(enabled) = switchable_node(handle, node).enabled; });
}
