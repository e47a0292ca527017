// Whether the GPU gives the CPU's results: for each kernel, and for a model.

#ifndef STEPSCOPE_DAEMON_RUNNER_GPU_CHECKS_H_
#define STEPSCOPE_DAEMON_RUNNER_GPU_CHECKS_H_

#include "absl/status/statusor.h"
#include "proto/stepscope/inspector.pb.h"
#include "runtime/session/session.h"

namespace stepscope {

// On each GPU that a session with these options would have.
absl::StatusOr<proto::GpuComparisons> CheckGpus(const proto::Options& options,
                                                Allocator& allocator,
                                                Cancellation& cancellation);

// One comparison for each node that computes on a GPU, in the order in which
// they first ran, and then one for each output.
absl::StatusOr<proto::GpuComparisons> VerifyModel(
    proto::RunModelRequest request, const SessionHost& host,
    Cancellation& cancellation);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_RUNNER_GPU_CHECKS_H_
