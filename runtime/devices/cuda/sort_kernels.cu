// Sorting, for top-k. CUB's radix sort never waits for the host, so it can be
// captured in a graph.

#include <cub/device/device_segmented_radix_sort.cuh>

#include "runtime/devices/cuda/launch_jobs.h"

namespace stepscope {

cudaError_t SortRows(const SortCall& call, const CallOperands& operands,
                     void* workspace, size_t& workspace_bytes,
                     cudaStream_t stream) {
  const auto* begins =
      static_cast<const int32_t*>(operands[SortCall::kOffsets]);
  return cub::DeviceSegmentedRadixSort::SortKeys(
      workspace, workspace_bytes,
      static_cast<const uint64_t*>(operands[SortCall::kKeys]),
      static_cast<uint64_t*>(const_cast<void*>(operands[SortCall::kSorted])),
      call.rows * call.length, call.rows, begins,
      begins != nullptr ? begins + 1 : nullptr, 0, 64, stream);
}

}  // namespace stepscope
