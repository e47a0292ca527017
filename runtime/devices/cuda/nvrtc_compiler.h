// Compiles generated kernels with NVRTC, which needs no GPU and no driver.
// NVRTC is loaded on first use, and this builds without a toolkit too.
//
// A kernel takes float32 denormals for zero, as the simple kernels do. A
// multiplication is never contracted with an addition, because the two may be
// nodes of the graph, each of which rounds. Only a call of fma is fused.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_NVRTC_COMPILER_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_NVRTC_COMPILER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/devices/work/kernel_source.h"

namespace stepscope {

struct NvrtcOutput {
  // A cubin, or PTX with its final null if the GPU is newer than NVRTC.
  std::string binary;
  // The compiler's log, which is empty if it had no complaint.
  std::string warnings;
};

// Returns NVRTC's version and our options, or UNIMPLEMENTED if it is missing.
absl::StatusOr<std::string> DescribeNvrtc();

// Compiles the sources in parallel, and returns an output or an error for each.
// The compute capability is given as 10 * major + minor. Thread-safe.
std::vector<absl::StatusOr<NvrtcOutput>> CompileWithNvrtc(
    absl::Span<const KernelSource* const> sources, int capability);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_NVRTC_COMPILER_H_
