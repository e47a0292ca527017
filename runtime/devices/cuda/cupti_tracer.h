// Kernel and copy times from CUPTI, which is loaded on first use because a
// machine may have CUDA without it.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_CUPTI_TRACER_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_CUPTI_TRACER_H_

#include <cuda_runtime_api.h>

#include "runtime/devices/accelerator.h"

namespace stepscope {

// A process has at most one at a time.
absl::StatusOr<std::unique_ptr<ActivityTracer>> NewCuptiTracer();

// Returns the id by which CUPTI's records name the node. A tracer is active.
absl::StatusOr<uint64_t> CuptiIdOf(cudaGraphNode_t node);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_CUPTI_TRACER_H_
