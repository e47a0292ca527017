#include "runtime/passes/tasks/split_tasks.h"

#include "runtime/passes/pass_testing.h"

namespace stepscope {
namespace {

constexpr const char* kWorker = "/job:worker/replica:0/task:0";

// Splits between this task and one worker, with "x" fed.
SplitStep Split(const Graph& graph, const std::string& fetch,
                const SplitOptions& options = {}) {
  ClusterDevices cluster = {MakeCpuDevices(kLocalTask, 1, DefaultAllocator()),
                            {1, 2}};
  cluster.devices.push_back(MakeCpuDevices(kWorker, 1, DefaultAllocator())[0]);
  return SplitAmongTasks(graph, {{"x"}, {fetch}}, cluster, options, nullptr)
      .value();
}

std::string OpsOf(const Graph& part) {
  return absl::StrJoin(
      part.nodes(), " ",
      [](std::string* text, const Node& node) { text->append(node.op); });
}

int64_t Count(const Graph& part, std::string_view op) {
  return std::ranges::count(part.nodes(), op, &Node::op);
}

TEST(SplitAmongTasks, SendsTensorsAndCopiesSmallConstants) {
  Graph graph = Chain();
  AddConstant(graph, "two", Tensor::Scalar(2.F));
  AddNode(graph, "y", "Mul", {"a", "two"}, {}, kWorker);
  const SplitStep split = Split(graph, "y");
  EXPECT_EQ(OpsOf(split.own), "Placeholder Neg _Send _Recv Identity");
  EXPECT_EQ(OpsOf(split.others.at(kWorker)), "_Recv Const Mul _Send");

  const SplitStep narrow = Split(graph, "y", {.sends_bfloat16 = true});
  for (const Node& node : narrow.own.nodes()) {
    if (node.op == "_Send") {
      EXPECT_EQ(node.attrs.Type("T"), DType::kBFloat16);
    }
  }
  EXPECT_EQ(Count(narrow.others.at(kWorker), "Cast"), 3);
}

TEST(SplitAmongTasks, GivesATaskInsideALoopALoopOfItsOwn) {
  const SplitStep split = Split(OldStyleLoop(kWorker), "exit");
  const Graph& worker = split.others.at(kWorker);
  for (const char* op : {"Enter", "Merge", "Switch", "NextIteration", "AddV2"})
    EXPECT_EQ(Count(worker, op), 1) << op;
  // The loop's value and its condition.
  EXPECT_EQ(Count(worker, "_Recv"), 2);
}

TEST(SplitAmongTasks, LowersOnlyAConditionalThatNamesATask) {
  for (const std::string device : {"", kWorker}) {
    Graph graph = Chain();
    AddUnaryFunction(graph, "here", {"Exp"});
    AddUnaryFunction(graph, "there", {"Log"}, device);
    AddIf(graph, "y", {"x", "x"}, "here", "there");
    const SplitStep split = Split(graph, "y");
    EXPECT_EQ(Count(split.own, "If"), device.empty() ? 1 : 0);
    EXPECT_EQ(split.others.size(), device.empty() ? 0 : 1);
  }
}

TEST(SplitAmongTasks, TakesApartAnOpThatAStockClientHasFused) {
  Graph graph = Chain();
  AddNode(graph, "y", "_FusedMatMul", {"x", "x"},
          {{"T", DType::kFloat32},
           {"fused_ops", std::vector<std::string>{"Relu"}}});
  EXPECT_EQ(OpsOf(Split(graph, "y").own), "Placeholder MatMul Relu");
}

}  // namespace
}  // namespace stepscope
