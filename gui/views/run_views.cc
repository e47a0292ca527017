#include "gui/views/run_views.h"

#include <QtGui/QShortcut>
#include <QtWidgets/QLabel>
#include <QtWidgets/QTabWidget>
#include <QtWidgets/QVBoxLayout>

#include "gui/views/graph_view.h"
#include "gui/views/ops_view.h"
#include "gui/views/overview_view.h"
#include "gui/views/theme.h"
#include "gui/views/timeline_view.h"

namespace stepscope::gui {
namespace {

// A step on a few threads is only a strip, so the nodes are listed below it.
QWidget* TimelinePage(ViewState& state) {
  auto* timeline = new TimelineView(state);
  timeline->setObjectName("timeline");
  timeline->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  auto* table = new OpsTable(state);
  table->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
  table->setMinimumHeight(120);
  auto* page = new QWidget;
  page->setFocusProxy(timeline);
  auto* layout = new QVBoxLayout(page);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(timeline);
  layout->addWidget(table, 1);
  return page;
}

}  // namespace

RunViews::RunViews(ViewState& state)
    : hint_title_(HeadingLabel({})), hint_text_(MutedLabel()) {
  QFont large = hint_title_->font();
  large.setPointSizeF(large.pointSizeF() * 1.5);
  hint_title_->setFont(large);
  auto* hint = new QWidget;
  hint->setBackgroundRole(QPalette::Base);
  hint->setAutoFillBackground(true);
  auto* hint_layout = new QVBoxLayout(hint);
  hint_layout->setSpacing(10);
  hint_layout->addStretch(2);
  for (QLabel* label : {hint_title_, hint_text_}) {
    label->setAlignment(Qt::AlignCenter);
    label->setWordWrap(true);
    hint_layout->addWidget(label);
  }
  hint_layout->addStretch(3);
  addWidget(hint);

  auto* tabs = new QTabWidget;
  tabs->setObjectName("views");
  tabs->addTab(new OverviewView(state), "Overview");
  tabs->addTab(TimelinePage(state), "Timeline");
  tabs->addTab(new OpsView(state), "Ops");
  tabs->addTab(new GraphView(state), "Graph");
  for (int i = 0; i < tabs->count(); ++i) {
    new QShortcut(QKeySequence(QString("Ctrl+%1").arg(i + 1)), tabs, tabs,
                  [tabs, i] { tabs->setCurrentIndex(i); });
  }
  connect(tabs, &QTabWidget::currentChanged, this,
          [tabs] { tabs->currentWidget()->setFocus(); });
  QLabel* shown = MutedLabel();
  shown->setContentsMargins(0, 0, 10, 6);
  tabs->setCornerWidget(shown);
  addWidget(tabs);

  connect(&state, &ViewState::RunChanged, this, [this, tabs, shown, &state] {
    const QString name = QString("Run %1  ·  %2")
                             .arg(state.run()->run_id)
                             .arg(state.run()->model_name);
    shown->setText(fontMetrics().elidedText(name, Qt::ElideRight, 230));
    setCurrentWidget(tabs);
  });
}

void RunViews::SetHint(const QString& title, const QString& text) {
  hint_title_->setText(title);
  hint_text_->setText(text);
}

}  // namespace stepscope::gui
