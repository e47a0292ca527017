// A CUDA graph that is ready to be replayed.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_GRAPH_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_GRAPH_H_

#include <memory>
#include <vector>

#include "runtime/devices/cuda/graph_capture.h"

namespace stepscope {

class CudaGraph final : public CapturedWork {
 public:
  // The current device is `ordinal`, and no other thread uses the stream. If a
  // graph with branches cannot be made, the nodes become a chain, which has no
  // ActivityIds.
  static absl::StatusOr<std::unique_ptr<CudaGraph>> Capture(
      absl::Span<const GraphNode> nodes, int ordinal, cudaStream_t stream,
      WorkQueuer queue);

  // A replay that is under way is not disturbed.
  ~CudaGraph() override;

  absl::StatusOr<std::vector<std::vector<uint64_t>>> ActivityIds()
      const override;

  // The current device is the stream's.
  absl::Status Replay(cudaStream_t stream) const;

 private:
  enum class Form { kBranches, kChain };

  explicit CudaGraph(int ordinal) : ordinal_(ordinal) {}

  absl::Status Build(absl::Span<const GraphNode> nodes, Form form,
                     cudaStream_t stream, WorkQueuer queue);

  const int ordinal_;
  // It is kept because CUPTI is asked for the ids of its nodes.
  OwnedGraph graph_;
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
  // What each outermost GraphNode became, or why that is not known.
  absl::StatusOr<std::vector<CudaNodes>> activities_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_GRAPH_H_
