// Runs the tuner's trials on a real model, and checks their outputs.

#ifndef STEPSCOPE_DAEMON_EXPERIMENTS_TUNING_H_
#define STEPSCOPE_DAEMON_EXPERIMENTS_TUNING_H_

#include <functional>

#include "daemon/experiments/timed_session.h"

namespace stepscope {

absl::StatusOr<proto::TuneResult> TuneModel(
    const proto::RunModelRequest& start, const proto::TuneSettings& settings,
    const Laboratory& lab,
    const std::function<void(const proto::TuneTrial&)>& on_trial);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_EXPERIMENTS_TUNING_H_
