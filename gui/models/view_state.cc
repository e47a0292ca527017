#include "gui/models/view_state.h"

#include <algorithm>
#include <utility>

namespace stepscope::gui {

void ViewState::SetRun(std::shared_ptr<const RunAnalysis> run) {
  // Views may point into the previous run until they have been told.
  const auto previous = std::exchange(run_, std::move(run));
  Q_EMIT RunChanged();
}

void ViewState::Select(const Selection& selection) {
  if (selection == selection_) return;
  selection_ = selection;
  Q_EMIT SelectionChanged();
}

const NodeProfile* ViewState::selected_node() const {
  return run_ ? run_->FindNode(selection_.node) : nullptr;
}

void ViewState::SetFilter(const QString& text) {
  if (text.trimmed() == filter_) return;
  filter_ = text.trimmed();
  Q_EMIT FilterChanged();
}

bool ViewState::Matches(const NodeProfile& node) const {
  const auto matches = [this](const QString& text) {
    return text.contains(filter_, Qt::CaseInsensitive);
  };
  return filter_.isEmpty() || matches(node.name) || matches(node.op) ||
         std::ranges::any_of(node.fused_nodes, matches);
}

}  // namespace stepscope::gui

#include "gui/models/view_state.moc"
