#include <gtest/gtest.h>

#include <QtCore/QSemaphore>
#include <QtTest/QAbstractItemModelTester>
#include <QtTest/QTest>
#include <algorithm>
#include <random>
#include <vector>

#include "gui/models/graph_layout.h"
#include "gui/models/history_model.h"
#include "gui/models/latest_job.h"
#include "gui/models/ops_model.h"
#include "gui/testing/sample_run.h"

namespace stepscope::gui {
namespace {

constexpr auto kFatal = QAbstractItemModelTester::FailureReportingMode::Fatal;

std::string ColumnText(const QAbstractItemModel& model, int column) {
  QStringList cells;
  for (int row = 0; row < model.rowCount(); ++row) {
    cells.append(model.index(row, column).data().toString());
  }
  return cells.join('|').toStdString();
}

TEST(RunAnalysisTest, JoinsThePlanWithTheTrace) {
  const auto run = SampleRun();
  EXPECT_DOUBLE_EQ(run->median_step_ms, 1.1);
  EXPECT_EQ(run->devices, (QStringList{"CPU:0", "CPU:1"}));
  const NodeProfile& conv = *run->FindNode("conv");
  EXPECT_DOUBLE_EQ(conv.cost.time_us, 600);
  EXPECT_DOUBLE_EQ(conv.cost.share, 0.6);
  EXPECT_DOUBLE_EQ(conv.cost.gflops_per_second, 2);
  EXPECT_EQ(conv.inputs, (std::vector{0, 1}));
  EXPECT_EQ(conv.consumers.size(), 1) << "a data and a control edge are one";
  EXPECT_FALSE(run->FindNode("x")->ran());

  ASSERT_EQ(run->timeline.lanes.size(), 3);
  EXPECT_EQ(run->timeline.duration_ns, 1'000'000);
  EXPECT_EQ(run->timeline.lanes[0].thread(), "caller");
  EXPECT_EQ(run->timeline.lanes[1].thread(), "thread 1");
  EXPECT_EQ(run->timeline.lanes[2].device(), "CPU:1");
}

TEST(TimelineTest, OverlappingSpansGetLanesOfTheirOwn) {
  Timeline timeline;
  timeline.AddThread("CPU:0", "caller", {{10, 20, 1}, {0, 50, 0}, {20, 30, 2}});
  ASSERT_EQ(timeline.lanes.size(), 2);
  EXPECT_EQ(timeline.lanes[0].busy_ns(), 50);
  EXPECT_EQ(timeline.lanes[1].busy_ns(), 20);
}

TEST(TimelineTest, DrawsByThePixelAndLosesNoWideSpan) {
  constexpr int kPixels = 500;
  std::mt19937 random(1);
  std::vector<Span> spans;
  int64_t time = 0;
  for (int i = 0; i < 200'000; ++i) {
    const int64_t length = random() % 5000 == 0 ? 100'000 : random() % 50;
    spans.push_back({time, time + length, i});
    time += length + static_cast<int64_t>(random() % 10);
  }
  const Lane lane("CPU:0", "caller", spans);
  for (const int64_t range : {time, time / 30, int64_t{2000}}) {
    const int64_t begin = (time - range) / 2;
    const auto visible = lane.Visible(begin, begin + range, kPixels);
    EXPECT_LE(visible.size(), 2 * (kPixels + 1));
    for (const Span& span : lane.spans()) {
      if (span.end_ns > begin && span.begin_ns < begin + range &&
          span.duration_ns() > range / kPixels) {
        ASSERT_EQ(std::ranges::count(visible, &span), 1) << span.node;
      }
    }
  }
}

TEST(TimelineTest, PicksTheSpanUnderThePointerBeforeALongerNeighbour) {
  const Lane lane("CPU:0", "caller", {{0, 100, 0}, {101, 104, 1}});
  EXPECT_EQ(lane.At(102, 10)->node, 1);
  EXPECT_EQ(lane.At(108, 5)->node, 1);
  EXPECT_EQ(lane.At(120, 5), nullptr);
}

TEST(OpsModelTest, SortsGroupsAndFilters) {
  ViewState state;
  OpsModel model(state);
  const QAbstractItemModelTester tester(&model, kFatal);
  state.SetRun(SampleRun());
  EXPECT_EQ(ColumnText(model, OpsModel::kShare), "60.0%|20.0%|10.0%|10.0%");
  model.sort(OpsModel::kOp, Qt::AscendingOrder);
  EXPECT_EQ(ColumnText(model, OpsModel::kOp), "AddV2|Conv2D|Relu|Relu");

  model.SetGrouping(OpsModel::Grouping::kByOpType);
  EXPECT_EQ(ColumnText(model, OpsModel::kTime), "100 µs|600 µs|300 µs");
  EXPECT_EQ(ColumnText(model, OpsModel::kGflops), "–|2.00|–");
  state.Select({.node = "tail"});
  EXPECT_EQ(model.SelectedRow(), 2);

  state.SetFilter("TAIL");
  EXPECT_EQ(ColumnText(model, OpsModel::kTime), "100 µs");
  state.SetFilter("bias");
  EXPECT_EQ(ColumnText(model, OpsModel::kOp), "Conv2D") << "by a fused node";
}

TEST(HistoryModelTest, ListsRunsWithTheirSettings) {
  HistoryModel model;
  const QAbstractItemModelTester tester(&model, kFatal);
  model.SetEntries({{.run_id = 9,
                     .model_name = "<i>.pb",
                     .settings = {"inter_op_parallelism_threads=2"},
                     .median_step_ms = 1.5},
                    {.run_id = 4}});
  EXPECT_EQ(ColumnText(model, HistoryModel::kSettings), "inter_op=2|defaults");
  EXPECT_EQ(ColumnText(model, HistoryModel::kMedian), "1.50 ms|–");
  EXPECT_EQ(model.RowOf(4), 1);
  EXPECT_TRUE(
      model.index(0, 0).data(Qt::ToolTipRole).toString().contains("&lt;i&gt;"));
}

TEST(GraphLayoutTest, FlowsDownwardsWithoutConstants) {
  const auto run = SampleRun();
  const GraphLayout layout = LayOutGraph(*run, -1).value();
  EXPECT_EQ(layout.focus, -1);
  ASSERT_EQ(layout.boxes.size(), 5);
  EXPECT_EQ(layout.edges.size(), 5);
  for (const GraphLayout::Edge& edge : layout.edges) {
    EXPECT_LT(edge.curve.front().y(), edge.tip.y());
  }
  for (const GraphLayout::Box& a : layout.boxes) {
    EXPECT_TRUE(layout.bounds.contains(a.rect.center()));
    for (const GraphLayout::Box& b : layout.boxes) {
      EXPECT_EQ(a.rect.intersects(b.rect), &a == &b);
    }
  }
}

TEST(GraphLayoutTest, ALargeGraphIsCutToANeighbourhood) {
  const auto run = ChainRun(5000, 1, 3000);
  const GraphLayout layout = LayOutGraph(*run, -1).value();
  EXPECT_EQ(layout.total_nodes, 5000);
  EXPECT_EQ(layout.focus, 3000);
  EXPECT_EQ(layout.boxes.size(), kMaxGraphNodes);
  EXPECT_EQ(std::ranges::count(layout.boxes, true, &GraphLayout::Box::cut), 2);
  EXPECT_EQ(LayOutGraph(*run, 10)->boxes.front().node, 0);
}

TEST(GraphLayoutTest, SoIsASmallOneWithVeryManyEdges) {
  const GraphLayout layout = LayOutGraph(*ChainRun(200, 200, 5), -1).value();
  EXPECT_EQ(layout.focus, 5);
  EXPECT_LT(layout.boxes.size(), 40);
}

TEST(LatestJobTest, DropsAndCancelsStaleWork) {
  std::vector<std::string> delivered;
  QSemaphore started;
  QSemaphore overtaken;
  bool saw_cancellation = false;
  {
    LatestJob job;
    job.Start([&](const LatestJob::Context& context) {
      started.release();
      overtaken.acquire();
      saw_cancellation = context.cancellation.cancelled();
      context.post([&] { delivered.emplace_back("stale progress"); });
      started.release();
      return [&] { delivered.emplace_back("stale result"); };
    });
    started.acquire();
    job.Start([&](const LatestJob::Context& context) {
      overtaken.release();
      started.acquire();
      context.post([&] { delivered.emplace_back("progress"); });
      return [&] { delivered.emplace_back("result"); };
    });
    ASSERT_TRUE(QTest::qWaitFor([&] { return !job.running(); }, 60'000));
  }
  EXPECT_TRUE(saw_cancellation);
  EXPECT_EQ(delivered, (std::vector<std::string>{"progress", "result"}));
}

}  // namespace

}  // namespace stepscope::gui
