// Repeats two stored runs in interleaved rounds.

#ifndef STEPSCOPE_DAEMON_EXPERIMENTS_RERUN_H_
#define STEPSCOPE_DAEMON_EXPERIMENTS_RERUN_H_

#include "daemon/experiments/timed_candidate.h"
#include "proto/stepscope/inspector.pb.h"

namespace stepscope {

// `first` and `second` are the runs that the request names, and `inputs` are
// its feeds. Fails if a model's file is no longer what it was.
absl::StatusOr<proto::RerunResult> Rerun(const proto::RerunRequest& request,
                                         absl::Span<const GivenInput> inputs,
                                         const proto::Run& first,
                                         const proto::Run& second,
                                         const ExperimentContext& context);

// The same for two models that need not have run before.
absl::StatusOr<proto::RerunResult> RaceModels(
    const proto::RerunRequest& request, RunSpec first, RunSpec second,
    const ExperimentContext& context);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_EXPERIMENTS_RERUN_H_
