#include "gui/models/comparison_model.h"

#include "daemon/client/client.h"
#include "runtime/core/status_macros.h"

namespace stepscope::gui {

using Context = LatestJob::Context;
using Outcome = DaemonLink::Outcome;

ComparisonModel::ComparisonModel(DaemonLink& link, ViewState& shown)
    : link_(link), shown_(shown) {
  connect(&shown, &ViewState::RunChanged, this,
          &ComparisonModel::FollowShownRun);
  connect(&baseline_, &ViewState::RunChanged, this,
          &ComparisonModel::Invalidate);
  connect(&baseline_, &ViewState::RunChanged, this,
          [this] { shown_.SetBaseline(baseline_.run()); });
  // Another client may have rerun the two runs.
  connect(&link, &DaemonLink::HistoryChanged, this, &ComparisonModel::Compare);
  connect(&shown, &ViewState::FilterChanged, this,
          [this] { baseline_.SetFilter(shown_.filter()); });
  connect(&shown, &ViewState::SelectionChanged, this, [this] {
    const Selection wanted =
        shown_.selection().is_range() ? Selection() : shown_.selection();
    if (baseline_.selection() != wanted) baseline_.Select(wanted);
  });
  connect(&baseline_, &ViewState::SelectionChanged, this, [this] {
    if (!baseline_.selection().node.isEmpty() &&
        baseline_.selection() != shown_.selection())
      shown_.Select(baseline_.selection());
  });
}

void ComparisonModel::FollowShownRun() {
  if (!shown_.run()) return Invalidate();
  auto previous = std::exchange(last_shown_, shown_.run());
  if (!is_chosen_ && previous && previous->run_id != shown_.run()->run_id)
    return baseline_.SetRun(std::move(previous));
  Invalidate();
}

void ComparisonModel::Forget(int64_t run_id) {
  if (last_shown_ && last_shown_->run_id == run_id) last_shown_ = nullptr;
  if (!baseline_.run() || baseline_.run()->run_id != run_id) return;
  is_chosen_ = false;
  baseline_.SetRun(nullptr);
}

void ComparisonModel::ChooseBaseline(int64_t run_id) {
  is_chosen_ = true;
  link_.Start(
      load_job_,
      [this, run_id](Client& client, const Context&) -> Outcome {
        ASSIGN_OR_RETURN(const auto stored, client.GetRun(run_id));
        return [this, run = AnalyseRun(stored)] { baseline_.SetRun(run); };
      },
      [this, run_id](const QString& why) {
        Q_EMIT Failed(QString("Could not compare with run %1").arg(run_id),
                      why);
      });
}

void ComparisonModel::ShowPair(std::shared_ptr<const RunAnalysis> first,
                               std::shared_ptr<const RunAnalysis> second) {
  load_job_.Cancel();
  is_chosen_ = false;
  last_shown_ = std::move(first);
  shown_.SetRun(std::move(second));
  Q_EMIT PairShown();
}

void ComparisonModel::SetWatched(bool is_watched) {
  is_watched_ = is_watched;
  Compare();
}

void ComparisonModel::Invalidate() {
  compare_job_.Cancel();
  comparison_.reset();
  Q_EMIT Changed();
  Compare();
}

void ComparisonModel::Compare() {
  if (!is_watched_ || !baseline_.run() || !shown_.run()) return;
  link_.Start(
      compare_job_,
      [this, first = baseline_.run(), second = shown_.run(), old = comparison_](
          Client& client, const Context&) -> Outcome {
        ASSIGN_OR_RETURN(const auto history, client.ListRuns());
        auto comparison = std::make_shared<const Comparison>(
            CompareRuns({*first->source, first->activity},
                        {*second->source, second->activity}, history.runs()));
        // The view keeps its scroll position if nothing is new.
        if (old && old->first_timed_run == comparison->first_timed_run)
          return [] {};
        return [this, comparison] {
          comparison_ = comparison;
          Q_EMIT Changed();
        };
      },
      [this](const QString& why) {
        Q_EMIT Failed("Could not compare the runs", why);
      });
}

}  // namespace stepscope::gui

#include "gui/models/comparison_model.moc"
