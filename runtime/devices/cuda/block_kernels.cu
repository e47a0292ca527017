// The kernel of jobs whose threads work together. A block is a block.

#include <algorithm>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "runtime/devices/cuda/launch_jobs.h"

namespace stepscope {
namespace {

constexpr int kWarp = 32;
constexpr int kLargeBlock = 256;
// Up to here a warp does a row faster than more threads that must meet.
constexpr int64_t kLongestForWarp = 128;
constexpr int64_t kMaxBlocks = 1 << 16;

// Each call ends at a barrier, so that the next may use the shared memory
// again.
template <int kSize>
struct CudaBlock {
  __device__ int rank() const { return static_cast<int>(threadIdx.x); }
  __device__ int size() const { return kSize; }

  template <typename T, typename Join>
  __device__ T Reduce(T value, Join join) const {
    using Block = cub::BlockReduce<T, kSize>;
    __shared__ typename Block::TempStorage storage;
    __shared__ T shared;
    // Only the first thread gets the result.
    value = Block(storage).Reduce(value, join);
    if (threadIdx.x == 0) shared = value;
    __syncthreads();
    value = shared;
    __syncthreads();
    return value;
  }

  template <typename T, typename Join>
  __device__ T Scan(T value, T identity, Join join, T& all) const {
    using Block = cub::BlockScan<T, kSize>;
    __shared__ typename Block::TempStorage storage;
    T before;
    Block(storage).ExclusiveScan(value, before, identity, join, all);
    __syncthreads();
    return before;
  }
};

template <typename Job, int kSize>
__global__ void __launch_bounds__(kSize)
    RunBlocks(const __grid_constant__ Job job) {
  CudaBlock<kSize> block;
  for (int64_t i = blockIdx.x; i < job.count; i += gridDim.x) job(i, block);
}

struct Launcher {
  template <typename Job>
  cudaError_t operator()(const Job& job) const {
    const auto blocks = static_cast<unsigned>(std::min(job.count, kMaxBlocks));
    void* arguments[] = {const_cast<Job*>(&job)};
    if (job.length <= kLongestForWarp)
      return cudaLaunchKernel(RunBlocks<Job, kWarp>, blocks, kWarp, arguments,
                              0, stream);
    return cudaLaunchKernel(RunBlocks<Job, kLargeBlock>, blocks, kLargeBlock,
                            arguments, 0, stream);
  }

  cudaStream_t stream;
};

}  // namespace

cudaError_t LaunchJob(const BlockJobs& job, cudaStream_t stream) {
  return std::visit(Launcher{stream}, job);
}

}  // namespace stepscope
