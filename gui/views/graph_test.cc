#include <QtCore/QTemporaryDir>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QLabel>

#include "gui/models/placement_model.h"
#include "gui/views/graph/graph_labels.h"
#include "gui/views/run_views_fixture.h"

namespace stepscope::gui {
namespace {

TEST_F(RunViewsTest, TheGraphSelectsAndChangesColour) {
  OpenTab(3);
  const auto color = [&](const char* name) {
    const QPoint corner = Box(name).topRight() + QPoint(-4, 4);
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
  Click(Find(views_, "repeats"));
  const QRect folded = Box("b1");
  EXPECT_TRUE(graph_.RectOf("b1/l0").isEmpty());
  DoubleClick(graph_, folded.center());
  const QRect inner = Box("b1/l0");
  EXPECT_TRUE(Box("b1").contains(inner));
  EXPECT_TRUE(graph_.rect().contains(Box("b1"))) << "the view follows";
  QTest::keyClick(&graph_, Qt::Key_Return);
  EXPECT_TRUE(WaitUntil([&] { return graph_.RectOf("b1/l0").isEmpty(); }));

  state_.Select({.node = "b7/l3/n735"});
  EXPECT_TRUE(graph_.rect().contains(Box("b7/l3/n735").center()));
}

TEST_F(RunViewsTest, AFlatGraphFollowsTheSelection) {
  state_.SetRun(ChainRun({.nodes = 2000}));
  OpenTab(3);
  Click(Find(views_, "repeats"));
  EXPECT_TRUE(graph_.rect().intersects(Box("n0")));
  EXPECT_TRUE(graph_.RectOf("n1500").isEmpty());
  state_.Select({.node = "n1500"});
  EXPECT_TRUE(graph_.rect().intersects(Box("n1500")));
}

TEST_F(RunViewsTest, BlocksThatAreAlikeFoldIntoOneBox) {
  state_.SetRun(ChainRun({.nodes = 65, .costliest = -1, .per_scope = 10}));
  OpenTab(3);
  const QString row = "b0/l0 … l5";
  Click(graph_, Box(row).center());
  EXPECT_EQ(graph_.Scene().Kind(graph_.SelectedItem()), "6 × 10 nodes");
  EXPECT_TRUE(DetailsSay("60.0 µs"));
  EXPECT_TRUE(graph_.RectOf("b0/l3").isEmpty());
  DoubleClick(graph_, Box(row).center());
  const QRect inner = Box("b0/l3");
  EXPECT_TRUE(Box(row).contains(inner));
}

TEST_F(RunViewsTest, TheWholeGraphHasLabelsAMinimapAndAPicture) {
  state_.SetRun(ChainRun({.nodes = 100, .costliest = 40}));
  OpenTab(3);
  Click(Find(views_, "repeats"));
  Box("n0");
  const QRectF map = graph_.MinimapRect();
  Click(graph_, QPointF(map.center().x(), map.bottom() - 2).toPoint());
  EXPECT_TRUE(graph_.rect().contains(Box("n98")));

  const QTemporaryDir folder;
  ASSERT_EQ(views_.SavePicture(folder.filePath("graph.png")), absl::OkStatus());
  EXPECT_GT(QImage(folder.filePath("graph.png")).height(),
            100 * kGraphBoxSize.height());

  QTest::keyClick(&graph_, Qt::Key_Home);
  EXPECT_TRUE(graph_.MinimapRect().isEmpty());
  EXPECT_LT(Box("n40").height(), 6);
  const std::vector<GraphLabel> labels =
      PlaceGraphLabels(graph_.Scene(), graph_.fontMetrics());
  ASSERT_GT(labels.size(), 15);
  EXPECT_EQ(labels.front().text, "AddN  5.00 µs")
      << "the costliest comes first";
  EXPECT_EQ(labels.front().rect.height(), graph_.fontMetrics().height());
}

TEST_F(RunViewsTest, TheCostGraphSizesNodesAndMarksTheCriticalPath) {
  OpenTab(3);
  Choose(views_, "graph_kind", "Cost graph");
  EXPECT_GT(Box("conv").height(), Box(kMarkupName).height());
  EXPECT_GT(Box(kMarkupName).height(), Box("tail").height());
  const NodeGraph& graph = *graph_.graph();
  EXPECT_EQ(std::ranges::count(graph_.arrangement().edges, true,
                               &GraphLayout::Edge::is_critical),
            2);
  EXPECT_EQ(CostLines(graph.totals[graph.FindNodeItem("conv")]).at(0),
            "ideal 24.0 µs  ·  critical");
  Click(graph_, Box(kMarkupName).center());
  EXPECT_TRUE(DetailsSay("500 µs of slack"));
}

TEST_F(RunViewsTest, TheGraphIsColouredByChange) {
  state_.SetRun(ChainRun({.nodes = 4, .costliest = 1}));
  state_.SetBaseline(ChainRun({.nodes = 5, .costliest = 2}));
  OpenTab(3);
  Choose(views_, "coloring", "By change");
  const auto color = [&](const char* name) {
    const QPoint corner = Box(name).topRight() + QPoint(-4, 4);
    return graph_.grab().toImage().pixelColor(corner);
  };
  EXPECT_GT(color("n1").red(), color("n1").blue() + 100);
  EXPECT_GT(color("n2").blue(), color("n2").red() + 100);
  EXPECT_EQ(color("n0"), color("n3"));
  EXPECT_TRUE(Find<QLabel>(views_, "extent")
                  .text()
                  .contains("took 1.00 µs there are gone"));
}

TEST_F(RunViewsTest,
       PlacementListsCrossingsAndEachDevicesNodesWithWholeReasons) {
  state_.SetRun(GpuRun());
  OpenTab(3);
  Click(Find(views_, "as_table"));
  auto& table = Find<QTreeView>(views_, "placement");
  const QAbstractItemModel& rows = *table.model();
  ASSERT_EQ(rows.rowCount(), 3);
  const auto cell = [&](int group, int column) {
    return rows.index(0, column, rows.index(group, 0));
  };
  EXPECT_EQ(cell(0, PlacementModel::kWhy).data(),
            "2.00 KiB from CPU:0 to GPU:0");
  EXPECT_EQ(cell(0, PlacementModel::kTime).data(), "50.0 µs");
  EXPECT_EQ(rows.index(2, 0).data(), "GPU:0  ·  1 node  ·  200 µs");
  const QModelIndex reason = cell(2, PlacementModel::kWhy);
  EXPECT_EQ(reason.data(), kLongReason);
  QApplication::processEvents();
  EXPECT_GT(table.visualRect(reason).height(),
            3 * table.fontMetrics().height());
  ClickCell(table, reason);
  EXPECT_EQ(state_.selection().node, "matmul");
}

}  // namespace
}  // namespace stepscope::gui
