#include <cmath>

#include "runtime/kernels/math/test_tensors.h"
#include "runtime/ops/formula.h"
#include "runtime/ops/registry.h"

namespace stepscope {
namespace {

ScalarProgram ProgramOfOp(std::string_view op) {
  return BindExpression(op, {0.25F})->Program();
}

TEST(FormulaTest, AStepHoldsOneConstant) {
  constexpr ScalarProgram kProgram =
      ProgramOf([](Number x) { return Select(x < 1, 2, 3); });
  ASSERT_EQ(kProgram.num_steps, 3);
  EXPECT_EQ(kProgram.steps[0].op, ScalarOp::kLess);
  EXPECT_EQ(kProgram.steps[0].constant, 1);
  EXPECT_EQ(kProgram.steps[1].constant, 3);
  EXPECT_EQ(kProgram.steps[2].constant, 2);
  EXPECT_EQ(kProgram.steps[2].operands,
            (std::array<uint8_t, 3>{1, kImmediate, 2}));
  EXPECT_EQ(kProgram.num_operations(), 2);
}

TEST(FormulaTest, AttributesAreBoundByName) {
  constexpr ScalarExpression kLine = ExpressionOf(
      [](Number x, Attribute<"slope"> slope, Attribute<"offset"> offset) {
        return x * slope + offset;
      },
      OperandShapes::kBroadcast);
  EXPECT_EQ(kLine.num_inputs(), 1);
  const ScalarProgram program =
      kLine.Bind({{"offset", 5.F}, {"slope", 2.F}}).Program();
  EXPECT_EQ(program.steps[0].constant, 2);
  EXPECT_EQ(program.steps[1].constant, 5);
}

TEST(ScalarExpressionTest, AClampIsRecognisedByItsSteps) {
  const auto bounds = [](const ScalarProgram& program) {
    const ClampBounds clamp = AsClamp(program).value();
    return std::pair<float, float>(clamp.low, clamp.high);
  };
  EXPECT_EQ(bounds({}), std::pair(-kInf, kInf));
  EXPECT_EQ(bounds(ProgramOfOp("Relu")), std::pair(0.F, kInf));
  EXPECT_EQ(bounds(ProgramOfOp("Relu6")), std::pair(0.F, 6.F));
  EXPECT_EQ(
      bounds(ProgramOf([](Number x) { return Maximum(-1, Minimum(x, 1)); })),
      std::pair(-1.F, 1.F));
  for (const char* op : {"LeakyRelu", "Tanh", "Softplus", "Maximum"})
    EXPECT_FALSE(AsClamp(ProgramOfOp(op)).has_value()) << op;
}

TEST(ScalarExpressionTest, OnlyArithmeticOfOneOrTwoInputsIsFusible) {
  for (const char* op :
       {"Less", "SelectV2", "BiasAdd", "ClipByValue", "Lgamma"})
    EXPECT_TRUE(absl::IsUnimplemented(BindExpression(op, {}).status())) << op;
  EXPECT_TRUE(BindExpression("ReluGrad", {}).ok());
  EXPECT_TRUE(
      absl::IsInvalidArgument(BindExpression("LeakyRelu", {}).status()));
}

TEST(ScalarExpressionTest, CostsCountPrimitives) {
  const std::vector<TensorType> types(3, {DType::kFloat32, {10}});
  for (const auto& [name, flops] : {std::pair("Tanh", 10),
                                    {"Relu6", 20},
                                    {"SquaredDifference", 20},
                                    {"ClipByValue", 20},
                                    {"LeakyRelu", 30},
                                    {"TanhGrad", 30}}) {
    const Op& op = *FindOp(name);
    const size_t inputs = op.schema.inputs.size();
    const Cost cost = op.cost({{}, {types.data(), inputs}, {types.data(), 1}});
    EXPECT_EQ(cost.flops, flops) << name;
    EXPECT_EQ(cost.bytes, 40 * (inputs + 1)) << name;
  }
}

TEST(ScalarExpressionTest, EveryProgramHasItsOpsInputsAndAttributes) {
  for (const Op* op : AllOps()) {
    if (op->expression == nullptr) continue;
    EXPECT_EQ(op->expression->num_inputs(), op->schema.inputs.size())
        << op->name;
    EXPECT_EQ(op->expression->gives_truth(),
              op->schema.outputs[0].dtype == DType::kBool)
        << op->name;
    EXPECT_EQ(op->expression->num_attributes(),
              std::ranges::count(op->schema.attrs, AttrValue::Kind::kFloat,
                                 &AttrSchema::kind))
        << op->name;
  }
}

// RunOp runs each case on the simulated GPU too.
TEST(GradientOpsTest, GiveTheSlopeInEveryFloatType) {
  const Tensor g = Floats({2, 2, 2});
  const Tensor x = Floats({-1, 0.5, 7});
  const std::vector<std::pair<std::string, std::vector<float>>> answers = {
      {"ReluGrad", {0, 2, 2}},
      {"Relu6Grad", {0, 2, 0}},
      {"LeakyReluGrad", {0.4, 2, 2}},
      {"EluGrad", {0, 2, 2}},
      {"SeluGrad", {1.5161987, 2.101402, 2.101402}},
      {"SoftplusGrad", {0.5378828, 1.2449187, 1.9981779}},
      {"SoftsignGrad", {0.5, 0.8888889, 0.03125}},
      // These take the function's output first.
      {"TanhGrad", {3, -1.5, -21}},
      {"SigmoidGrad", {2, -1, -14}},
      {"SqrtGrad", {-0.25, 0.125, 1.75}},
      {"RsqrtGrad", {4, -2, -28}},
      {"ReciprocalGrad", {4, -2, -28}},
  };
  for (const DType dtype :
       {DType::kFloat32, DType::kFloat64, DType::kFloat16, DType::kBFloat16}) {
    for (const auto& [op, want] : answers)
      ExpectOutputs(op, {}, {As(dtype, g), As(dtype, x)},
                    {As(dtype, Floats(want))});
  }
}

TEST(GradientOpsTest, DoNotBroadcast) {
  ExpectInvalid("ReluGrad", {}, {Iota({2, 3}), Iota({3, 2})}, "must match");
  ExpectInvalid("TanhGrad", {}, {Iota({2}), Iota({1})}, "must match");
  ExpectOutputs("TanhGrad", {}, {Iota({2, 1}), Floats({3, 3})},
                {Tensor::Of<float>({2, 1}, {3, 0})});
}

TEST(BinaryOpsTest, HalvesBroadcastAScalarOverSeveralBlocks) {
  const Tensor many = As(DType::kFloat16, Iota({1500}));
  const Tensor one = Tensor::Scalar<Float16>(1);
  for (const bool scalar_first : {false, true}) {
    const auto subtract = [&](const Tensor& vector, const Tensor& scalar) {
      return RunOp("Sub", {},
                   scalar_first ? std::vector{scalar, vector}
                                : std::vector{vector, scalar})
          .value()[0];
    };
    EXPECT_TRUE(AreIdentical(
        subtract(many, one),
        As(DType::kFloat16, subtract(Iota({1500}), Tensor::Scalar(1.F)))));
  }
}

}  // namespace
}  // namespace stepscope
