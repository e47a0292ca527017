#include "gui/models/tuning_model.h"

#include "runtime/profile/tuning/tune_report.h"

namespace stepscope::gui {

void TuningModel::Begin(const proto::TuneSettings& settings) {
  result_.Clear();
  *result_.mutable_settings() = settings;
  Announce(State::kRunning);
}

void TuningModel::Add(const proto::TuneTrial& trial) {
  if (trial.outcome() == proto::TuneTrial::BEST_SO_FAR)
    result_.set_best(result_.trials_size());
  *result_.add_trials() = trial;
  Announce(State::kRunning);
}

void TuningModel::Finish(proto::TuneResult result) {
  result_ = std::move(result);
  Announce(State::kFinished);
}

void TuningModel::Stop() {
  if (state_ == State::kRunning) Announce(State::kStopped);
}

void TuningModel::Clear() {
  result_.Clear();
  Announce(State::kNotStarted);
}

void TuningModel::Announce(State state) {
  state_ = state;
  front_ = ParetoFront(result_.trials());
  Q_EMIT Changed();
}

}  // namespace stepscope::gui

#include "gui/models/tuning_model.moc"
