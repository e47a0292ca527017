// Makes the kernel of each node of a partitioned graph, for the device that it
// is on.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_PLAN_LOWERING_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_PLAN_LOWERING_H_

#include <functional>
#include <memory>
#include <vector>

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

class DenormalFlow;
struct TwinComparison;

struct LoweringTarget {
  // If empty, every node is on a CPU.
  absl::Span<const Device> devices;
  // If this is set, each stateless node that computes on a GPU also runs on the
  // CPU, and the function gets the comparison of the two results.
  std::function<void(const TwinComparison&)> audit;
  // May be null.
  std::shared_ptr<SharedWeights> shared_weights;
  // Makes the kernel of each region; see region_node.h.
  std::function<std::unique_ptr<Kernel>(std::shared_ptr<Gpu>,
                                        const KernelSpec&)>
      make_region;
};

// The constructor's arguments must outlive this object.
class Lowering {
 public:
  Lowering(const StepGraph& graph, const LoweringTarget& target, bool is_body);

  absl::StatusOr<std::unique_ptr<Kernel>> MakeKernel(NodeId id,
                                                     KernelSpec spec) const;

 private:
  std::shared_ptr<Gpu> GpuOf(NodeId id) const;
  void FindHostReads(bool is_body);

  const StepGraph& graph_;
  const LoweringTarget& target_;
  // For each node, whether the host needs its result, such as a shape, an index
  // or a loop's counter. It is empty without a GPU.
  std::vector<bool> is_read_on_host_;
  // Null without a GPU.
  std::shared_ptr<const DenormalFlow> denormals_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_PLAN_LOWERING_H_
