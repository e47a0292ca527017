#include <gtest/gtest.h>

#include <QtCore/QSemaphore>
#include <QtCore/QSet>
#include <QtTest/QAbstractItemModelTester>
#include <QtTest/QTest>
#include <algorithm>
#include <random>
#include <vector>

#include "gui/models/advice_text.h"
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
  const Timeline& timeline = run->timeline;
  ASSERT_EQ(timeline.threads().size(), 3);
  EXPECT_EQ(timeline.duration_ns, 4'000'000);
  EXPECT_EQ(timeline.steps[2].begin_ns, 3'000'000);
  EXPECT_EQ(timeline.threads()[0].thread(), "caller");
  EXPECT_EQ(timeline.threads()[1].thread(), "thread 1");
  EXPECT_EQ(timeline.threads()[2].device(), "CPU:1");
  EXPECT_EQ(timeline.summary().critical_path_ns,
            (std::vector<int64_t>{800'000, 1'600'000, 800'000}));
  EXPECT_EQ(timeline.transfers.size(), 6);
  EXPECT_EQ(conv.slack_us, 0);
  EXPECT_EQ(run->FindNode(kMarkupName)->slack_us, 500);
  EXPECT_DOUBLE_EQ(conv.cost.ideal_us, 24);
}

TEST(RunAnalysisTest, ARunThatWasNotTracedHasOneEmptyStep) {
  const auto run = AnalyseRun(std::make_shared<const proto::Run>());
  ASSERT_EQ(run->steps.size(), 1);
  EXPECT_TRUE(run->timeline.threads().empty());
  EXPECT_TRUE(
      LayOutGraph(*BuildGraph(run, GraphKind::kCost), {}, -1)->boxes.empty());
}

TEST(RangeTotalsTest, CountsSpansAsFarAsTheyLieInTheRange) {
  const auto run = SampleRun();
  const RangeTotals totals = SumRange(*run, run->timeline, 200'000, 650'000);
  EXPECT_EQ(totals.calls, 3);
  EXPECT_EQ(totals.busy_ns, 400'000 + 100'000 + 50'000);
  EXPECT_EQ(run->op_types[totals.op_types.at(1).index].op, "Relu");
  EXPECT_EQ(totals.op_types[1].time_ns, 150'000);
}

TEST(ScopeTreeTest, MergesLoneScopesAndPutsANodeInTheScopeOfItsName) {
  const ScopeTree tree({"a/b/x", "a/b", "a/b/y", "lone/deep/z", "m/n/o/p",
                        "m/n/o/q", "/", "//"});
  QStringList shape;
  for (const ScopeTree::Item& item : tree.items())
    shape.append(QString::number(item.depth) + item.label +
                 (item.is_scope() ? "{" : ""));
  EXPECT_EQ(shape.join(' ').toStdString(),
            "0{ 1/{ 2 2() 1a/b{ 2(b) 2x 2y 1lone/deep/z 1m/n/o{ 2p 2q");
  EXPECT_TRUE(tree.Contains(tree.FindScope("a/b"), tree.LeafOf(2)));
  EXPECT_EQ(tree[tree.LeafOf(1)].path, "a/b");
}

TEST(ScopeTreeTest, LeavesOutTheScopesOfCalls) {
  const ScopeTree tree({"x", "StatefulPartitionedCall/y",
                        "StatefulPartitionedCall/net/a",
                        "StatefulPartitionedCall/net/PartitionedCall/b"});
  QStringList labels;
  for (const ScopeTree::Item& item : tree.items()) labels.append(item.label);
  EXPECT_EQ(labels.join(' ').toStdString(), " net b a y x");
  EXPECT_GT(tree.FindScope("StatefulPartitionedCall/net"), 0);
}

TEST(ScopeTreeTest, TheShortestNamesStillDiffer) {
  std::vector<QString> names = {"x"};
  for (int block = 10; block < 16; ++block) {
    for (const char* layer : {"conv_1", "conv_2"})
      names.push_back(QString("a_very_long_model/block_%1/%2/convolution")
                          .arg(block)
                          .arg(layer));
  }
  const ScopeTree tree(names);
  QSet<QString> shortest;
  for (int node = 0; node < std::ssize(names); ++node)
    shortest.insert(tree.ShorterPaths(tree.LeafOf(node)).last());
  EXPECT_EQ(shortest.size(), names.size());
  EXPECT_EQ(tree.ShorterPaths(tree.LeafOf(1)).at(1),
            "block_10/conv_1/convolution");
}

TEST(RangeMaxTest, FindsTheFirstLargestOfAnyStretch) {
  std::mt19937 random(1);
  std::vector<int64_t> values(100);
  for (int64_t& value : values) value = static_cast<int64_t>(random() % 20);
  const auto value_at = [&](int i) { return values[i]; };
  const RangeMax index(100, value_at);
  for (int first = 0; first < 100; ++first) {
    for (int limit = first + 1; limit <= 100; ++limit)
      ASSERT_EQ(
          index.Find(first, limit, value_at),
          std::max_element(values.begin() + first, values.begin() + limit) -
              values.begin());
  }
}

TEST(PartStripTest, TotalsAnyRange) {
  const auto run =
      ChainRun({.nodes = 100, .costliest = -1, .steps = 2, .pause_ns = 500});
  const PartStrip& parts = run->timeline.summary().parts;
  const PartStrip::Totals totals = parts.Until(70 * 1500 + 1200);
  EXPECT_EQ(totals[static_cast<int>(StepPart::kCompute)], 71 * 1000);
  EXPECT_EQ(totals[static_cast<int>(StepPart::kIdle)], 70 * 500 + 200);
  EXPECT_EQ(parts.At(1200).part, StepPart::kIdle);
  EXPECT_NEAR(run->timeline.lanes[1].BusyShare(0, 60 * 1500), 2.0 / 3, 1e-9);
}

TEST(ViewStateTest, AVeryLargeRunGetsItsSummaryAndMemoryLater) {
  ViewState state;
  state.SetRun(ChainRun({.nodes = 1000, .costliest = -1, .repeats = 1001}));
  EXPECT_EQ(state.memory(), nullptr);
  ASSERT_TRUE(
      QTest::qWaitFor([&] { return state.memory() != nullptr; }, 60'000));
  EXPECT_GT(state.memory()->peak_bytes, 0);
  EXPECT_EQ(state.run()->timeline.summary().critical_path_ns.at(0), 2'000'000);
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
  const AllocatorUse& use = state.memory()->steps[0].at(0).use();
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
  EXPECT_EQ(ColumnText(model, HistoryModel::kName), "inter_op=2|defaults");
  EXPECT_EQ(ColumnText(model, HistoryModel::kMedian), "1.50 ms|–");
  EXPECT_EQ(model.IndexOf(4).row(), 1);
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
  EXPECT_EQ(ColumnText(model, HistoryModel::kName), "Best|threads=2");
  model.SetFilter("A.PB threads");
  EXPECT_EQ(ColumnText(model, HistoryModel::kId), "1");
}

TEST(HistoryModelTest, GroupsTheRunsOfASearch) {
  HistoryModel model;
  const QAbstractItemModelTester tester(&model, kFatal);
  model.SetEntries({{.run_id = 3, .name = "tuning: trial 1", .search_id = 5},
                    {.run_id = 2},
                    {.run_id = 1, .name = "tuning: start", .search_id = 5}});
  EXPECT_EQ(ColumnText(model, HistoryModel::kName), "defaults|search, 2 runs");
  EXPECT_EQ(model.IndexOf(3).parent(), model.index(1, 0));
  EXPECT_EQ(model.IndexOf(3).siblingAtColumn(HistoryModel::kModel).data(),
            "trial 1");
}

TEST(AdviceTextTest, SaysWhereToChangeInputsOnlyOnce) {
  EXPECT_EQ(
      WithoutFlags("a; give one with --feed x\nb; give one with --shape y")
          .toStdString(),
      "a; change that under Model.\nb.");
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

TEST(GraphLayoutTest, AnEdgeReachesItsRealEndInsideAnUnfoldedScope) {
  const auto graph = BuildGraph(ChainRun({.nodes = 27, .per_scope = 3}),
                                GraphKind::kOptimised);
  const ScopeTree& tree = graph->scopes;
  const GraphLayout layout =
      LayOutGraph(*graph, {tree.FindScope("b1"), tree.FindScope("b1/l0")}, -1)
          .value();
  const auto edge = std::ranges::find(layout.edges, tree.FindScope("b0"),
                                      &GraphLayout::Edge::from);
  ASSERT_NE(edge, layout.edges.end());
  EXPECT_EQ(edge->to, graph->FindNodeItem("b1/l0/n9"));
  EXPECT_NEAR(edge->route.tip.y(), layout.Find(edge->to)->rect.top(), 2);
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
