// Queues a job's body as a CUDA kernel. The current device is the stream's.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_LAUNCH_JOBS_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_LAUNCH_JOBS_H_

#include <cuda_runtime_api.h>

#include "runtime/devices/work/work.h"

namespace stepscope {

cudaError_t LaunchJob(const ElementJobs& job, cudaStream_t stream);
cudaError_t LaunchJob(const BlockJobs& job, cudaStream_t stream);
cudaError_t LaunchJob(const TrainingJobs& job, cudaStream_t stream);

// As with CUB, a null workspace only sets `workspace_bytes`.
cudaError_t SortRows(const SortCall& call, const CallOperands& operands,
                     void* workspace, size_t& workspace_bytes,
                     cudaStream_t stream);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_LAUNCH_JOBS_H_
