#include "gui/models/view_state.h"

#include <algorithm>
#include <utility>

namespace stepscope::gui {

void ViewState::SetRun(std::shared_ptr<const RunAnalysis> run) {
  // Views may point into the previous run until they have been told.
  const auto previous = std::exchange(run_, std::move(run));
  step_ = run_ ? run_->typical_step : 0;
  if (selection_.is_range()) selection_ = {};
  FindSelected();
  FindMatches();
  Q_EMIT RunChanged();
  if (run_) Q_EMIT StepChanged();
}

void ViewState::SetStep(int index) {
  if (!run_ || index == step_ || index < 0 || index >= run_->steps.size())
    return;
  step_ = index;
  Q_EMIT StepChanged();
  if (selection_.is_range()) Select({});
}

void ViewState::Select(const Selection& selection) {
  if (selection == selection_) return;
  selection_ = selection;
  FindSelected();
  Q_EMIT SelectionChanged();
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
  } else if (!selection_.scope.isEmpty()) {
    const QString prefix = selection_.scope + '/';
    for (size_t i = 0; i < is_selected_.size(); ++i)
      is_selected_[i] = run_->nodes[i].name.startsWith(prefix);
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
  if (filter_.isEmpty()) return;
  const auto matches = [this](const QString& text) {
    return MatchesText(text);
  };
  for (size_t i = 0; i < matches_.size(); ++i) {
    const NodeProfile& node = run_->nodes[i];
    matches_[i] = matches(node.name) || matches(node.op) ||
                  std::ranges::any_of(node.fused_nodes, matches);
  }
}

void ViewState::SelectNextMatch() {
  if (!run_) return;
  std::vector<int> order = run_->nodes_by_cost;
  for (int node = 0; node < run_->nodes.size(); ++node) {
    if (!run_->nodes[node].ran() && run_->nodes[node].host < 0)
      order.push_back(node);
  }
  const auto current = std::ranges::find(order, selected_node_);
  if (current != order.end() && Matches(*current))
    std::ranges::rotate(order, current + 1);
  const auto next =
      std::ranges::find_if(order, [this](int node) { return Matches(node); });
  if (next != order.end()) Select({.node = run_->nodes[*next].name});
}

}  // namespace stepscope::gui

#include "gui/models/view_state.moc"
