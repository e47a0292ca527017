// Epilogues fuse into matmuls and convolutions on both devices, in every float
// type, and give the results of the nodes that they stand for. The activation
// here is Celu, which only one table entry in new_activation_test.cc defines.

#include <cmath>

#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "runtime/ops/evaluate.h"
#include "runtime/session/gpu_testing.h"

namespace stepscope {
namespace {

class EpilogueTest
    : public SimulatedGpuTest,
      public testing::WithParamInterface<std::tuple<DType, std::string>> {
 protected:
  static constexpr int64_t kRows = 24;
  static constexpr int64_t kDepth = 5;
  static constexpr int64_t kChannels = 19;

  static Tensor Cast(const Tensor& tensor, DType to) {
    const auto pool = *IntraOpPool::Create(1);
    Cancellation cancellation;
    return Evaluate("Cast", {{"DstT", to}}, {tensor},
                    {DefaultAllocator(), *pool, cancellation})
        .value()[0];
  }

  // Multiples of 1/16, whose few products add up exactly in any order.
  Tensor Sixteenths(const Shape& shape, uint32_t seed) const {
    Tensor values = RandomFloats(shape, seed);
    for (float& value : values.mutable_values<float>())
      value = std::round(value * 16) / 16;
    return Cast(values, dtype_);
  }

  void Add(const std::string& name, const std::string& op,
           const std::vector<std::string>& inputs, const Attrs& attrs = {}) {
    AddNode(graph_, name, op, inputs, attrs, device_);
  }

  void AddVector(const std::string& name, uint32_t seed, DType dtype) {
    AddConstant(graph_, name, Cast(RandomFloats({kChannels}, seed), dtype));
  }

  // Starts a graph with the node "sums". As a convolution it is 1x1, so both
  // ops multiply the same two matrices.
  void Start(const std::string& op) {
    const bool is_matmul = op == "MatMul";
    x_ = Sixteenths(is_matmul ? Shape{kRows, kDepth} : Shape{2, 3, 4, kDepth},
                    1);
    w_ = Sixteenths(
        is_matmul ? Shape{kDepth, kChannels} : Shape{1, 1, kDepth, kChannels},
        2);
    graph_ = Graph();
    AddNode(graph_, "x", "Placeholder", {}, {{"dtype", dtype_}});
    AddConstant(graph_, "w", w_);
    Add("sums", op, {"x", "w"},
        {{"strides", Ints{1, 1, 1, 1}}, {"padding", "VALID"}});
  }

  // Runs the graph. One kernel must compute `nodes`, and give the very bits
  // that they give when each has a kernel of its own.
  Tensor RunFused(std::string_view nodes, std::string_view kernel = "sums") {
    const auto session = Open(graph_);
    const Traced traced = Trace(*session, x_);
    EXPECT_EQ(absl::StrJoin(traced.Node(kernel).fused_nodes(), " "), nodes);
    EXPECT_THAT(traced.Node(kernel).device(), testing::EndsWith(device_));
    Tensor fused = Compute(*session, x_).value();
    const auto unfused =
        Open(graph_, {"graph_options.rewrite_options.remapping=OFF",
                      "graph_options.optimizer_options.global_jit_level=OFF"});
    EXPECT_THAT(Trace(*unfused, x_).Node("y").fused_nodes(),
                testing::IsEmpty());
    EXPECT_TRUE(TensorsNear(fused, Compute(*unfused, x_).value(), 0));
    return fused;
  }

  // The gap between 1 and the next value of the type.
  double Epsilon() const {
    if (dtype_ == DType::kFloat64) return 0x1p-52;
    if (dtype_ == DType::kFloat32) return 0x1p-23;
    return dtype_ == DType::kFloat16 ? 0x1p-10 : 0x1p-7;
  }

  const DType dtype_ = std::get<0>(GetParam());
  std::string device_ = std::get<1>(GetParam());
  Graph graph_;
  Tensor x_;
  Tensor w_;
};

INSTANTIATE_TEST_SUITE_P(
    EachTypeAndDevice, EpilogueTest,
    testing::Combine(testing::Values(DType::kFloat16, DType::kBFloat16,
                                     DType::kFloat32, DType::kFloat64),
                     testing::Values("/device:CPU:0", "/device:GPU:0")));

TEST_P(EpilogueTest, ANewActivationFusesAndGivesItsValues) {
  for (const std::string op : {"MatMul", "Conv2D"}) {
    SCOPED_TRACE(op);
    Start(op);
    const Tensor bias = Sixteenths({kChannels}, 3);
    AddConstant(graph_, "b", bias);
    Add("bias", "BiasAdd", {"sums", "b"});
    Add("y", "Celu", {"bias"}, {{"alpha", 0.5F}});
    const Tensor got = Cast(RunFused("sums bias y"), DType::kFloat64);

    const Tensor x = Cast(x_, DType::kFloat64);
    const Tensor w = Cast(w_, DType::kFloat64);
    const Tensor b = Cast(bias, DType::kFloat64);
    std::vector<double> want;
    for (int64_t i = 0; i < kRows * kChannels; ++i) {
      double sum = b.data<double>()[i % kChannels];
      for (int64_t k = 0; k < kDepth; ++k)
        sum += x.data<double>()[i / kChannels * kDepth + k] *
               w.data<double>()[k * kChannels + i % kChannels];
      want.push_back(sum > 0 ? sum : 0.5 * std::expm1(sum / 0.5));
    }
    EXPECT_TRUE(TensorsNear(got, Tensor::Of(got.shape(), want), 2 * Epsilon()));
  }
}

TEST_P(EpilogueTest, EachStepRoundsAsItsNodeDoes) {
  // The second residual has one row, and so broadcasts when the step runs.
  for (const int64_t rows : {kRows, int64_t{1}}) {
    Start("MatMul");
    for (const int seed : {3, 4, 5})
      AddVector(absl::StrCat("c", seed), seed, dtype_);
    AddConstant(graph_, "r", Cast(RandomFloats({kRows, kChannels}, 6), dtype_));
    x_ = Sixteenths({rows, kDepth}, 1);
    Add("scaled", "Mul", {"c3", "sums"});
    Add("shifted", "Sub", {"scaled", "c4"});
    Add("divided", "RealDiv", {"shifted", "c5"});
    Add("residual", "AddV2", {"divided", "r"});
    Add("y", "Celu", {"residual"});
    RunFused("sums scaled shifted divided residual y");
  }
}

TEST_P(EpilogueTest, APadFusesIntoAConvolution) {
  Start("Conv2D");
  AddConstant(graph_, "amounts",
              Tensor::Of<int32_t>({4, 2}, {0, 0, 1, 0, 0, 1, 0, 0}));
  AddConstant(graph_, "filter", Sixteenths({2, 2, kDepth, kChannels}, 3));
  Add("pad", "Pad", {"x", "amounts"});
  Add("padded_sums", "Conv2D", {"pad", "filter"},
      {{"strides", Ints{1, 1, 1, 1}}, {"padding", "VALID"}});
  Add("y", "Celu", {"padded_sums"});
  RunFused("pad padded_sums y", "padded_sums");
}

// In float16, 65,504 * 2 is infinite, and halving it must not bring it back.
TEST_P(EpilogueTest, AnOverflowInOneStepStays) {
  Start("MatMul");
  AddConstant(graph_, "large", Cast(Tensor::Scalar(65504.F), dtype_));
  Add("scaled", "Mul", {"sums", "large"});
  Add("y", "RealDiv", {"scaled", "large"});
  const Tensor got = Cast(RunFused("sums scaled y"), DType::kFloat64);
  EXPECT_EQ(std::ranges::count(got.values<double>(), INFINITY) > 0,
            dtype_ == DType::kFloat16);
}

// Before Ampere the libraries refuse bfloat16, which then runs in float32.
TEST_P(EpilogueTest, StepsStillRoundWhenALibraryRefusesTheType) {
  machine().generation = 7;
  Start("Conv2D");
  AddVector("c", 3, dtype_);
  Add("scaled", "Mul", {"sums", "c"});
  Add("y", "AddV2", {"scaled", "c"});
  RunFused("sums scaled y");
}

// A batch norm computes in float32, and rounds only its result. Its variance
// and epsilon add up to 1, so that cuDNN's factor is exactly the CPU's.
TEST_P(EpilogueTest, ABatchNormRoundsOnce) {
  Start("Conv2D");
  for (const int seed : {3, 4, 5})
    AddConstant(graph_, absl::StrCat("c", seed),
                Cast(Sixteenths({kChannels}, seed), DType::kFloat32));
  AddConstant(graph_, "variance",
              Tensor::Vector(std::vector<float>(kChannels, 0.75F)));
  AddNode(graph_, "y", "FusedBatchNormV3",
          {"sums", "c3", "c4", "c5", "variance"},
          {{"is_training", false}, {"epsilon", 0.25F}},
          dtype_ == DType::kFloat64 ? "" : device_);
  if (dtype_ != DType::kFloat64) {
    RunFused("sums y");
  } else {
    // The op lacks float64, and fusion does not hide that.
    EXPECT_TRUE(absl::IsInvalidArgument(Compute(*Open(graph_), x_).status()));
  }
}

}  // namespace
}  // namespace stepscope
