// The kernel of jobs whose threads work alone.

#include <algorithm>

#include "runtime/devices/cuda/launch_jobs.h"

namespace stepscope {
namespace {

constexpr int kThreads = 256;
// Enough to fill any GPU; past it, each thread takes several indices.
constexpr int64_t kMaxBlocks = 1 << 16;

// __grid_constant__ lets the body take the job's address without each thread
// copying it.
template <typename Job>
__global__ void __launch_bounds__(kThreads)
    RunEach(const __grid_constant__ Job job) {
  for (int64_t i = int64_t{blockIdx.x} * kThreads + threadIdx.x; i < job.count;
       i += int64_t{gridDim.x} * kThreads)
    job(i);
}

struct Launcher {
  template <typename Job>
  cudaError_t operator()(const Job& job) const {
    static_assert(sizeof(Job) <= 4096, "a kernel's parameters are limited");
    const auto blocks = static_cast<unsigned>(
        std::min((job.count + kThreads - 1) / kThreads, kMaxBlocks));
    void* arguments[] = {const_cast<Job*>(&job)};
    return cudaLaunchKernel(RunEach<Job>, blocks, kThreads, arguments, 0,
                            stream);
  }

  cudaStream_t stream;
};

}  // namespace

cudaError_t LaunchJob(const ElementJobs& job, cudaStream_t stream) {
  return std::visit(Launcher{stream}, job);
}

cudaError_t LaunchJob(const TrainingJobs& job, cudaStream_t stream) {
  return std::visit(Launcher{stream}, job);
}

}  // namespace stepscope
