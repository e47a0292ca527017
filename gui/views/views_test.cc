#include <gtest/gtest.h>

#include <QtCore/QTemporaryDir>
#include <QtGui/QClipboard>
#include <QtSvg/QSvgRenderer>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QLabel>

#include "gui/models/ops_model.h"
#include "gui/views/memory/memory_view.h"
#include "gui/views/ops/icicle_chart.h"
#include "gui/views/ops/roofline_chart.h"
#include "gui/views/overview/overview_charts.h"
#include "gui/views/run_views_fixture.h"
#include "gui/views/widgets/theme.h"
#include "proto/stepscope/run.pb.h"

namespace stepscope::gui {
namespace {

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

TEST_F(RunViewsTest, TheMemoryViewListsTheMomentThatIsClicked) {
  OpenTab(4);
  auto& chart = Find<MemoryChart>(views_, "memory_chart");
  auto& table = Find<QTreeView>(views_, "live_tensors");
  EXPECT_EQ(table.model()->rowCount(), 3);
  Click(chart, {qRound(chart.XAt(800'000)), 5});
  ASSERT_EQ(table.model()->rowCount(), 2);
  ClickCell(table, table.model()->index(0, 0));
  EXPECT_EQ(state_.selection().node, "tail");
  Click(Find(views_, "peak"));
  EXPECT_EQ(table.currentIndex().row(), 1);
}

TEST_F(RunViewsTest, EachTensorIsABandThatCanBeClicked) {
  OpenTab(4);
  auto& chart = Find<MemoryChart>(views_, "memory_chart");
  const auto click = [&](double time_ns, double bytes) {
    Click(chart, QPointF(chart.XAt(time_ns), chart.YAt(bytes)).toPoint());
    return state_.selection().node;
  };
  EXPECT_EQ(click(650'000, 2000), "conv");
  EXPECT_EQ(click(650'000, 4096 + 500), kMarkupName);
  EXPECT_EQ(click(650'000, 4096 + 1024 + 1000), "tail");
  EXPECT_EQ(click(800'000, 500), kMarkupName)
      << "it sinks when conv's is freed";
}

TEST_F(RunViewsTest, ColumnsThatWouldBeEmptyAreHidden) {
  OpenTab(2);
  EXPECT_FALSE(ops_.isColumnHidden(OpsModel::kGflops));
  state_.SetRun(ChainRun({.nodes = 3}));
  EXPECT_TRUE(ops_.isColumnHidden(OpsModel::kGflops));
  EXPECT_TRUE(ops_.isColumnHidden(OpsModel::kCalls));
}

TEST_F(RunViewsTest, TheCriticalPathIsAShareOfItsOwnStep) {
  const auto labels = Find(views_, "overview").findChildren<QLabel*>();
  const auto remark =
      std::ranges::find(labels, "of a traced step", &QLabel::text);
  ASSERT_NE(remark, labels.end());
  EXPECT_EQ((*(remark - 1))->text(), "80.0%");
}

TEST_F(RunViewsTest, ARightClickOffersTheNodeInEveryView) {
  const auto copied = [&](QWidget& widget, QPoint position) {
    state_.Select({});
    QApplication::clipboard()->clear();
    RightClick(widget, position);
    ClickEntry("Copy the name");
    return QApplication::clipboard()->text();
  };
  OpenTab(1);
  EXPECT_EQ(copied(*timeline_.viewport(), SpanCenter("conv")), "conv");
  OpenTab(2);
  EXPECT_EQ(copied(*ops_.viewport(),
                   ops_.visualRect(ops_.model()->index(1, 0)).center()),
            kMarkupName);
  OpenTab(3);
  EXPECT_EQ(copied(graph_, Box("tail").center()), "tail");
  OpenTab(4);
  auto& chart = Find<MemoryChart>(views_, "memory_chart");
  EXPECT_EQ(
      copied(chart, QPointF(chart.XAt(50'000), chart.YAt(2000)).toPoint()),
      "conv");
}

TEST_F(RunViewsTest, ADarkMenuHasABorder) {
  ApplyTheme(ThemeChoice::kDark);
  OpenTab(3);
  RightClick(graph_, Box("tail").center());
  const QImage menu = QApplication::activePopupWidget()->grab().toImage();
  QApplication::activePopupWidget()->close();
  EXPECT_GT(menu.pixelColor(0, 8).lightness(),
            menu.pixelColor(2, 8).lightness() + 30);
  ApplyTheme(ThemeChoice::kLight);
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
