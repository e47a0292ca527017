#include "gui/views/window/run_views.h"

#include <QtCore/QBuffer>
#include <QtGui/QContextMenuEvent>
#include <QtSvg/QSvgGenerator>
#include <QtWidgets/QLabel>
#include <QtWidgets/QTabBar>
#include <QtWidgets/QTabWidget>
#include <QtWidgets/QVBoxLayout>

#include "gui/models/text.h"
#include "gui/views/graph/graph_view.h"
#include "gui/views/memory/memory_view.h"
#include "gui/views/ops/ops_table.h"
#include "gui/views/ops/ops_view.h"
#include "gui/views/overview/overview_view.h"
#include "gui/views/timeline/timeline_view.h"
#include "gui/views/widgets/controls.h"
#include "gui/views/widgets/node_menu.h"
#include "gui/views/widgets/part_color.h"
#include "gui/views/widgets/theme.h"
#include "runtime/formats/file.h"

namespace stepscope::gui {
namespace {

// Names the colours of the parts that occur in the run.
QWidget* PartsLegend(ViewState& state) {
  auto* legend = new QLabel;
  legend->setTextFormat(Qt::RichText);
  legend->setMinimumWidth(1);
  const auto show = [legend, &state] {
    if (!state.run()) return;
    const PartStrip::Totals totals =
        state.run()->timeline.summary().parts.Until(kLatestNanos);
    QString html;
    for (const StepPartName& name : kStepParts) {
      if (totals[static_cast<size_t>(name.part)] > 0)
        html += "&nbsp; <span style='color: " + PartColor(name.part).name() +
                "'>■</span>&nbsp;" + ToQt(name.title);
    }
    legend->setText(html);
  };
  for (const auto signal : {&ViewState::RunChanged, &ViewState::MoreAnalysed})
    QObject::connect(&state, signal, legend, show);
  FollowTheme(legend, show);
  return legend;
}

// A step on a few threads is only a strip, so the nodes are listed below it.
QWidget* TimelinePage(ViewState& state) {
  auto* page = new QWidget;
  FillPage(
      *page, ControlBar({StepPicker(state), nullptr, PartsLegend(state)}),
      Stacked("timeline_split", new TimelineView(state),
              new OpsTable("timeline_ops", state, OpsModel::Grouping::kByNode),
              72));
  return page;
}

}  // namespace

RunViews::RunViews(ViewState& state)
    : state_(state),
      graph_(new GraphView(state)),
      hint_title_(HeadingLabel({})),
      hint_text_(MutedLabel()),
      tabs_(new QTabWidget) {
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

  tabs_->setObjectName("views");
  tabs_->setAccessibleName("Views");
  tabs_->addTab(new OverviewView(state), "Overview");
  tabs_->addTab(TimelinePage(state), "Timeline");
  tabs_->addTab(new OpsView(state), "Ops");
  AddView(graph_, "Graph", /*needs_run=*/false);
  tabs_->addTab(new MemoryView(state), "Memory");
  connect(tabs_, &QTabWidget::currentChanged, this,
          [this] { tabs_->currentWidget()->setFocus(); });
  QLabel* shown = MutedLabel();
  shown->setContentsMargins(0, 0, 10, 6);
  tabs_->setCornerWidget(shown);
  addWidget(tabs_);

  connect(&state, &ViewState::ModelChanged, this, [this] {
    FollowRun();
    if (!state_.run()) tabs_->setCurrentWidget(graph_);
  });
  connect(&state, &ViewState::RunChanged, this, [this, shown, &state] {
    FollowRun();
    if (!state.run()) return shown->clear();
    const QString name = QString("Run %1  ·  %2")
                             .arg(state.run()->run_id)
                             .arg(state.run()->model_name);
    shown->setText(fontMetrics().elidedText(name, Qt::ElideRight, 130));
  });
}

int RunViews::AddView(QWidget* view, const QString& title, bool needs_run) {
  if (!needs_run) views_without_run_.append(view);
  return tabs_->addTab(view, title);
}

void RunViews::FollowRun() {
  const bool has_run = state_.run() != nullptr;
  const bool is_hinting = currentWidget() != tabs_;
  if (!has_run && !views_without_run_.contains(tabs_->currentWidget()))
    tabs_->setCurrentWidget(graph_);
  for (int i = 0; i < tabs_->count(); ++i) {
    tabs_->tabBar()->setTabEnabled(
        i, has_run || views_without_run_.contains(tabs_->widget(i)));
  }
  // The first run opens on the Overview, unless the user is busy in a search.
  if (!std::exchange(had_run_, has_run) && has_run &&
      (is_hinting || tabs_->currentWidget() == graph_))
    tabs_->setCurrentIndex(0);
  setCurrentIndex(has_run || state_.model() ? 1 : 0);
}

// The view under the pointer has already selected what was clicked.
void RunViews::contextMenuEvent(QContextMenuEvent* event) {
  ShowNodeMenu(state_, event->globalPos(), this);
}

void RunViews::SetHint(const QString& title, const QString& text) {
  hint_title_->setText(title);
  hint_text_->setText(text);
}

QStringList RunViews::Titles() const {
  QStringList titles;
  for (int i = 0; i < tabs_->count(); ++i) titles.append(tabs_->tabText(i));
  return titles;
}

void RunViews::ShowView(int index) {
  if (tabs_->tabBar()->isTabEnabled(index)) tabs_->setCurrentIndex(index);
}

absl::Status RunViews::SavePicture(const QString& path) {
  QWidget& view = *tabs_->currentWidget();
  const GraphCanvas* graph = graph_->canvas();
  const QSize size = graph != nullptr ? graph->PictureSize() : view.size();
  const auto paint_on = [&](QPaintDevice& device) {
    QPainter painter(&device);
    if (graph != nullptr) return graph->PaintPicture(painter);
    view.render(&painter);
  };
  QBuffer picture;
  picture.open(QIODevice::WriteOnly);
  if (path.endsWith(".svg", Qt::CaseInsensitive)) {
    QSvgGenerator svg(QSvgGenerator::SvgVersion::Svg11);
    svg.setOutputDevice(&picture);
    svg.setResolution(view.logicalDpiX());
    svg.setSize(size);
    svg.setViewBox(QRect({}, size));
    svg.setTitle(tabs_->tabText(tabs_->currentIndex()));
    paint_on(svg);
  } else {
    QPixmap pixels = graph != nullptr ? QPixmap(size) : view.grab();
    if (graph != nullptr) paint_on(pixels);
    if (!pixels.save(&picture, "PNG"))
      return absl::InternalError("Qt could not encode the picture");
  }
  return WriteFile(path.toStdString(), picture.data().toStdString());
}

}  // namespace stepscope::gui
