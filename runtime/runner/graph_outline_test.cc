#include "runtime/runner/graph_outline.h"

#include "runtime/runner/node_description.h"
#include "runtime/runner/runner_testing.h"

namespace stepscope {
namespace {

class GraphOutlineTest : public RunnerTest {
 protected:
  GraphOutlineTest() {
    AddPlaceholder("x", {-1, 4});
    AddConst("w", {2}, "float_val: [1, inf]");
    AddNode("call", "PartitionedCall", {"x", "w"},
            Attr("f", "func { name: 'halves' }") +
                Attr("Tout", "list { type: DT_FLOAT }"));
    AddNode("out", "Relu", {"call"});
    text_ += R"(library { function {
      signature { name: 'halves' input_arg { name: 'a' type: DT_FLOAT }
                  input_arg { name: 'b' type: DT_FLOAT } output_arg { name: 'y' type: DT_FLOAT } }
      node_def { name: 'axis' op: 'Const' attr { key: 'dtype' value { type: DT_INT32 } }
                 attr { key: 'value' value { tensor { dtype: DT_INT32 int_val: 1 } } } }
      node_def { name: 'split' op: 'Split' input: ['axis:output:0', 'a']
                 attr { key: 'num_split' value { i: 2 } } }
      node_def { name: 'mul' op: 'Mul' input: ['split:output:1', 'b'] }
      ret { key: 'y' value: 'mul:z:0' } } })";
    opened_ = models_.Open(SaveModel()).value();
  }

  std::shared_ptr<const OpenedModel> opened_;
};

TEST_F(GraphOutlineTest, SeesThroughACallAndInfersTheShapesInsideIt) {
  std::vector<std::string> lines;
  const proto::GraphOutline outline = OutlineGraphWithTypes(opened_->model());
  for (const proto::OutlineNode& node : outline.nodes()) {
    lines.push_back(absl::StrCat(node.name(), node.is_weight() ? "*" : "", "(",
                                 absl::StrJoin(node.inputs(), " "), ")[",
                                 absl::StrJoin(node.outputs(0).dims(), ","),
                                 "]"));
  }
  EXPECT_EQ(
      absl::StrJoin(lines, " "),
      "x()[-1,4] w*()[2] out(call/mul:0)[-1,2] call/axis*()[] "
      "call/split(call/axis:0 x:0)[-1,2] call/mul(call/split:1 w:0)[-1,2]");
}

TEST_F(GraphOutlineTest, DescribesTheWeightThatANodeInAFunctionReads) {
  const proto::NodeDescription description =
      DescribeNode(opened_->model(), "call/mul", DefaultAllocator()).value();
  ASSERT_EQ(description.weights_size(), 1);
  const proto::WeightSummary& weight = description.weights(0);
  EXPECT_EQ(weight.tensor().name(), "w");
  EXPECT_EQ(weight.bytes(), 8);
  EXPECT_EQ(weight.most(), 1);
  EXPECT_EQ(weight.not_finite(), 1);
  EXPECT_TRUE(absl::IsNotFound(
      DescribeNode(opened_->model(), "mul", DefaultAllocator()).status()));
}

}  // namespace
}  // namespace stepscope
