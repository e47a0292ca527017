// Whether the GPU gives the CPU's results: for each kernel, and for a model.

#ifndef STEPSCOPE_DAEMON_INSPECTOR_GPU_CHECKS_H_
#define STEPSCOPE_DAEMON_INSPECTOR_GPU_CHECKS_H_

#include "absl/status/statusor.h"
#include "proto/stepscope/inspector.pb.h"
#include "runtime/runner/runner.h"

namespace stepscope {

// Checks the kernels on each GPU that a session with these settings would have.
absl::StatusOr<proto::GpuComparisons> CheckGpus(const Settings& settings,
                                                Allocator& allocator,
                                                Cancellation& cancellation);

// Gives a comparison for each node that computes on a GPU, in the order in
// which the nodes first ran, and then a comparison for each output.
absl::StatusOr<proto::GpuComparisons> VerifyModel(const RunSpec& spec,
                                                  const RunContext& context);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_INSPECTOR_GPU_CHECKS_H_
