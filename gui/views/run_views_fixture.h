// The views of a sample run, without a daemon.

#ifndef STEPSCOPE_GUI_VIEWS_RUN_VIEWS_FIXTURE_H_
#define STEPSCOPE_GUI_VIEWS_RUN_VIEWS_FIXTURE_H_

#include <gtest/gtest.h>

#include <QtWidgets/QTabBar>
#include <QtWidgets/QTabWidget>
#include <QtWidgets/QTreeView>

#include "gui/testing/gestures.h"
#include "gui/testing/sample_run.h"
#include "gui/views/details/details_view.h"
#include "gui/views/graph/graph_canvas.h"
#include "gui/views/timeline/timeline_view.h"
#include "gui/views/window/run_views.h"

namespace stepscope::gui {

class RunViewsTest : public testing::Test {
 protected:
  RunViewsTest() {
    views_.resize(700, 720);
    state_.SetRun(SampleRun());
    ShowAndActivate(views_);
  }

  void OpenTab(int index) {
    QTabBar& bar = *Find<QTabWidget>(views_, "views").tabBar();
    Click(bar, bar.tabRect(index).center());
    QApplication::processEvents();
  }

  // Of the node's first call.
  QRectF SpanRect(const QString& name) const {
    return RectOf(*state_.run()
                       ->timeline.SpansOf(state_.run()->node_by_name[name])
                       .front());
  }
  QRectF RectOf(const Span& span) const {
    return timeline_.plot().SpanRect(span.lane, span);
  }
  QPoint SpanCenter(const QString& name) const {
    return SpanRect(name).center().toPoint();
  }

  QRect Box(const QString& name) {
    CHECK(WaitUntil([&] { return !graph_.RectOf(name).isEmpty(); }))
        << name.toStdString();
    return graph_.RectOf(name).toRect();
  }

  testing::AssertionResult DetailsSay(const QString& text) const {
    if (details_.toPlainText().contains(text))
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << details_.toPlainText().toStdString();
  }

  ViewState state_;
  RunViews views_{state_};
  DetailsView details_{state_};
  TimelineView& timeline_ = Find<TimelineView>(views_, "timeline");
  GraphCanvas& graph_ = Find<GraphCanvas>(views_, "graph");
  QTreeView& ops_ = Find<QTreeView>(views_, "ops");
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_RUN_VIEWS_FIXTURE_H_
