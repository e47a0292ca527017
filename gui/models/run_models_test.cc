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
#include "gui/models/live_tensors_model.h"
#include "gui/models/ops_model.h"
#include "gui/models/range_totals.h"
#include "gui/testing/sample_run.h"
#include "proto/stepscope/run.pb.h"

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
  EXPECT_DOUBLE_EQ(conv.cost.gflops_per_second(), 2);
  EXPECT_EQ(conv.inputs, (std::vector{0, 1}));
  EXPECT_EQ(conv.consumers.size(), 1) << "a data and a control edge are one";
  EXPECT_FALSE(run->FindNode("x")->ran());

  EXPECT_EQ(run->NodeRunningAs("bias"), run->node_by_name["conv"]);
  EXPECT_EQ(run->NodeRunningAs("unused"), -1);

  ASSERT_EQ(run->steps.size(), 3);
  const Timeline& timeline = run->steps[run->typical_step].timeline;
  ASSERT_EQ(timeline.threads().size(), 3);
  EXPECT_EQ(timeline.duration_ns, 1'000'000);
  EXPECT_EQ(timeline.threads()[0].thread(), "caller");
  EXPECT_EQ(timeline.threads()[1].thread(), "thread 1");
  EXPECT_EQ(timeline.threads()[2].device(), "CPU:1");
  EXPECT_EQ(timeline.lanes[Timeline::kCriticalLane].busy_ns(), 800'000);
  EXPECT_EQ(timeline.transfers.size(), 2);
}

TEST(RunAnalysisTest, ARunThatWasNotTracedHasOneEmptyStep) {
  const auto run = AnalyseRun(std::make_shared<const proto::Run>());
  ASSERT_EQ(run->steps.size(), 1);
  EXPECT_TRUE(run->steps[0].timeline.threads().empty());
  EXPECT_TRUE(
      LayOutGraph(*BuildGraph(run, GraphKind::kCost), {}, -1)->boxes.empty());
}

TEST(RangeTotalsTest, CountsSpansAsFarAsTheyLieInTheRange) {
  const auto run = SampleRun();
  const RangeTotals totals =
      SumRange(*run, run->steps[0].timeline, 200'000, 650'000);
  EXPECT_EQ(totals.calls, 3);
  EXPECT_EQ(totals.busy_ns, 400'000 + 100'000 + 50'000);
  EXPECT_EQ(run->op_types[totals.op_types.at(1).index].op, "Relu");
  EXPECT_EQ(totals.op_types[1].time_ns, 150'000);
}

TEST(ScopeTreeTest, MergesLoneScopesAndKeepsANodeBesideItsScope) {
  const ScopeTree tree({"a/b/x", "a/b", "a/b/y", "lone/deep/z", "m/n/o/p",
                        "m/n/o/q", "/", "//"});
  QStringList shape;
  for (const ScopeTree::Item& item : tree.items())
    shape.append(QString::number(item.depth) + item.label +
                 (item.is_scope() ? "{" : ""));
  EXPECT_EQ(shape.join(' ').toStdString(),
            "0{ 1/ 1// 1a{ 2b 2b{ 3x 3y 1lone/deep/z 1m/n/o{ 2p 2q");
  EXPECT_TRUE(tree.Contains(tree.FindScope("a/b"), tree.LeafOf(2)));
  EXPECT_FALSE(tree.Contains(tree.FindScope("a/b"), tree.LeafOf(1)));
}

TEST(ViewStateTest, GoesThroughTheMatchesByCost) {
  ViewState state;
  state.SetRun(SampleRun());
  state.SetFilter("relu");
  for (const char* expected : {kMarkupName, "tail", kMarkupName}) {
    state.SelectNextMatch();
    EXPECT_EQ(state.selection().node, expected);
  }
}

TEST(LiveTensorsModelTest, ListsWhatIsAliveAtAMoment) {
  ViewState state;
  state.SetRun(SampleRun());
  LiveTensorsModel model(state);
  const QAbstractItemModelTester tester(&model, kFatal);
  const AllocatorUse& use = state.step().memory.at(0).use();
  EXPECT_EQ(use.peak.bytes, 4096 + 2048 + 1024);
  model.Show(&use, use.peak.time_ns);
  EXPECT_EQ(ColumnText(model, LiveTensorsModel::kBytes),
            "4.00 KiB|2.00 KiB|1.00 KiB");
  model.Show(&use, 50'000);
  EXPECT_EQ(ColumnText(model, LiveTensorsModel::kTensor), "conv:0");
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
  EXPECT_EQ(model.SelectedIndex().row(), 2);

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

TEST(HistoryModelTest, FiltersByEveryWord) {
  HistoryModel model;
  const QAbstractItemModelTester tester(&model, kFatal);
  const HistoryEntry first = {
      .run_id = 1, .model_name = "a.pb", .settings = {"threads=2"}};
  model.SetEntries({first});
  model.SetEntries(
      {{.run_id = 2, .model_name = "a.pb", .name = "Best"}, first});
  EXPECT_EQ(ColumnText(model, HistoryModel::kName), "Best|a.pb");
  model.SetFilter("A.PB threads");
  EXPECT_EQ(ColumnText(model, HistoryModel::kId), "1");
}

TEST(OpsModelTest, SumsNameScopesAsATree) {
  ViewState state;
  OpsModel model(state);
  const QAbstractItemModelTester tester(&model, kFatal);
  model.SetGrouping(OpsModel::Grouping::kByScope);
  state.SetRun(ChainRun({.nodes = 18, .costliest = 13, .per_scope = 3}));
  EXPECT_EQ(ColumnText(model, OpsModel::kNode), "b1|b0");
  EXPECT_EQ(ColumnText(model, OpsModel::kTime), "13.0 µs|9.00 µs");
  EXPECT_EQ(model.SelectionAt(model.index(0, 0, model.index(0, 0))).scope,
            "b1/l1");
  state.SetFilter("n17");
  EXPECT_EQ(ColumnText(model, OpsModel::kTime), "1.00 µs");
}

std::string EdgesOf(GraphKind kind) {
  const auto graph = BuildGraph(SampleRun(), kind);
  QStringList edges;
  for (const NodeGraph::Edge& edge : graph->edges) {
    if (!edge.is_control)
      edges.append(graph->nodes[edge.from].name + '>' +
                   graph->nodes[edge.to].name);
  }
  return edges.join(' ').replace(kMarkupName, "side").toStdString();
}

TEST(NodeGraphTest, EachKindHasItsOwnNodes) {
  EXPECT_EQ(EdgesOf(GraphKind::kOriginal),
            "x>conv conv>bias x>side bias>tail tail>sum side>sum x>unused");
  EXPECT_EQ(EdgesOf(GraphKind::kOptimised),
            "x>conv x>side conv>tail tail>sum side>sum");
  EXPECT_EQ(EdgesOf(GraphKind::kPartitioned),
            "x>conv x>side conv>tail tail>send send>recv recv>sum side>sum");
  EXPECT_EQ(EdgesOf(GraphKind::kCost), "conv>tail side>sum tail>sum");
  EXPECT_EQ(BuildGraph(SampleRun(), GraphKind::kOriginal)->totals[0].time_us,
            1000)
      << "a fused kernel counts once";
}

TEST(GraphLayoutTest, FlowsDownwardsAndMarksEdgesBetweenDevices) {
  const GraphLayout layout =
      LayOutGraph(*BuildGraph(SampleRun(), GraphKind::kOptimised), {}, -1)
          .value();
  ASSERT_EQ(layout.boxes.size(), 5);
  ASSERT_EQ(layout.edges.size(), 5);
  EXPECT_EQ(std::ranges::count(layout.edges, true,
                               &GraphLayout::Edge::crosses_devices),
            2);
  EXPECT_EQ(std::ranges::max(layout.edges, {}, &GraphLayout::Edge::bytes).shape,
            "float32[1024]");
  for (const GraphLayout::Edge& edge : layout.edges)
    EXPECT_LT(edge.route.curve.front().y(), edge.route.tip.y());
  for (const GraphLayout::Box& a : layout.boxes) {
    EXPECT_TRUE(layout.bounds.contains(a.rect.center()));
    for (const GraphLayout::Box& b : layout.boxes)
      EXPECT_EQ(a.rect.intersects(b.rect), &a == &b);
  }
}

TEST(GraphLayoutTest, AnUnfoldedScopeSurroundsExactlyWhatIsInIt) {
  const auto graph = BuildGraph(ChainRun({.nodes = 27, .per_scope = 3}),
                                GraphKind::kOptimised);
  const ScopeTree& tree = graph->scopes;
  const GraphLayout layout =
      LayOutGraph(*graph,
                  {tree.FindScope("b1"), tree.FindScope("b1/l2"),
                   tree.FindScope("b0/l0")},
                  -1)
          .value();
  ASSERT_EQ(layout.boxes.size(), 9)
      << "b0 is folded, whatever is unfolded in it";
  for (const GraphLayout::Box& a : layout.boxes) {
    for (const GraphLayout::Box& b : layout.boxes) {
      if (&a == &b) continue;
      EXPECT_EQ(a.rect.contains(b.rect), tree.Contains(a.item, b.item));
    }
  }
}

TEST(GraphLayoutTest, ALargeScopeIsCutToANeighbourhood) {
  const auto graph = BuildGraph(ChainRun({.nodes = 5000, .costliest = 3000}),
                                GraphKind::kCost);
  const GraphLayout layout = LayOutGraph(*graph, {}, -1).value();
  EXPECT_NE(layout.Find(graph->FindNodeItem("n3000")), nullptr);
  EXPECT_EQ(layout.left_out, 5000 - kMaxGraphBoxes);
  EXPECT_EQ(std::ranges::count(layout.boxes, true, &GraphLayout::Box::cut), 2);
  EXPECT_NE(LayOutGraph(*graph, {}, graph->FindNodeItem("n10"))
                ->Find(graph->FindNodeItem("n0")),
            nullptr);
}

TEST(GraphLayoutTest, SoIsASmallOneWithVeryManyEdges) {
  const auto graph =
      BuildGraph(ChainRun({.nodes = 200, .fan_in = 200}), GraphKind::kCost);
  EXPECT_LT(LayOutGraph(*graph, {}, -1)->boxes.size(), 40);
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

TEST(EdgeLabelTest, KeepsClearOfWhatIsTaken) {
  const QPointF middle(100, 50);
  const QSizeF size(40, 10);
  const QRectF on_the_right(140, 0, 50, 100);
  const QRectF on_the_left(0, 0, 60, 100);
  EXPECT_EQ(PlaceEdgeLabel(middle, size, {}), QRectF(106, 45, 40, 10));
  EXPECT_EQ(PlaceEdgeLabel(middle, size, {on_the_right}),
            QRectF(54, 45, 40, 10));
  EXPECT_FALSE(
      PlaceEdgeLabel(middle, size, {on_the_right, on_the_left}).has_value());
}

}  // namespace

}  // namespace stepscope::gui
