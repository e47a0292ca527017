#include "gui/models/view_state.h"

#include <QtCore/QSet>
#include <algorithm>
#include <utility>

#include "gui/models/freed_in_background.h"
#include "gui/models/text.h"
#include "proto/stepscope/run.pb.h"

namespace stepscope::gui {

void ViewState::SetRun(std::shared_ptr<const RunAnalysis> run) {
  // Views may point into the previous run until they have been told.
  const auto previous = std::exchange(run_, std::move(run));
  const auto previous_memory =
      std::exchange(memory_, run_ ? run_->memory : nullptr);
  memory_job_.Cancel();
  step_ = run_ ? run_->typical_step : 0;
  selected_call_ = nullptr;
  if (model() == nullptr) description_ = nullptr;
  FindSelected();
  const bool loses_selection = selection_ != Selection() && !KnowsSelection();
  if (loses_selection) selection_ = {};
  FindMatches();
  Q_EMIT RunChanged();
  if (run_) Q_EMIT StepChanged();
  if (loses_selection) Q_EMIT SelectionChanged();
}

const RunMemory* ViewState::memory() {
  if (memory_ || memory_job_.running()) return memory_.get();
  memory_job_.Start([this, run = run_](const LatestJob::Context& context) {
    run->timeline.coming_summary.wait();
    context.post([this] { Q_EMIT MoreAnalysed(); });
    return
        [this, memory = FreedInBackground(new const RunMemory(run->activity))] {
          memory_ = memory;
          Q_EMIT MoreAnalysed();
        };
  });
  return nullptr;
}

std::shared_ptr<const ModelGraph> ViewState::model() const {
  if (model_ && run_ &&
      run_->source->model().content_hash() != model_->content_hash)
    return nullptr;
  return model_;
}

void ViewState::SetModel(std::shared_ptr<const ModelGraph> model) {
  const auto previous = std::exchange(model_, std::move(model));
  const bool run_stays = run_ && this->model();
  if (!run_stays &&
      (run_ || !previous || previous->content_hash != model_->content_hash))
    Select({});
  if (run_ && !run_stays) SetRun(nullptr);
  description_ = nullptr;
  FindMatches();
  Q_EMIT ModelChanged();
}

void ViewState::SetBaseline(std::shared_ptr<const RunAnalysis> run) {
  baseline_ = std::move(run);
  Q_EMIT BaselineChanged();
}

void ViewState::SetStep(int index) {
  if (!run_ || index == step_ || index < 0 || index >= run_->steps.size())
    return;
  step_ = index;
  Q_EMIT StepChanged();
}

void ViewState::Select(const Selection& selection, const Span* call) {
  if (selection == selection_ && call == selected_call_) return;
  if (selection.node != selection_.node) description_ = nullptr;
  selection_ = selection;
  selected_call_ = call;
  FindSelected();
  Q_EMIT SelectionChanged();
}

void ViewState::SetDescription(
    std::shared_ptr<const proto::NodeDescription> description) {
  description_ = std::move(description);
  Q_EMIT DescriptionChanged();
}

bool ViewState::KnowsSelection() const {
  const auto open = model();
  return std::ranges::count(is_selected_, true) > 0 ||
         (run_ && run_->absent_nodes.contains(selection_.node)) ||
         (open && open->Find(selection_.node) != nullptr);
}

void ViewState::FindSelected() {
  selected_node_ = -1;
  is_selected_.assign(run_ ? run_->nodes.size() : 0, false);
  if (!run_) return;
  if (!selection_.node.isEmpty()) {
    selected_node_ = run_->NodeRunningAs(selection_.node);
    if (selected_node_ >= 0) is_selected_[selected_node_] = true;
  } else if (const OpTypeProfile* op_type =
                 run_->FindOpType(selection_.op_type)) {
    for (const int node : op_type->nodes) is_selected_[node] = true;
  } else if (!selection_.members.isEmpty()) {
    const QSet<QStringView> members(selection_.members.cbegin(),
                                    selection_.members.cend());
    for (size_t i = 0; i < is_selected_.size(); ++i) {
      for (QStringView name = run_->nodes[i].name;
           !name.isEmpty() && !is_selected_[i];
           name.truncate(std::max<qsizetype>(name.lastIndexOf('/'), 0)))
        is_selected_[i] = members.contains(name);
    }
  } else if (!selection_.scope.isEmpty()) {
    const QString prefix = selection_.scope + '/';
    for (size_t i = 0; i < is_selected_.size(); ++i)
      is_selected_[i] = run_->nodes[i].name.startsWith(prefix) ||
                        run_->nodes[i].name == selection_.scope;
  }
}

void ViewState::SetFilter(const QString& text) {
  if (text.trimmed() == filter_) return;
  filter_ = text.trimmed();
  FindMatches();
  Q_EMIT FilterChanged();
}

void ViewState::FindMatches() {
  matches_.assign(run_ ? run_->nodes.size() : 0, true);
  match_names_.clear();
  if (filter_.isEmpty()) return;
  const auto matches = [this](const QString& text) {
    return MatchesText(text);
  };
  for (size_t i = 0; i < matches_.size(); ++i) {
    const NodeProfile& node = run_->nodes[i];
    matches_[i] = matches(node.name) || matches(node.op) ||
                  std::ranges::any_of(node.fused_nodes, matches);
  }
  if (run_) {
    for (const int node : run_->nodes_by_cost) {
      if (matches_[node]) match_names_.append(run_->nodes[node].name);
    }
    for (size_t i = 0; i < matches_.size(); ++i) {
      const NodeProfile& node = run_->nodes[i];
      if (matches_[i] && !node.ran() && node.host < 0)
        match_names_.append(node.name);
    }
  } else if (model_) {
    for (const proto::OutlineNode& node : model_->outline->nodes()) {
      if (node.is_weight() || node.is_outside_signature()) continue;
      if (const QString name = ToQt(node.name());
          matches(name) || matches(ToQt(node.op())))
        match_names_.append(name);
    }
  }
}

void ViewState::SelectNextMatch() {
  if (match_names_.isEmpty()) return;
  const qsizetype next = match_names_.indexOf(selection_.node) + 1;
  Select({.node = match_names_[next % match_names_.size()]});
}

}  // namespace stepscope::gui

#include "gui/models/view_state.moc"
