// Repeats two stored runs in interleaved rounds.

#ifndef STEPSCOPE_DAEMON_EXPERIMENTS_RERUN_H_
#define STEPSCOPE_DAEMON_EXPERIMENTS_RERUN_H_

#include "daemon/experiments/timed_session.h"

namespace stepscope {

// `first` and `second` are the runs that the request names. Fails if a model's
// file is no longer what it was.
absl::StatusOr<proto::RerunResult> Rerun(const proto::RerunRequest& request,
                                         const proto::Run& first,
                                         const proto::Run& second,
                                         const Laboratory& lab);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_EXPERIMENTS_RERUN_H_
