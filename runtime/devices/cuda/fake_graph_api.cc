#include "runtime/devices/cuda/fake_graph_api.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "runtime/devices/cuda/condition_kernels.h"

namespace stepscope {

FakeGraphApi& FakeGraphApi::Get() {
  static FakeGraphApi api;
  return api;
}

cudaError_t FakeGraphApi::Queue(std::string name, cudaGraphNodeType type) {
  if (is_invalidated) return cudaErrorStreamCaptureInvalidated;
  frontier = {&capturing->nodes.emplace_back(std::move(name), type, frontier)};
  return cudaSuccess;
}

std::string Printed(const CUgraph_st& graph) {
  return absl::StrJoin(graph.nodes, " ", [](std::string* text, auto& node) {
    std::multiset<std::string> earlier;
    for (cudaGraphNode_t each : node.after) earlier.insert(each->name);
    absl::StrAppend(text, node.name, earlier.empty() ? "" : "<",
                    absl::StrJoin(earlier, ","));
    for (cudaGraph_t body : node.bodies)
      absl::StrAppend(text, "{", Printed(*body), "}");
  });
}

cudaError_t LaunchChooseBranch(cudaGraphConditionalHandle handle,
                               const void* /*index*/, unsigned last,
                               cudaStream_t /*stream*/) {
  return FakeGraphApi::Get().Queue(absl::StrCat("choose", handle, "/", last));
}

cudaError_t LaunchContinueLoop(cudaGraphConditionalHandle handle,
                               const void* /*goes_on*/,
                               cudaStream_t /*stream*/) {
  return FakeGraphApi::Get().Queue(absl::StrCat("continue", handle));
}

}  // namespace stepscope

namespace {

stepscope::FakeGraphApi& Api() { return stepscope::FakeGraphApi::Get(); }

void DestroyWithBodies(CUgraph_st& graph) {
  EXPECT_FALSE(std::exchange(graph.is_destroyed, true)) << "a double free";
  for (const CUgraphNode_st& node : graph.nodes) {
    for (cudaGraph_t body : node.bodies) DestroyWithBodies(*body);
  }
}

}  // namespace

#define RETURN_IF_PLANTED()                             \
  if (absl::StartsWith(__func__, Api().failing_call) && \
      !Api().failing_call.empty())                      \
  return cudaErrorNotSupported

// NOLINTBEGIN(readability-*): the names are CUDA's.
cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorString(cudaError_t) { return "a fake error"; }
cudaError_t cudaSetDevice(int) { return cudaSuccess; }
cudaError_t cudaGraphLaunch(cudaGraphExec_t, cudaStream_t) {
  return cudaSuccess;
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t) { return cudaSuccess; }

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t, cudaGraph_t graph,
                                          const cudaGraphNode_t* after,
                                          const cudaGraphEdgeData*,
                                          size_t count, cudaStreamCaptureMode) {
  RETURN_IF_PLANTED();
  if (Api().capturing != nullptr) return cudaErrorIllegalState;
  Api().capturing = graph;
  Api().frontier.assign(after, after + count);
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t, cudaStreamCaptureMode) {
  if (Api().capturing != nullptr) return cudaErrorIllegalState;
  Api().capturing = &Api().graphs.emplace_back();
  Api().frontier.clear();
  return cudaSuccess;
}

// The driver destroys the graph of an invalid capture, even if it is a body.
cudaError_t cudaStreamEndCapture(cudaStream_t, cudaGraph_t* graph) {
  *graph = std::exchange(Api().capturing, nullptr);
  if (!std::exchange(Api().is_invalidated, false)) return cudaSuccess;
  DestroyWithBodies(*std::exchange(*graph, nullptr));
  return cudaErrorStreamCaptureInvalidated;
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t,
                                                cudaGraphNode_t* after,
                                                const cudaGraphEdgeData*,
                                                size_t count, unsigned flags) {
  RETURN_IF_PLANTED();
  if (flags != cudaStreamSetCaptureDependencies) ADD_FAILURE() << "not faked";
  Api().frontier.assign(after, after + count);
  return cudaSuccess;
}

// Any edge may have data, so a query without room for it is refused.
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t,
                                     cudaStreamCaptureStatus* status,
                                     // NOLINTNEXTLINE(google-runtime-int)
                                     unsigned long long*, cudaGraph_t* graph,
                                     const cudaGraphNode_t** after,
                                     const cudaGraphEdgeData** edges,
                                     size_t* count) {
  RETURN_IF_PLANTED();
  if (edges == nullptr) return cudaErrorLossyQuery;
  *status = Api().is_invalidated ? cudaStreamCaptureStatusInvalidated
                                 : cudaStreamCaptureStatusActive;
  if (graph != nullptr) *graph = Api().capturing;
  *after = Api().frontier.data();
  *count = Api().frontier.size();
  return cudaSuccess;
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node,
                                         cudaGraphNode_t* after,
                                         cudaGraphEdgeData* edges,
                                         size_t* count) {
  if (after != nullptr && edges == nullptr) return cudaErrorLossyQuery;
  if (after != nullptr) std::copy_n(node->after.begin(), *count, after);
  *count = node->after.size();
  return cudaSuccess;
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node,
                                 cudaGraphNodeType* type) {
  *type = node->type;
  return cudaSuccess;
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle,
                                             cudaGraph_t graph, unsigned,
                                             unsigned) {
  RETURN_IF_PLANTED();
  *handle = Api().handles.size();
  Api().handles.push_back(graph);
  return cudaSuccess;
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t* added, cudaGraph_t graph,
                             const cudaGraphNode_t* after,
                             const cudaGraphEdgeData*, size_t count,
                             cudaGraphNodeParams* parameters) {
  RETURN_IF_PLANTED();
  cudaConditionalNodeParams& conditional = parameters->conditional;
  EXPECT_EQ(Api().handles.at(conditional.handle), graph);
  *added = &graph->nodes.emplace_back(
      absl::StrCat(conditional.type == cudaGraphCondTypeWhile    ? "while"
                   : conditional.type == cudaGraphCondTypeSwitch ? "switch"
                                                                 : "if",
                   conditional.handle),
      parameters->type, std::vector(after, after + count));
  for (unsigned i = 0; i < conditional.size; ++i)
    (*added)->bodies.push_back(&Api().graphs.emplace_back());
  conditional.phGraph_out = (*added)->bodies.data();
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t*, cudaGraph_t graph,
                                          // NOLINTNEXTLINE(google-runtime-int)
                                          unsigned long long) {
  RETURN_IF_PLANTED();
  EXPECT_FALSE(graph->is_destroyed);
  Api().instantiated = graph;
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  DestroyWithBodies(*graph);
  return cudaSuccess;
}
// NOLINTEND(readability-*)
