// An activation that nothing else in the tree knows of. Its one entry must be
// enough for it to fuse, and to run on both devices in every float type.

#include <cmath>
#include <tuple>

#include "gmock/gmock.h"
#include "runtime/kernels/math/expression_op.h"
#include "runtime/session/gpu_testing.h"

namespace stepscope {
namespace {

using testing::ElementsAre;
using testing::EndsWith;

constexpr auto kCelu = [](Number x, Attribute<"alpha"> alpha) {
  return Select(x < 0, alpha * Expm1(x / alpha), x);
};

const OpRegistration kOps = {
    ActivationOp<kCelu>("Celu", "alpha: float = 1; T: type")};

constexpr float kAlpha = 0.75;

double Celu(double x) { return x < 0 ? kAlpha * std::expm1(x / kAlpha) : x; }

Tensor As(DType dtype, const Tensor& x) {
  return RunOp("Cast", {{"DstT", dtype}}, {x}).value()[0];
}

class NewActivationTest
    : public GpuTest,
      public testing::WithParamInterface<std::tuple<DType, std::string>> {
 protected:
  void AddInput(const Shape& shape = {-1, 7}) {
    AddNode(graph_, "x", "Placeholder", {},
            {{"dtype", dtype_}, {"shape", shape}});
  }

  void Add(const std::string& name, const std::string& op,
           const std::vector<std::string>& inputs, const Attrs& attrs = {}) {
    AddNode(graph_, name, op, inputs, attrs, "/device:" + device_);
  }

  std::unique_ptr<Session> OpenUnfused() const {
    return Open(graph_,
                {"graph_options.optimizer_options.global_jit_level=OFF"});
  }

  // Compares with `exact` of each element's position, within a few roundings.
  void ExpectNear(const Tensor& got, const auto& exact) const {
    ASSERT_EQ(got.dtype(), dtype_);
    std::vector<double> want(got.num_elements());
    for (size_t i = 0; i < want.size(); ++i) want[i] = exact(i);
    const int bits = dtype_ == DType::kFloat64   ? 53
                     : dtype_ == DType::kFloat32 ? 24
                     : dtype_ == DType::kFloat16 ? 11
                                                 : 8;
    EXPECT_TRUE(TensorsNear(As(DType::kFloat64, got),
                            Tensor::Of(got.shape(), want),
                            std::ldexp(4, -bits)));
  }

  const DType dtype_ = std::get<DType>(GetParam());
  const std::string device_ = std::get<std::string>(GetParam());
  Graph graph_;
};

INSTANTIATE_TEST_SUITE_P(
    EveryFloatTypeAndDevice, NewActivationTest,
    testing::Combine(testing::Values(DType::kFloat16, DType::kBFloat16,
                                     DType::kFloat32, DType::kFloat64),
                     testing::Values("CPU:0", "GPU:0")),
    [](const auto& info) {
      return DTypeName(std::get<DType>(info.param)) +
             std::get<std::string>(info.param).substr(0, 3);
    });

TEST_P(NewActivationTest, RunsAlone) {
  AddInput();
  Add("y", "Celu", {"x"}, {{"alpha", kAlpha}});
  const std::vector<double> values = {-INFINITY, -3, -0.5, 0, 2, INFINITY, NAN};
  const Tensor x = As(dtype_, Tensor::Of({1, 7}, values));
  const auto session = Open(graph_);
  ExpectNear(Compute(*session, x).value(),
             [&](size_t i) { return Celu(values[i]); });
  const Traced traced = Trace(*session, x);
  EXPECT_THAT(traced.Node("y").device(), EndsWith(device_));
  // A comparison, a division, Expm1, a product and the choice.
  EXPECT_EQ(traced.Node("y").flops(), 5 * 7);
}

TEST_P(NewActivationTest, FusesAndRoundsAsTheSeparateNodesDo) {
  AddInput();
  const Tensor scale = As(dtype_, RandomFloats({7}, 1));
  AddConstant(graph_, "scale", scale);
  Add("scaled", "Mul", {"x", "scale"});
  Add("celu", "Celu", {"scaled"}, {{"alpha", kAlpha}});
  Add("y", "Sub", {"celu", "x"});
  const auto session = Open(graph_);
  // Less than one of the CPU's blocks, and several.
  for (const int64_t rows : {1, 1001}) {
    const Tensor x = As(dtype_, RandomFloats({rows, 7}, 2));
    const Traced traced = Trace(*session, x);
    EXPECT_THAT(traced.Node("y").fused_nodes(),
                ElementsAre("scaled", "celu", "y"));
    EXPECT_THAT(traced.Node("y").device(), EndsWith(device_));
    EXPECT_EQ(traced.Node("y").flops(), (1 + 5 + 1) * x.num_elements());

    const Tensor y = Compute(*session, x).value();
    const Tensor wide_x = As(DType::kFloat64, x);
    const Tensor wide_scale = As(DType::kFloat64, scale);
    ExpectNear(y, [&](size_t i) {
      const double element = wide_x.data<double>()[i];
      return Celu(element * wide_scale.data<double>()[i % 7]) - element;
    });
    EXPECT_TRUE(AreIdentical(y, Compute(*OpenUnfused(), x).value()));
  }
}

TEST_P(NewActivationTest, BecomesTheEpilogueOfAMatMul) {
  AddInput();
  std::vector<float> doubling(7 * 7);
  for (size_t i = 0; i < doubling.size(); i += 8) doubling[i] = 2;
  AddConstant(graph_, "w", As(dtype_, Tensor::Of({7, 7}, doubling)));
  Add("matmul", "MatMul", {"x", "w"});
  Add("y", "Celu", {"matmul"}, {{"alpha", kAlpha}});
  const auto session = Open(graph_);
  const Tensor x = As(dtype_, RandomFloats({50, 7}, 5));
  const Tensor wide_x = As(DType::kFloat64, x);
  ExpectNear(Compute(*session, x).value(),
             [&](size_t i) { return Celu(2 * wide_x.data<double>()[i]); });
  const Traced traced = Trace(*session, x);
  EXPECT_THAT(traced.Node("matmul").fused_nodes(), ElementsAre("matmul", "y"));
  EXPECT_THAT(traced.Node("matmul").device(), EndsWith(device_));
}

TEST_P(NewActivationTest, AChainThatOneKernelCannotHoldBecomesSeveral) {
  AddInput();
  std::string last = "x";
  for (int i = 0; i < 30; ++i) {
    const std::string name = i == 29 ? "y" : absl::StrCat("celu", i);
    Add(name, "Celu", {last}, {{"alpha", 1.F + i}});
    last = name;
  }
  const Tensor x = As(dtype_, RandomFloats({100, 7}, 3));
  const auto session = Open(graph_);
  // A kernel holds 64 steps, and each member has 5.
  EXPECT_EQ(Trace(*session, x).Node("y").fused_nodes_size(), 12);
  EXPECT_TRUE(AreIdentical(Compute(*session, x).value(),
                           Compute(*OpenUnfused(), x).value()));
}

TEST_P(NewActivationTest, JoinsASmallProgramOnTheCpu) {
  AddInput({2, 7});
  AddConstant(graph_, "axes", Tensor::Vector<int32_t>({1}));
  AddConstant(graph_, "scale", As(dtype_, Tensor::Scalar(-1.1F)));
  std::string last = "x";
  for (const std::string round : {"a", "b", "y"}) {
    AddNode(graph_, round + "1", "ReverseV2", {last, "axes"}, {}, "/cpu:0");
    Add(round + "2", "Mul", {round + "1", "scale"});
    Add(round, "Celu", {round + "2"}, {{"alpha", kAlpha}});
    last = round;
  }
  const Tensor x = As(dtype_, RandomFloats({2, 7}, 4));
  const auto session = Open(graph_);
  // On a GPU only the last two nodes are fused.
  EXPECT_EQ(Trace(*session, x).Node("y").fused_nodes_size(),
            device_ == "CPU:0" ? 9 : 2);
  EXPECT_TRUE(AreIdentical(Compute(*session, x).value(),
                           Compute(*OpenUnfused(), x).value()));
}

TEST_F(GpuTest, Float64RunsOnAGpuAndFlushesDenormals) {
  Graph graph;
  AddNode(graph, "x", "Placeholder", {}, {{"dtype", DType::kFloat64}});
  AddNode(graph, "magnitude", "Abs", {"x"});
  AddConstant(graph, "w", Tensor::Vector<double>({1e300, 1e-10, 3}));
  AddNode(graph, "y", "Mul", {"magnitude", "w"});
  const auto session = Open(graph);
  const Tensor x = Tensor::Vector<double>({1e-310, 1e-300, -1e100});
  EXPECT_THAT(Trace(*session, x).Node("y").device(), EndsWith("GPU:0"));
  // The GPU flushes denormal operands and results, as the CPU does.
  for (int step = 0; step < 3; ++step) {
    EXPECT_THAT(Compute(*session, x)->values<double>(),
                ElementsAre(0, 0, 3 * 1e100));
  }
}

}  // namespace
}  // namespace stepscope
