// The latest search: its trials as they arrive, and then its result.

#ifndef STEPSCOPE_GUI_MODELS_TUNING_MODEL_H_
#define STEPSCOPE_GUI_MODELS_TUNING_MODEL_H_

#include <QtCore/QObject>

#include "proto/stepscope/tuning.pb.h"

namespace stepscope::gui {

class TuningModel : public QObject {
  Q_OBJECT

 public:
  enum class State { kNotStarted, kRunning, kStopped, kFinished };

  State state() const { return state_; }

  // Until it is finished, `best` is the unconfirmed leader.
  const proto::TuneResult& result() const { return result_; }

  // Into the trials, as ParetoFront gives them.
  const std::vector<int>& front() const { return front_; }

  void Begin(const proto::TuneSettings& settings);
  void Add(const proto::TuneTrial& trial);
  void Finish(proto::TuneResult result);
  // Does nothing unless it is running.
  void Stop();

 Q_SIGNALS:
  void Changed();

 private:
  void Announce(State state);

  State state_ = State::kNotStarted;
  proto::TuneResult result_;
  std::vector<int> front_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_TUNING_MODEL_H_
