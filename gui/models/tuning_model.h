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

  // Until the search has finished, `best` is the best trial so far, which has
  // not been confirmed.
  const proto::TuneResult& result() const { return result_; }

  // The indices of the trials on the Pareto front, as ParetoFront gives them.
  const std::vector<int>& front() const { return front_; }

  void Begin(const proto::TuneSettings& settings);
  void Add(const proto::TuneTrial& trial);
  void Finish(proto::TuneResult result);
  // Does nothing unless a search is running.
  void Stop();
  void Clear();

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
