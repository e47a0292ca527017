#include "runtime/devices/cuda/graph_capture.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "runtime/devices/cuda/condition_kernels.h"
#include "runtime/devices/cuda/cuda_status.h"
#include "runtime/devices/graph_nodes.h"
#include "runtime/devices/work/work.h"

namespace stepscope {
namespace {

using Kind = GraphNode::Kind;

// Other threads go on with their steps meanwhile.
constexpr cudaStreamCaptureMode kMode = cudaStreamCaptureModeThreadLocal;

bool HasHiddenState(const GraphNode& node) {
  if (node.kind == Kind::kWork) {
    const auto* run = std::get_if<RoutineRun>(&node.work->what);
    return run != nullptr &&
           static_cast<const CudaRoutine&>(*run->routine).has_hidden_state();
  }
  return std::ranges::any_of(node.bodies, [](const auto& body) {
    return std::ranges::any_of(body, HasHiddenState);
  });
}

absl::Status CheckNodes(absl::Span<const GraphNode> nodes) {
  for (int index = 0; index < nodes.size(); ++index) {
    RETURN_IF_ERROR(CheckGraphNode(nodes[index], index));
    for (const std::vector<GraphNode>& body : nodes[index].bodies)
      RETURN_IF_ERROR(CheckNodes(body));
  }
  return absl::OkStatus();
}

// Ending a capture is the only way back to an ordinary stream, so it is done
// whatever happens.
absl::Status CaptureNewGraph(cudaStream_t stream, OwnedGraph& graph,
                             absl::FunctionRef<absl::Status()> add_nodes) {
  RETURN_IF_CUDA_FAILS(cudaStreamBeginCapture, stream, kMode);
  absl::Status status = add_nodes();
  status.Update(FromCuda(cudaStreamEndCapture(stream, graph.out()),
                         "cudaStreamEndCapture"));
  return status;
}

class BranchCapture {
 public:
  BranchCapture(cudaStream_t stream, WorkQueuer queue)
      : stream_(stream), queue_(queue) {}

  // Adds the nodes to the graph that the stream is capturing, but leaves their
  // bodies for FillBodies. `ends` gets an element for each node.
  absl::Status AddNodes(absl::Span<const GraphNode> nodes,
                        std::vector<CudaNodes>& ends) {
    std::optional<int> last_with_hidden_state;
    for (const GraphNode& node : nodes) {
      std::vector<int> after = node.after;
      if (HasHiddenState(node)) {
        if (last_with_hidden_state) after.push_back(*last_with_hidden_state);
        last_with_hidden_state = static_cast<int>(ends.size());
      }
      RETURN_IF_ERROR(ContinueAfter(ends, after));
      if (node.kind == Kind::kWork) {
        RETURN_IF_ERROR(queue_(*node.work, stream_));
        ASSIGN_OR_RETURN(ends.emplace_back(), Frontier());
      } else {
        ASSIGN_OR_RETURN(ends.emplace_back(), AddConditional(node));
      }
    }
    return absl::OkStatus();
  }

  // The stream is not capturing. A body is filled only after the capture of its
  // parent has ended, because the driver crashes in ending that capture if the
  // body's has failed.
  absl::Status FillBodies(OwnedGraph& outermost) {
    for (; !bodies_.empty(); bodies_.pop_front()) {
      const Body body = bodies_.front();
      RETURN_IF_CUDA_FAILS(cudaStreamBeginCaptureToGraph, stream_, body.graph,
                           nullptr, nullptr, 0, kMode);
      absl::Status status = Fill(body);
      cudaGraph_t same = nullptr;
      const cudaError_t ended = cudaStreamEndCapture(stream_, &same);
      // The driver has then freed a body that its node still owns, so
      // destroying the graph would free it twice.
      if (ended != cudaSuccess) outermost.Abandon();
      status.Update(FromCuda(ended, "cudaStreamEndCapture"));
      RETURN_IF_ERROR(status);
    }
    return absl::OkStatus();
  }

 private:
  struct Body {
    const GraphNode* owner;
    absl::Span<const GraphNode> nodes;
    cudaGraphConditionalHandle handle;
    cudaGraph_t graph;
  };

  // The next work waits for the ends of these nodes, and for nothing else.
  absl::Status ContinueAfter(absl::Span<const CudaNodes> ends,
                             absl::Span<const int> after) const {
    CudaNodes awaited;
    absl::flat_hash_set<cudaGraphNode_t> seen;
    for (const int earlier : after) {
      for (cudaGraphNode_t end : ends[earlier]) {
        if (seen.insert(end).second) awaited.push_back(end);
      }
    }
    RETURN_IF_CUDA_FAILS(cudaStreamUpdateCaptureDependencies, stream_,
                         awaited.data(), nullptr, awaited.size(),
                         cudaStreamSetCaptureDependencies);
    return absl::OkStatus();
  }

  // Returns what the next work would wait for.
  absl::StatusOr<CudaNodes> Frontier(cudaGraph_t* graph = nullptr) const {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    const cudaGraphNode_t* nodes = nullptr;
    // Without this the call fails if a library's edge has data. Dropping the
    // data makes an edge wait for all of its node, which is always safe.
    const cudaGraphEdgeData* edges = nullptr;
    size_t count = 0;
    RETURN_IF_CUDA_FAILS(cudaStreamGetCaptureInfo, stream_, &status, nullptr,
                         graph, &nodes, &edges, &count);
    if (status != cudaStreamCaptureStatusActive)
      return absl::InternalError("a call cannot be captured in a CUDA graph");
    return CudaNodes(nodes, nodes + count);
  }

  absl::Status SetCondition(const GraphNode& node,
                            cudaGraphConditionalHandle handle) const {
    return FromCuda(node.kind == Kind::kWhile
                        ? LaunchContinueLoop(handle, node.condition, stream_)
                        : LaunchChooseBranch(handle, node.condition,
                                             node.bodies.size() - 1, stream_),
                    "setting a graph's condition");
  }

  absl::StatusOr<CudaNodes> AddConditional(const GraphNode& node) {
    cudaGraph_t graph = nullptr;
    RETURN_IF_ERROR(Frontier(&graph).status());
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
    cudaConditionalNodeParams& conditional = parameters.conditional;
    // With the default of 0, a loop whose condition is never set cannot hang.
    RETURN_IF_CUDA_FAILS(cudaGraphConditionalHandleCreate, &conditional.handle,
                         graph, 0, cudaGraphCondAssignDefault);
    conditional.type = node.kind == Kind::kWhile ? cudaGraphCondTypeWhile
                                                 : cudaGraphCondTypeSwitch;
    conditional.size = node.bodies.size();
    RETURN_IF_ERROR(SetCondition(node, conditional.handle));
    ASSIGN_OR_RETURN(const CudaNodes setter, Frontier());
    cudaGraphNode_t added = nullptr;
    RETURN_IF_CUDA_FAILS(cudaGraphAddNode, &added, graph, setter.data(),
                         nullptr, setter.size(), &parameters);
    RETURN_IF_CUDA_FAILS(cudaStreamUpdateCaptureDependencies, stream_, &added,
                         nullptr, 1, cudaStreamSetCaptureDependencies);
    for (size_t i = 0; i < node.bodies.size(); ++i) {
      bodies_.push_back({&node, node.bodies[i], conditional.handle,
                         conditional.phGraph_out[i]});
    }
    return CudaNodes{added};
  }

  absl::Status Fill(const Body& body) {
    std::vector<CudaNodes> ends;
    RETURN_IF_ERROR(AddNodes(body.nodes, ends));
    if (body.owner->kind != Kind::kWhile) return absl::OkStatus();
    // Any node of the body may be the one that writes the condition.
    RETURN_IF_ERROR(ContinueAfter(ends, LeavesOf(body.nodes)));
    return SetCondition(*body.owner, body.handle);
  }

  static std::vector<int> LeavesOf(absl::Span<const GraphNode> nodes) {
    absl::flat_hash_set<int> awaited;
    for (const GraphNode& node : nodes)
      awaited.insert(node.after.begin(), node.after.end());
    std::vector<int> leaves;
    for (int index = 0; index < nodes.size(); ++index) {
      if (!awaited.contains(index)) leaves.push_back(index);
    }
    return leaves;
  }

  cudaStream_t stream_;
  const WorkQueuer queue_;
  // The bodies that are still empty.
  std::deque<Body> bodies_;
};

absl::StatusOr<CudaNodes> DependenciesOf(cudaGraphNode_t node) {
  size_t count = 0;
  RETURN_IF_CUDA_FAILS(cudaGraphNodeGetDependencies, node, nullptr, nullptr,
                       &count);
  CudaNodes dependencies(count);
  std::vector<cudaGraphEdgeData> edges(count);
  if (count > 0)
    RETURN_IF_CUDA_FAILS(cudaGraphNodeGetDependencies, node,
                         dependencies.data(), edges.data(), &count);
  return dependencies;
}

}  // namespace

absl::StatusOr<std::vector<CudaNodes>> CaptureBranches(
    absl::Span<const GraphNode> nodes, cudaStream_t stream, WorkQueuer queue,
    OwnedGraph& graph) {
  RETURN_IF_ERROR(CheckNodes(nodes));
  BranchCapture capture(stream, queue);
  std::vector<CudaNodes> ends;
  RETURN_IF_ERROR(CaptureNewGraph(
      stream, graph, [&] { return capture.AddNodes(nodes, ends); }));
  RETURN_IF_ERROR(capture.FillBodies(graph));
  return ends;
}

absl::Status CaptureChain(absl::Span<const GraphNode> nodes,
                          cudaStream_t stream, WorkQueuer queue,
                          OwnedGraph& graph) {
  RETURN_IF_ERROR(CheckNodes(nodes));
  if (std::ranges::count(nodes, Kind::kWork, &GraphNode::kind) != nodes.size())
    return Unimplemented("a chain cannot have conditional nodes");
  return CaptureNewGraph(stream, graph, [&] {
    for (const GraphNode& node : nodes)
      RETURN_IF_ERROR(queue(*node.work, stream));
    return absl::OkStatus();
  });
}

// A GraphNode became all that its ends wait for, less what earlier ones became.
absl::StatusOr<std::vector<CudaNodes>> ActivitiesOf(
    absl::Span<const CudaNodes> ends) {
  std::vector<CudaNodes> activities;
  absl::flat_hash_set<cudaGraphNode_t> seen;
  for (CudaNodes pending : ends) {
    CudaNodes& own = activities.emplace_back();
    while (!pending.empty()) {
      cudaGraphNode_t node = pending.back();
      pending.pop_back();
      if (!seen.insert(node).second) continue;
      cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
      RETURN_IF_CUDA_FAILS(cudaGraphNodeGetType, node, &type);
      if (type == cudaGraphNodeTypeConditional ||
          type == cudaGraphNodeTypeGraph)
        return Unimplemented("the CUDA graph has other graphs inside it");
      if (type == cudaGraphNodeTypeKernel || type == cudaGraphNodeTypeMemcpy ||
          type == cudaGraphNodeTypeMemset)
        own.push_back(node);
      ASSIGN_OR_RETURN(const CudaNodes earlier, DependenciesOf(node));
      pending.insert(pending.end(), earlier.begin(), earlier.end());
    }
  }
  return activities;
}

}  // namespace stepscope
