#include <gtest/gtest.h>

#include <QtCore/QTemporaryDir>
#include <QtSvg/QSvgRenderer>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QTabBar>
#include <QtWidgets/QTabWidget>
#include <QtWidgets/QToolTip>
#include <QtWidgets/QTreeView>

#include "gui/models/ops_model.h"
#include "gui/testing/gestures.h"
#include "gui/testing/sample_run.h"
#include "gui/views/details/details_view.h"
#include "gui/views/graph/graph_canvas.h"
#include "gui/views/memory/memory_view.h"
#include "gui/views/ops/icicle_chart.h"
#include "gui/views/ops/roofline_chart.h"
#include "gui/views/overview/overview_charts.h"
#include "gui/views/timeline/timeline_view.h"
#include "gui/views/window/run_views.h"
#include "proto/stepscope/run.pb.h"

namespace stepscope::gui {
namespace {

class RunViewsTest : public testing::Test {
 protected:
  RunViewsTest() {
    views_.resize(700, 600);
    state_.SetRun(SampleRun());
    ShowAndActivate(views_);
  }

  void OpenTab(int index) {
    QTabBar& bar = *Find<QTabWidget>(views_, "views").tabBar();
    Click(bar, bar.tabRect(index).center());
    QApplication::processEvents();
  }

  QRectF SpanRect(const QString& name) const {
    const Span& span = *state_.step()
                            .timeline.SpansOf(state_.run()->node_by_name[name])
                            .front();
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

  bool DetailsSay(const QString& text) const {
    return details_.toPlainText().contains(text);
  }

  ViewState state_;
  RunViews views_{state_};
  DetailsView details_{state_};
  TimelineView& timeline_ = Find<TimelineView>(views_, "timeline");
  GraphCanvas& graph_ = Find<GraphCanvas>(views_, "graph");
  QTreeView& ops_ = Find<QTreeView>(views_, "ops");
};

TEST_F(RunViewsTest, AClickInTheTimelineSelectsEverywhere) {
  OpenTab(1);
  Click(*timeline_.viewport(), SpanCenter("conv"));
  EXPECT_EQ(state_.selection().node, "conv");
  OpenTab(2);
  EXPECT_EQ(ops_.currentIndex().siblingAtColumn(OpsModel::kNode).data(),
            "conv");
  for (const char* fact : {"600 µs", "CPU:0", "the default device", "bias"}) {
    EXPECT_TRUE(details_.toPlainText().contains(fact)) << fact;
  }
}

TEST_F(RunViewsTest, NamesStayText) {
  OpenTab(1);
  const QPoint span = SpanCenter(kMarkupName);
  Click(*timeline_.viewport(), span);
  EXPECT_TRUE(details_.toPlainText().startsWith(kMarkupName));
  QHelpEvent hover(QEvent::ToolTip, span, timeline_.mapToGlobal(span));
  QApplication::sendEvent(timeline_.viewport(), &hover);
  QTextDocument tip;
  tip.setHtml(QToolTip::text());
  EXPECT_TRUE(tip.toPlainText().startsWith(kMarkupName));
}

TEST_F(RunViewsTest, TheTimelineZoomsAndPans) {
  OpenTab(1);
  QWidget& surface = *timeline_.viewport();
  const QPoint anchor = SpanCenter("tail");
  TurnWheel(surface, anchor, 3);
  EXPECT_LT(timeline_.plot().end_ns() - timeline_.plot().begin_ns(), 500'000);
  EXPECT_NEAR(SpanCenter("tail").x(), anchor.x(), 2);

  Drag(surface, anchor, anchor - QPoint(50, 0));
  EXPECT_NEAR(SpanCenter("tail").x(), anchor.x() - 50, 2);
  EXPECT_EQ(state_.selection(), Selection()) << "a drag is not a click";

  const double begin = timeline_.plot().begin_ns();
  QTest::keyClick(&timeline_, Qt::Key_A);
  EXPECT_LT(timeline_.plot().begin_ns(), begin);
  QTest::keyClick(&timeline_, Qt::Key_D);
  EXPECT_NEAR(timeline_.plot().begin_ns(), begin, 1);
  QTest::keyClicks(&timeline_, "wsssssss");
  EXPECT_EQ(timeline_.plot().begin_ns(), 0);
  EXPECT_EQ(timeline_.plot().end_ns(), 1'000'000);
}

TEST_F(RunViewsTest, TheFilterFadesTheTimeline) {
  OpenTab(1);
  const auto color = [&](const char* name) {
    const QPointF corner = SpanRect(name).topLeft();
    return timeline_.viewport()->grab().toImage().pixelColor(corner.toPoint() +
                                                             QPoint(2, 2));
  };
  const QColor conv = color("conv");
  const QColor tail = color("tail");
  state_.SetFilter("relu");
  EXPECT_GT(color("conv").lightness(), conv.lightness());
  EXPECT_EQ(color("tail"), tail);
}

TEST_F(RunViewsTest, TheOpTableGroupsSortsAndSelects) {
  OpenTab(2);
  Choose(views_, "grouping", "By op type");
  QHeaderView& header = *ops_.header();
  Click(*header.viewport(),
        {header.sectionViewportPosition(OpsModel::kOp) + 20, 5});
  ClickCell(ops_, ops_.model()->index(0, OpsModel::kOp));
  EXPECT_EQ(state_.selection().op_type, "AddV2");
  EXPECT_TRUE(details_.toPlainText().contains("sum"));
}

TEST_F(RunViewsTest, TheOverviewSelectsAnOpType) {
  auto& chart = Find<BarChart>(views_, "op_types");
  Click(chart, chart.RowRect(1).center());
  EXPECT_EQ(state_.selection().op_type, "Relu");
  EXPECT_TRUE(DetailsSay("300 µs, 30.0%"));
}

TEST_F(RunViewsTest, ADragOnTheRulerTotalsARange) {
  OpenTab(1);
  const TimelineGeometry& plot = timeline_.plot();
  const int y = plot.RulerRect().center().y();
  Drag(*timeline_.viewport(), {qRound(plot.XAt(800'000)), y},
       {qRound(plot.XAt(400'000)), y});
  EXPECT_NEAR(state_.selection().begin_ns, 400'000, 2000);
  EXPECT_TRUE(DetailsSay("2 calls") && DetailsSay("Relu 100 µs"))
      << details_.toPlainText().toStdString();
  QTest::keyClick(&timeline_, Qt::Key_F);
  EXPECT_NEAR(plot.begin_ns(), 200'000, 4000);
  QTest::keyClick(&timeline_, Qt::Key_Escape);
  EXPECT_EQ(state_.selection(), Selection());
}

TEST_F(RunViewsTest, TheMinimapMovesTheView) {
  OpenTab(1);
  QTest::keyClicks(&timeline_, "wwwwww");
  const QRect map = timeline_.plot().MinimapRect();
  Click(*timeline_.viewport(),
        {map.left() + map.width() / 4, map.center().y()});
  EXPECT_NEAR((timeline_.plot().begin_ns() + timeline_.plot().end_ns()) / 2,
              250'000, 3000);
}

TEST_F(RunViewsTest, AClickOnTheCriticalPathPicksTheCallAndDrawsItsArrows) {
  OpenTab(1);
  const TimelineGeometry& plot = timeline_.plot();
  const QRect gap(QPoint(qRound(plot.XAt(750'000)), plot.PlotRect().top()),
                  QPoint(qRound(plot.XAt(850'000)), plot.PlotRect().bottom()));
  const QImage before = timeline_.viewport()->grab(gap).toImage();
  Click(*timeline_.viewport(),
        {SpanCenter("tail").x(),
         plot.LaneRect(Timeline::kCriticalLane).center().y()});
  ASSERT_NE(timeline_.picked(), nullptr);
  EXPECT_EQ(timeline_.picked()->begin_ns, 600'000);
  EXPECT_EQ(timeline_.picked()->lane, 1);
  EXPECT_NE(timeline_.viewport()->grab(gap).toImage(), before);
}

TEST_F(RunViewsTest, ThePickerShowsAnotherStep) {
  OpenTab(1);
  QTest::keyClick(
      &Find(*Find<QTabWidget>(views_, "views").currentWidget(), "step"),
      Qt::Key_Up);
  EXPECT_EQ(state_.step_index(), 1);
  EXPECT_EQ(timeline_.plot().end_ns(), 2'000'000);
}

TEST_F(RunViewsTest, TheScopeChartSelectsAndZooms) {
  state_.SetRun(ChainRun({.nodes = 18, .costliest = 13, .per_scope = 3}));
  OpenTab(2);
  Choose(views_, "grouping", "By name scope");
  auto& chart = Find<IcicleChart>(views_, "icicle");
  EXPECT_NEAR(chart.RectOf("b1").width() / chart.RectOf("b0").width(), 13.0 / 9,
              1e-6);
  Click(chart, chart.RectOf("b1/l1").center().toPoint());
  EXPECT_EQ(state_.selection().scope, "b1/l1");
  EXPECT_EQ(ops_.currentIndex().data(), "l1");
  EXPECT_TRUE(DetailsSay("7.00 µs"));
  DoubleClick(chart, chart.RectOf("b1").center().toPoint());
  EXPECT_TRUE(chart.RectOf("b0").isEmpty());
}

TEST_F(RunViewsTest, TheRooflineSelects) {
  OpenTab(2);
  Choose(views_, "chart", "Roofline");
  auto& chart = Find<RooflineChart>(views_, "roofline");
  Click(chart, chart.PointOf(state_.run()->node_by_name["conv"]).toPoint());
  EXPECT_EQ(state_.selection().node, "conv");
}

TEST_F(RunViewsTest, TheGraphSelectsAndChangesColour) {
  OpenTab(3);
  const auto color = [&](const char* name) {
    const QPoint corner = Box(name).topRight() + QPoint(-6, 6);
    return graph_.grab().toImage().pixelColor(corner);
  };
  EXPECT_EQ(color("tail"), color("sum"));
  EXPECT_LT(color("conv").lightness(), color("tail").lightness());
  Choose(views_, "coloring", "By memory");
  EXPECT_LT(color("tail").lightness(), color("sum").lightness());
  Choose(views_, "coloring", "By device");
  EXPECT_NE(color("tail"), color("sum"));
  EXPECT_EQ(color("conv"), color("tail"));

  const QRect before = Box("tail");
  TurnWheel(graph_, before.center(), 2);
  Drag(graph_, before.center(), before.center() + QPoint(40, 0));
  EXPECT_GT(Box("tail").width(), before.width());
  EXPECT_NEAR(Box("tail").center().x(), before.center().x() + 40, 2);
  Click(graph_, Box("tail").center());
  EXPECT_EQ(state_.selection().node, "tail");
}

TEST_F(RunViewsTest, TheOriginalGraphSaysWhatBecameOfEachNode) {
  OpenTab(3);
  Choose(views_, "graph_kind", "Original");
  Click(graph_, Box("bias").center());
  EXPECT_TRUE(DetailsSay("Fused into\nconv"));
  Click(graph_, Box("unused").center());
  EXPECT_TRUE(DetailsSay("Did not run"));
}

TEST_F(RunViewsTest, ScopesFoldAndUnfold) {
  state_.SetRun(ChainRun({.nodes = 900, .per_scope = 10}));
  OpenTab(3);
  const QRect folded = Box("b1");
  EXPECT_TRUE(graph_.RectOf("b1/l0").isEmpty());
  DoubleClick(graph_, folded.center());
  const QRect inner = Box("b1/l0");
  EXPECT_TRUE(Box("b1").contains(inner));
  EXPECT_NEAR(Box("b1").top(), folded.top(), 1);
  QTest::keyClick(&graph_, Qt::Key_Return);
  EXPECT_TRUE(WaitUntil([&] { return graph_.RectOf("b1/l0").isEmpty(); }));

  state_.Select({.node = "b7/l3/n735"});
  EXPECT_TRUE(graph_.rect().contains(Box("b7/l3/n735").center()));
}

TEST_F(RunViewsTest, AFlatGraphFollowsTheSelection) {
  state_.SetRun(ChainRun({.nodes = 2000}));
  OpenTab(3);
  EXPECT_TRUE(graph_.rect().intersects(Box("n0")));
  EXPECT_TRUE(graph_.RectOf("n1500").isEmpty());
  state_.Select({.node = "n1500"});
  EXPECT_TRUE(graph_.rect().intersects(Box("n1500")));
}

TEST_F(RunViewsTest, ThePlacementTableGivesReasons) {
  OpenTab(3);
  Click(Find(views_, "as_table"));
  auto& table = Find<QTreeView>(views_, "placement");
  EXPECT_EQ(table.model()->rowCount(), state_.run()->nodes.size());
  EXPECT_EQ(table.model()->index(0, OpsModel::kReason).data(),
            "the default device");
  ClickCell(table, table.model()->index(0, OpsModel::kOp));
  EXPECT_EQ(state_.selection().node, "conv");
}

TEST_F(RunViewsTest, TheMemoryViewListsTheMomentThatIsClicked) {
  OpenTab(4);
  auto& chart = Find<MemoryChart>(views_, "memory_chart");
  auto& table = Find<QTreeView>(views_, "live_tensors");
  EXPECT_EQ(table.model()->rowCount(), 3);
  Click(chart, {qRound(chart.XAt(800'000)), 50});
  ASSERT_EQ(table.model()->rowCount(), 2);
  ClickCell(table, table.model()->index(0, 0));
  EXPECT_EQ(state_.selection().node, "tail");
  Click(Find(views_, "peak"));
  EXPECT_EQ(table.currentIndex().row(), 1);
}

TEST_F(RunViewsTest, EveryViewSavesAsAPicture) {
  const QTemporaryDir directory;
  for (int tab = 0; tab < views_.Titles().size(); ++tab) {
    OpenTab(tab);
    if (graph_.isVisible()) Box(kMarkupName);
    ASSERT_EQ(views_.SavePicture(directory.filePath("view.png")),
              absl::OkStatus());
    EXPECT_GT(QImage(directory.filePath("view.png")).width(), 600);
    ASSERT_EQ(views_.SavePicture(directory.filePath("view.svg")),
              absl::OkStatus());
    EXPECT_TRUE(QSvgRenderer(directory.filePath("view.svg")).isValid()) << tab;
  }
  EXPECT_FALSE(views_.SavePicture(directory.filePath("missing/view.png")).ok());
}

TEST_F(RunViewsTest, EveryViewTakesAnUntracedRunAndThenNone) {
  for (int tab = 0; tab < views_.Titles().size(); ++tab) {
    state_.SetRun(AnalyseRun(std::make_shared<const proto::Run>()));
    OpenTab(tab);
    QWidget& view = *views_.childAt(350, 150);
    Drag(view, {200, 30}, {300, 30});
    DoubleClick(view, {200, 60});
    EXPECT_FALSE(views_.grab().isNull());
    EXPECT_EQ(state_.selection(), Selection());
    state_.SetRun(nullptr);
    EXPECT_FALSE(Find(views_, "views").isVisible());
  }
}

}  // namespace

}  // namespace stepscope::gui
