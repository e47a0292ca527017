// Turns a list of GraphNodes into a CUDA graph. Their work is captured from one
// stream, whose dependencies are set anew before each node.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_GRAPH_CAPTURE_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_GRAPH_CAPTURE_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/devices/accelerator.h"
#include "runtime/devices/cuda/cuda_routine.h"

// CUDA 13 gave the plain names to the calls that take the data of edges.
#if CUDART_VERSION < 13000
#define cudaGraphAddNode cudaGraphAddNode_v2
#define cudaGraphNodeGetDependencies cudaGraphNodeGetDependencies_v2
#define cudaStreamGetCaptureInfo cudaStreamGetCaptureInfo_v3
#define cudaStreamUpdateCaptureDependencies \
  cudaStreamUpdateCaptureDependencies_v2
#endif

namespace stepscope {

using OwnedGraph = Owned<cudaGraph_t, cudaGraphDestroy>;
using CudaNodes = std::vector<cudaGraphNode_t>;
using WorkQueuer = absl::FunctionRef<absl::Status(const Work&, cudaStream_t)>;

// The current device is the stream's, and no other thread uses the stream. It
// is no longer capturing when these return, even after a failure.

// Returns, for each outermost GraphNode, the CUDA nodes after which it is done.
absl::StatusOr<std::vector<CudaNodes>> CaptureBranches(
    absl::Span<const GraphNode> nodes, cudaStream_t stream, WorkQueuer queue,
    OwnedGraph& graph);

// The nodes run in the list's order, and none may be an If or a While. This
// asks less of the driver and the libraries.
absl::Status CaptureChain(absl::Span<const GraphNode> nodes,
                          cudaStream_t stream, WorkQueuer queue,
                          OwnedGraph& graph);

// Returns the kernels, copies and fills that each GraphNode became. `ends` is
// from CaptureBranches. It fails if the graph has a conditional or child graph.
absl::StatusOr<std::vector<CudaNodes>> ActivitiesOf(
    absl::Span<const CudaNodes> ends);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_GRAPH_CAPTURE_H_
