// The jobs of one node, for known shapes but any addresses. An op that the
// primitives of a GpuProgram cannot express is written once as such a list,
// which its simple kernel runs at once and its rule keeps for later.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_JOB_LIST_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_JOB_LIST_H_

#include <functional>

#include "absl/types/span.h"
#include "runtime/devices/gpu/program/job_launcher.h"

namespace stepscope {

// It gets the addresses of the operands, and then those of the results.
using Addresses = absl::Span<const void* const>;
using JobList = std::function<absl::Status(JobLauncher&, Addresses)>;

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_JOB_LIST_H_
