// What a fused node does to each element, as one list of scalar steps.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_FUSED_STEPS_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_FUSED_STEPS_H_

#include <vector>

#include "runtime/ops/contraction.h"

namespace stepscope {

// The programs of a _FusedElementwise node's members, one after another.
absl::StatusOr<std::vector<ScalarStep>> FusedSteps(const Attrs& attrs);

// The steps' inputs are the sums, each channel step's operands, and the addend.
std::vector<ScalarStep> EpilogueProgram(const Epilogue& epilogue);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_FUSED_STEPS_H_
