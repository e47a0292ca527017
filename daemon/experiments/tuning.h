// Runs the tuner's trials on a real model, and checks their outputs.

#ifndef STEPSCOPE_DAEMON_EXPERIMENTS_TUNING_H_
#define STEPSCOPE_DAEMON_EXPERIMENTS_TUNING_H_

#include <functional>

#include "daemon/experiments/timed_candidate.h"

namespace stepscope {

absl::StatusOr<proto::TuneResult> TuneModel(
    const RunSpec& start, const proto::TuneSettings& settings,
    const ExperimentContext& context,
    const std::function<void(const proto::TuneTrial&)>& on_trial);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_EXPERIMENTS_TUNING_H_
