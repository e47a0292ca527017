// Functions, branches, loops and variables, on whole steps. The conformance
// tests compare more of this with TensorFlow; these need no Python, so that
// they can run under the sanitizers.

#include <algorithm>
#include <thread>

#include "gtest/gtest.h"
#include "proto/stepscope/options.pb.h"
#include "proto/stepscope/plan.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/graph/function.h"
#include "runtime/graph/graph_testing.h"
#include "runtime/graph/node_error.h"
#include "runtime/ops/op_testing.h"
#include "runtime/ops/resource_store.h"
#include "runtime/session/session.h"
#include "runtime/trace/spans.h"

namespace stepscope {
namespace {

constexpr DType kFloat = DType::kFloat32;

// Feeds "x", and fetches "y".
absl::StatusOr<float> Compute(Session& session, float x,
                              const StepOptions& options = {}) {
  ASSIGN_OR_RETURN(const auto step, session.Prepare({{"x"}, {"y"}}));
  ASSIGN_OR_RETURN(const std::vector<Tensor> fetches,
                   step->Run({Tensor::Scalar(x)}, options));
  return *fetches[0].data<float>();
}

std::unique_ptr<Session> Open(const Graph& graph,
                              const SessionHost& host = {}) {
  proto::Options options;
  options.mutable_config()->set_inter_op_parallelism_threads(3);
  return Session::Create(graph, options, host).value();
}

// y = x; while (y < 100) y = y * 2, in the old style.
Graph DoublingLoop() {
  Graph graph;
  AddPlaceholder(graph, "x");
  AddConstant(graph, "limit", Tensor::Scalar(100.F));
  AddNode(graph, "enter", "Enter", {"x"}, {{"frame_name", "loop"}});
  AddNode(graph, "enter_limit", "Enter", {"limit"},
          {{"frame_name", "loop"}, {"is_constant", true}});
  const NodeId next = graph.size() + 6;
  graph.Add({.name = "merge",
             .op = "Merge",
             .inputs = {*graph.ResolveTensor("enter"), {next, 0}}});
  AddNode(graph, "less", "Less", {"merge", "enter_limit"});
  AddNode(graph, "switch", "Switch", {"merge", "less"});
  AddNode(graph, "pivot", "Identity", {"switch:1"});
  AddNode(graph, "two", "Const", {"^pivot"},
          {{"dtype", kFloat}, {"value", Literal(Tensor::Scalar(2.F))}});
  AddNode(graph, "double", "Mul", {"pivot", "two"});
  AddNode(graph, "next", "NextIteration", {"double"});
  AddNode(graph, "y", "Exit", {"switch:0"});
  return graph;
}

// name(a) = op(a, a)
void AddFunction(Graph& graph, const std::string& name, const std::string& op,
                 const std::string& output, DType result = kFloat) {
  const std::vector<FunctionTensor> inputs(op == name ? 1 : 2, {.node = ~0});
  graph.AddFunction(std::make_shared<Function>(
      Function{.name = name,
               .arguments = {{"a", kFloat}},
               .outputs = {{output, result}},
               .body = {{.name = "work", .op = op, .inputs = inputs}},
               .results = {{0, output}}}));
}

TEST(OldStyleLoop, RunsAnyNumberOfIterationsFromManyThreads) {
  const auto session = Open(DoublingLoop());
  std::vector<std::jthread> callers(3);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (const auto& [x, y] : {std::pair(3.F, 192.F), {500, 500}, {50, 100}})
        EXPECT_EQ(Compute(*session, x).value(), y);
    });
  }
}

TEST(OldStyleLoop, TracesEachIterationAndSumsItsCost) {
  tensorflow::RunOptions traced;
  traced.set_trace_level(tensorflow::RunOptions::FULL_TRACE);
  tensorflow::RunMetadata metadata;
  proto::PlanReport plan;
  ASSERT_TRUE(
      Compute(
          *Open(DoublingLoop()), 3,
          {.run_options = &traced, .metadata = &metadata, .plan_report = &plan})
          .ok());
  const auto& executions = metadata.step_stats().dev_stats(0).node_stats();
  EXPECT_EQ(std::ranges::count(executions, "double",
                               &tensorflow::NodeExecStats::node_name),
            6);
  EXPECT_EQ(std::ranges::count(executions, "less",
                               &tensorflow::NodeExecStats::node_name),
            7);
  EXPECT_EQ(std::ranges::find(plan.nodes(), "double", &proto::PlannedNode::name)
                ->flops(),
            6);
}

TEST(OldStyleLoop, IsTheParentOfItsCallsWhichShareTheirDetails) {
  tensorflow::RunOptions traced;
  traced.set_trace_level(tensorflow::RunOptions::FULL_TRACE);
  const auto session = Open(DoublingLoop());
  proto::Trace trace;
  for (const float x : {3.F, 1e-20F})
    ASSERT_TRUE(
        Compute(*session, x, {.run_options = &traced, .trace = &trace}).ok());
  ASSERT_EQ(CheckTrace(trace), absl::OkStatus());
  const proto::TraceStep& step = trace.steps(1);
  int doublings = 0;
  for (int row = 0; row < CountSpans(step); ++row) {
    const TraceSpan span = SpanAt(step, row);
    if (trace.names(trace.graphs(step.graph()).nodes(span.node).name()) !=
        "double")
      continue;
    ++doublings;
    ASSERT_NE(span.parent, kNoRow);
    const TraceSpan loop = SpanAt(step, span.parent);
    EXPECT_EQ(loop.kind, proto::SPAN_CONTROL_FLOW);
    EXPECT_LE(span.start_unix_ns + span.duration_ns,
              loop.start_unix_ns + loop.duration_ns);
  }
  EXPECT_EQ(doublings, 74);
  EXPECT_LT(trace.details_size(), 10);
  EXPECT_LT(step.addresses_size(), doublings);
}

TEST(OldStyleLoop, ATimeoutEndsAnEndlessOne) {
  tensorflow::RunOptions options;
  options.set_timeout_in_ms(20);
  options.set_trace_level(tensorflow::RunOptions::FULL_TRACE);
  const auto session = Open(DoublingLoop());
  EXPECT_EQ(Compute(*session, 0, {.run_options = &options}).status().message(),
            "the step took longer than its timeout of 20 ms");
  EXPECT_EQ(Compute(*session, 60).value(), 120);
}

TEST(OldStyleLoop, ItsInsideCannotBeFetched) {
  EXPECT_EQ(
      Open(DoublingLoop())->Prepare({{"x"}, {"double"}}).status().message(),
      "'double' is inside a loop, so it cannot be fetched or run by itself");
}

TEST(Switch, TheUntakenSideIsDeadEvenIfItsValueIsKnown) {
  Graph graph;
  AddPlaceholder(graph, "x", {});
  AddConstant(graph, "zero", Tensor::Scalar(0.F));
  AddNode(graph, "negative", "Less", {"x", "zero"});
  AddNode(graph, "switch", "Switch", {"x", "negative"});
  AddNode(graph, "pivot", "Identity", {"switch:0"});
  AddNode(graph, "seven", "Const", {"^pivot"},
          {{"dtype", kFloat}, {"value", Literal(Tensor::Scalar(7.F))}});
  AddNode(graph, "y", "Merge", {"seven", "switch:1"});
  const auto session = Open(graph);
  EXPECT_EQ(Compute(*session, 1).value(), 7);
  EXPECT_EQ(Compute(*session, -1).value(), -1);
  EXPECT_TRUE(absl::IsInternal(session->Prepare({{"x"}, {"seven"}})
                                   .value()
                                   ->Run({Tensor::Scalar(-1.F)})
                                   .status()));
}

TEST(Functions, AreCalledAndChosenBetween) {
  Graph graph;
  AddFunction(graph, "twice", "AddV2", "z");
  AddFunction(graph, "square", "Mul", "z");
  AddPlaceholder(graph, "x");
  AddNode(graph, "call", "twice", {"x"});
  AddConstant(graph, "three", Tensor::Scalar(3.F));
  AddNode(graph, "y", "If", {"x", "three"},
          {{"then_branch", AttrValue::Function{"square"}},
           {"else_branch", AttrValue::Function{"twice"}},
           {"Tout", std::vector{kFloat}}});
  const auto session = Open(graph);
  EXPECT_EQ(Compute(*session, 1).value(), 9);
  EXPECT_EQ(Compute(*session, 0).value(), 6);
  EXPECT_TRUE(TensorsNear(session->Prepare({{"x"}, {"call"}})
                              .value()
                              ->Run({Tensor::Scalar(4.F)})
                              ->at(0),
                          Tensor::Scalar(8.F)));
}

TEST(Functions, AResultThatIsNotReadNeedNotBeSupported) {
  Graph graph;
  const std::vector<FunctionTensor> twice(2, {.node = ~0});
  graph.AddFunction(std::make_shared<Function>(
      Function{.name = "both",
               .arguments = {{"a", kFloat}},
               .outputs = {{"odd", kFloat}, {"sum", kFloat}},
               .body = {{.name = "odd", .op = "Exotic", .inputs = twice},
                        {.name = "sum", .op = "AddV2", .inputs = twice}},
               .results = {{0, "z"}, {1, "z"}}}));
  AddPlaceholder(graph, "x");
  AddNode(graph, "call", "both", {"x"});
  AddNode(graph, "y", "Neg", {"call:1"});
  const auto session = Open(graph);
  EXPECT_EQ(Compute(*session, 3).value(), -6);
  EXPECT_TRUE(session->Prepare({{"x"}, {"call:1"}}).ok());
  EXPECT_TRUE(
      absl::IsUnimplemented(session->Prepare({{"x"}, {"call:0"}}).status()));
}

TEST(Functions, FaultsAreRefusedByName) {
  const auto error_of_if = [](const std::string& then_branch,
                              const std::string& else_branch) {
    Graph graph;
    AddFunction(graph, "fine", "AddV2", "z");
    AddFunction(graph, "exotic", "Exotic", "z");
    AddFunction(graph, "strange", "Strange", "z");
    AddFunction(graph, "compares", "Less", "z", DType::kBool);
    AddFunction(graph, "recurs", "recurs", "z");
    AddPlaceholder(graph, "x");
    AddNode(graph, "y", "If", {"x", "x"},
            {{"then_branch", AttrValue::Function{then_branch}},
             {"else_branch", AttrValue::Function{else_branch}},
             {"Tout", std::vector{kFloat}}});
    return std::string(Compute(*Open(graph), 1).status().message());
  };
  EXPECT_TRUE(
      error_of_if("exotic", "strange").starts_with("the step needs 2 ops"));
  EXPECT_EQ(error_of_if("fine", "absent"),
            "node 'y' (If): the graph has no function 'absent'");
  EXPECT_EQ(
      error_of_if("compares", "fine"),
      "node 'y' (If): the function 'compares' returns (bool), not (float32)");
  EXPECT_TRUE(
      error_of_if("recurs", "fine").ends_with("recursion is not supported"));
}

TEST(Variables, AreFoldedUntilTheyAreWritten) {
  Graph graph;
  AddPlaceholder(graph, "x");
  AddNode(graph, "v", "VarHandleOp", {},
          {{"dtype", kFloat}, {"shape", Shape()}});
  AddNode(graph, "alias", "VarHandleOp", {},
          {{"dtype", kFloat}, {"shape", Shape()}, {"shared_name", "v"}});
  AddNode(graph, "write", "AssignVariableOp", {"alias", "x"});
  AddNode(graph, "read", "ReadVariableOp", {"v"}, {{"dtype", kFloat}});
  AddNode(graph, "y", "Mul", {"x", "read"});
  const auto session = Open(graph);
  tensorflow::RunOptions traced;
  traced.set_trace_level(tensorflow::RunOptions::FULL_TRACE);
  const auto op_of_read = [](const proto::PlanReport& plan) {
    return std::ranges::find(plan.nodes(), "read", &proto::PlannedNode::name)
        ->op();
  };

  proto::PlanReport plan;
  for (const auto& [value, op] : {std::pair(2.F, "Const"),
                                  {3, "ReadVariableOp"},
                                  {4, "ReadVariableOp"}}) {
    ASSERT_TRUE(session->Prepare({{"x"}, {}, {"write"}})
                    .value()
                    ->Run({Tensor::Scalar(value)})
                    .ok());
    EXPECT_EQ(
        Compute(*session, 10, {.run_options = &traced, .plan_report = &plan})
            .value(),
        10 * value);
    EXPECT_EQ(op_of_read(plan), op);
  }
  ASSERT_TRUE(session->Prepare({{"x"}, {"y"}, {"write"}})
                  .value()
                  ->Run({Tensor::Scalar(1.F)},
                        {.run_options = &traced, .plan_report = &plan})
                  .ok());
  EXPECT_EQ(op_of_read(plan), "ReadVariableOp");
}

TEST(Variables, LoseNoUpdateAndAreSharedOnlyThroughAStore) {
  Graph graph;
  AddPlaceholder(graph, "x");
  AddNode(graph, "v", "VariableV2", {},
          {{"dtype", kFloat}, {"shape", Shape()}});
  AddNode(graph, "init", "Assign", {"v", "x"});
  AddNode(graph, "y", "AssignAdd", {"v", "x"});
  ResourceStore store;
  const auto session = Open(graph, {.shared_resources = &store});
  EXPECT_EQ(FailedNode(Compute(*session, 1).status()), "y");
  ASSERT_TRUE(session->Prepare({{"x"}, {}, {"init"}})
                  .value()
                  ->Run({Tensor::Scalar(10.F)})
                  .ok());
  {
    std::vector<std::jthread> callers(4);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (int step = 0; step < 25; ++step)
          EXPECT_TRUE(Compute(*session, 1).ok());
      });
    }
  }
  EXPECT_EQ(Compute(*Open(graph, {.shared_resources = &store}), 0).value(),
            110);
  EXPECT_TRUE(absl::IsFailedPrecondition(Compute(*Open(graph), 0).status()));
}

}  // namespace
}  // namespace stepscope
