// Convolutions with their epilogues, and attention, on cuDNN's graph API.
// NVIDIA's frontend is slow to compile, so only this header's source has it.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDNN_GRAPHS_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDNN_GRAPHS_H_

#include "runtime/devices/cuda/cudnn_routines.h"
#include "runtime/devices/work/library_plans.h"

namespace stepscope {

// These work as Stream::PreparePlan does. An engine may take seconds to
// compile, during which others can use the handle. The handle outlives the
// routine's last call.
RoutineOrError PrepareGraph(CudnnHandle& cudnn, const ConvolutionPlan& plan,
                            int choice, int64_t workspace_limit);
RoutineOrError PrepareGraph(CudnnHandle& cudnn, const AttentionPlan& plan,
                            int choice, int64_t workspace_limit);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDNN_GRAPHS_H_
