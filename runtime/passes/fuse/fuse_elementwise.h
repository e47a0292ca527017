// Joins float32 element-wise nodes whose results only feed each other into one
// kernel, which passes over memory once. It has the name of the last of them.

#ifndef STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_ELEMENTWISE_H_
#define STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_ELEMENTWISE_H_

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// The kernel's limit.
inline constexpr size_t kMaxElementwiseMembers = 16;

void FuseElementwise(StepGraph& graph);

// The ops that it can join.
class ElementwiseOps {
 public:
  bool Has(const StepNode& node);

 private:
  absl::flat_hash_map<const Op*, bool> known_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_FUSE_FUSE_ELEMENTWISE_H_
