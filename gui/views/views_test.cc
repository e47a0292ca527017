#include <gtest/gtest.h>

#include <QtWidgets/QComboBox>
#include <QtWidgets/QDialog>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QTabBar>
#include <QtWidgets/QTabWidget>
#include <QtWidgets/QTextBrowser>
#include <QtWidgets/QToolTip>

#include "gui/testing/gestures.h"
#include "gui/testing/sample_run.h"
#include "gui/views/config_panel.h"
#include "gui/views/details_view.h"
#include "gui/views/graph_canvas.h"
#include "gui/views/ops_view.h"
#include "gui/views/run_views.h"
#include "gui/views/timeline_view.h"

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

  QPoint SpanCenter(const QString& name) const {
    const NodeProfile& node = *state_.run()->FindNode(name);
    return timeline_.plot().SpanRect(node.lane, node.span).center().toPoint();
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
    const NodeProfile& node = *state_.run()->FindNode(name);
    const QPointF corner =
        timeline_.plot().SpanRect(node.lane, node.span).topLeft();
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
  Click(Find(views_, "by_op_type"));
  QHeaderView& header = *ops_.header();
  Click(*header.viewport(),
        {header.sectionViewportPosition(OpsModel::kOp) + 20, 5});
  ClickCell(ops_, ops_.model()->index(0, OpsModel::kOp));
  EXPECT_EQ(state_.selection().op_type, "AddV2");
  EXPECT_TRUE(details_.toPlainText().contains("sum"));
}

TEST_F(RunViewsTest, TheGraphSelectsAndChangesColour) {
  OpenTab(3);
  ASSERT_TRUE(WaitUntil([&] { return graph_.FindBox("sum") != nullptr; }));
  const auto box = [&](const char* name) {
    return graph_.ToWidget(graph_.FindBox(name)->rect).toRect();
  };
  const auto color = [&](const char* name) {
    return graph_.grab().toImage().pixelColor(box(name).topRight() +
                                              QPoint(-6, 6));
  };
  EXPECT_EQ(color("tail"), color("sum"));
  EXPECT_LT(color("conv").lightness(), color("tail").lightness());
  Click(Find(views_, "by_device"));
  EXPECT_NE(color("tail"), color("sum"));
  EXPECT_EQ(color("conv"), color("tail"));

  const QRect before = box("tail");
  TurnWheel(graph_, before.center(), 2);
  Drag(graph_, before.center(), before.center() + QPoint(40, 0));
  EXPECT_GT(box("tail").width(), before.width());
  EXPECT_NEAR(box("tail").center().x(), before.center().x() + 40, 2);
  Click(graph_, box("tail").center());
  EXPECT_EQ(state_.selection().node, "tail");
}

TEST_F(RunViewsTest, ALargeGraphFollowsTheSelection) {
  state_.SetRun(ChainRun(2000, 1, 0));
  OpenTab(3);
  ASSERT_TRUE(WaitUntil([&] { return graph_.FindBox("n0") != nullptr; }));
  EXPECT_EQ(graph_.FindBox("n1500"), nullptr);
  state_.Select({.node = "n1500"});
  ASSERT_TRUE(WaitUntil([&] { return graph_.FindBox("n1500") != nullptr; }));
  EXPECT_TRUE(
      graph_.ToWidget(graph_.FindBox("n1500")->rect).intersects(graph_.rect()));
}

class ConfigPanelTest : public testing::Test {
 protected:
  ConfigPanelTest() {
    panel_.resize(400, 500);
    ShowAndActivate(panel_);
  }

  QModelIndex Value(const QString& path) const {
    return model_.IndexOf(path, OptionsModel::kValue);
  }

  OptionsModel model_;
  ConfigPanel panel_{model_};
  QTreeView& tree_ = Find<QTreeView>(panel_, "settings");
};

TEST_F(ConfigPanelTest, SearchFindsANestedFieldAndAClickSetsAndResetsIt) {
  const QModelIndex growth = Value("gpu_options.allow_growth");
  EXPECT_TRUE(tree_.visualRect(growth).isEmpty());
  Click(Find(panel_, "settings_search"));
  Type("gpu GROWTH");
  EXPECT_FALSE(tree_.visualRect(growth).isEmpty());
  EXPECT_TRUE(tree_.visualRect(Value("placement_period")).isEmpty());

  ClickCell(tree_, growth);
  EXPECT_EQ(growth.data(), "true");
  EXPECT_TRUE(Find<QTextBrowser>(panel_, "settings_help")
                  .toPlainText()
                  .contains(model_.FieldAt(growth).help));
  ClickCell(tree_, growth);
  EXPECT_EQ(growth.data(), "false");
  ClickCell(tree_, growth.siblingAtColumn(OptionsModel::kReset));
  EXPECT_EQ(growth.data(), "default");
}

TEST_F(ConfigPanelTest, AVerdictThatArrivesLeavesTypingAlone) {
  const QModelIndex threads = Value("intra_op_parallelism_threads");
  ClickCell(tree_, threads);
  Type("12");
  model_.SetReport({}, {});
  PressReturn();
  EXPECT_EQ(threads.data(), "12");
}

TEST_F(ConfigPanelTest, AnEnumIsChosenFromAList) {
  const QModelIndex level = Value("graph_options.optimizer_options.opt_level");
  ClickCell(tree_, level);
  auto* choices = qobject_cast<QComboBox*>(tree_.indexWidget(level));
  ASSERT_NE(choices, nullptr);
  ASSERT_TRUE(WaitUntil([&] { return choices->view()->isVisible(); }));
  QTest::keyClick(choices->view(), Qt::Key_End);
  QTest::keyClick(choices->view(), Qt::Key_Return);
  EXPECT_EQ(level.data(), "L0");
}

TEST_F(ConfigPanelTest, AListIsEditedAsATable) {
  const QModelIndex pools = Value("session_inter_op_thread_pool");
  ClickCell(tree_, pools);
  auto* dialog = panel_.findChild<QDialog*>();
  ASSERT_NE(dialog, nullptr);
  ShowAndActivate(*dialog);
  Click(Find(*dialog, "add_row"));
  Type("3");
  QTest::keyClick(QApplication::focusWidget(), Qt::Key_Tab);
  Type("shared");
  dialog->accept();
  EXPECT_EQ(pools.data().toString().toStdString(),
            R"([{ num_threads: 3 global_name: "shared" }])");
}

}  // namespace

}  // namespace stepscope::gui
