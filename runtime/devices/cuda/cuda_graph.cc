#include "runtime/devices/cuda/cuda_graph.h"

#include "absl/log/absl_log.h"
#include "absl/memory/memory.h"
#include "runtime/devices/cuda/cuda_status.h"
#include "runtime/devices/cuda/cupti_tracer.h"

namespace stepscope {

absl::StatusOr<std::unique_ptr<CudaGraph>> CudaGraph::Capture(
    absl::Span<const GraphNode> nodes, int ordinal, cudaStream_t stream,
    WorkQueuer queue) {
  auto graph = absl::WrapUnique(new CudaGraph(ordinal));
  absl::Status failure = graph->Build(nodes, Form::kBranches, stream, queue);
  if (failure.ok()) return graph;
  graph = absl::WrapUnique(new CudaGraph(ordinal));
  if (!graph->Build(nodes, Form::kChain, stream, queue).ok()) return failure;
  graph->activities_ = WithContext(
      failure, "the CUDA graph is a chain, since it could not have branches");
  ABSL_LOG(WARNING) << graph->activities_.status().message();
  return graph;
}

CudaGraph::~CudaGraph() { ChooseGpuForDestructor(ordinal_); }

absl::StatusOr<std::vector<std::vector<uint64_t>>> CudaGraph::ActivityIds()
    const {
  RETURN_IF_ERROR(activities_.status());
  RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal_);
  std::vector<std::vector<uint64_t>> all;
  for (const CudaNodes& nodes : *activities_) {
    std::vector<uint64_t>& ids = all.emplace_back();
    for (cudaGraphNode_t node : nodes) {
      ASSIGN_OR_RETURN(ids.emplace_back(), CuptiIdOf(node));
    }
  }
  return all;
}

absl::Status CudaGraph::Replay(cudaStream_t stream) const {
  RETURN_IF_CUDA_FAILS(cudaGraphLaunch, executable_, stream);
  return absl::OkStatus();
}

absl::Status CudaGraph::Build(absl::Span<const GraphNode> nodes, Form form,
                              cudaStream_t stream, WorkQueuer queue) {
  if (form == Form::kChain) {
    RETURN_IF_ERROR(CaptureChain(nodes, stream, queue, graph_));
  } else {
    ASSIGN_OR_RETURN(const std::vector<CudaNodes> ends,
                     CaptureBranches(nodes, stream, queue, graph_));
    activities_ = ActivitiesOf(ends);
  }
  RETURN_IF_CUDA_FAILS(cudaGraphInstantiateWithFlags, executable_.out(), graph_,
                       0);
  return absl::OkStatus();
}

}  // namespace stepscope
