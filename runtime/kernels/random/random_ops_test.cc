#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <memory>
#include <vector>

#include "runtime/ops/evaluate.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op_testing.h"
#include "runtime/ops/portable/philox.h"
#include "runtime/ops/registry.h"

namespace stepscope {
namespace {

// Long enough to be split over threads, and not a whole number of groups.
constexpr int kCount = 10001;

const Tensor& Sizes() {
  static const Tensor kSizes = Tensor::Vector<int32_t>({kCount});
  return kSizes;
}

// The outputs of two runs of one kernel.
std::array<Tensor, 2> RunTwice(std::string_view name, const Attrs& attrs,
                               const std::vector<Tensor>& inputs, int threads) {
  const std::unique_ptr<IntraOpPool> pool = *IntraOpPool::Create(threads);
  Cancellation cancellation;
  const StepResources resources{DefaultAllocator(), *pool, cancellation};
  std::vector<DType> types(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) types[i] = inputs[i].dtype();
  const Op& op = *FindOp(name);
  const BoundNode node = op.schema.Bind(attrs, types).value();
  const std::vector<const Tensor*> constants(inputs.size());
  ResourceStore store;
  const FileAccess files;
  const KernelHost host{store, store, files};
  const std::unique_ptr<Kernel> kernel =
      op.cpu({node.attrs, constants, "random", &host}).value();
  return {RunKernel(*kernel, inputs, 1, resources).value()[0],
          RunKernel(*kernel, inputs, 1, resources).value()[0]};
}

Tensor ScalarOf(DType dtype, double value) {
  return *VisitDType(kFloatTypes + kIndexTypes, dtype,
                     [&]<typename T>() -> absl::StatusOr<Tensor> {
                       return Tensor::Scalar(static_cast<T>(value));
                     });
}

TEST(PhiloxTest, GivesThePublishedBlockForZeros) {
  Philox random(0, 0, 0);
  for (const uint32_t word :
       {0x6627E8D5U, 0xE169C58DU, 0xBC57AC4CU, 0x9B00DBD8U})
    EXPECT_EQ(random.NextWord(), word);
}

struct Recorded {
  std::string_view op;
  DType dtype;
  // The first and last element of the first run, then the second and the
  // second to last of the second run.
  std::array<double, 4> values;
};

TEST(RandomOpsTest, SeededRunsGiveTensorFlowsValues) {
  // From two runs of one TensorFlow 2.19.1 session, with the seeds below.
  const std::vector<Recorded> recorded = {
      {"RandomUniform",
       DType::kFloat32,
       {0.771847844, 0.497401595, 0.973421335, 0.0905317068}},
      {"RandomUniform",
       DType::kFloat64,
       {0.17478283673917394, 0.4738119649274304, 0.4666736476236697,
        0.281733247556625}},
      {"RandomUniform",
       DType::kFloat16,
       {0.977539062, 0.713867188, 0.267578125, 0.635742188}},
      {"RandomUniform",
       DType::kBFloat16,
       {0.8203125, 0.7109375, 0.140625, 0.0859375}},
      {"RandomStandardNormal",
       DType::kFloat32,
       {-0.169730976, -0.731122613, 1.09512079, 0.945597112}},
      {"RandomStandardNormal",
       DType::kFloat64,
       {1.4176290037467574, -0.3037734352727475, -1.4809780576504619,
        -0.22046331741999833}},
      {"RandomStandardNormal",
       DType::kFloat16,
       {-0.169677734, -0.730957031, 1.09472656, 0.945800781}},
      {"RandomStandardNormal",
       DType::kBFloat16,
       {-0.169921875, -0.73046875, 1.09375, 0.9453125}},
      {"TruncatedNormal",
       DType::kFloat32,
       {-0.169730976, -0.488336653, 1.09512079, -0.840799272}},
      {"TruncatedNormal",
       DType::kFloat64,
       {1.4176290037467574, 1.8538072519401605, -1.4809780576504619,
        -0.9336224040282897}},
      {"TruncatedNormal",
       DType::kFloat16,
       {-0.169677734, -0.48828125, 1.09472656, -0.840820312}},
      {"TruncatedNormal",
       DType::kBFloat16,
       {-0.169921875, -0.48828125, 1.09375, -0.83984375}},
      {"RandomUniformInt", DType::kInt32, {133, 908, 469, 281}},
      {"RandomUniformInt", DType::kInt64, {822, 957, 776, 426}},
  };
  for (const auto& [op, dtype, values] : recorded) {
    SCOPED_TRACE(absl::StrCat(op, " of ", dtype));
    const Attrs attrs = {{"seed", int64_t{-87654321012}},
                         {"seed2", (int64_t{1} << 40) + 7},
                         {"dtype", dtype}};
    std::vector<Tensor> inputs = {Sizes()};
    if (op == "RandomUniformInt")
      inputs = {Sizes(), ScalarOf(dtype, -5), ScalarOf(dtype, 1000)};
    const auto [first, second] = RunTwice(op, attrs, inputs, 3);
    const std::array<Tensor, 4> got = {
        first.View(0, {}), first.View(kCount - 1, {}), second.View(1, {}),
        second.View(kCount - 2, {})};
    for (size_t i = 0; i < got.size(); ++i)
      EXPECT_TRUE(TensorsNear(got[i], ScalarOf(dtype, values[i]), 0)) << i;
    EXPECT_TRUE(AreIdentical(RunTwice(op, attrs, inputs, 1)[1], second));
  }
}

TEST(RandomOpsTest, ZeroSeedsDifferFromKernelToKernel) {
  const Attrs attrs = {{"dtype", DType::kFloat32}};
  const auto one = RunTwice("RandomUniform", attrs, {Sizes()}, 1);
  const auto other = RunTwice("RandomUniform", attrs, {Sizes()}, 1);
  EXPECT_FALSE(AreIdentical(one[0], one[1]));
  EXPECT_FALSE(AreIdentical(one[0], other[0]));
}

TEST(RandomOpsTest, SamplesHaveTheirDistributionsMomentsAndBounds) {
  struct Moments {
    std::string_view op;
    double mean, variance, low, high;
  };
  for (const Moments& want : {Moments{"RandomUniform", 0.5, 1.0 / 12, 0, 1},
                              Moments{"RandomStandardNormal", 0, 1, -6, 6},
                              Moments{"TruncatedNormal", 0, 0.7737, -2, 2}}) {
    SCOPED_TRACE(want.op);
    const Tensor samples =
        RunOp(want.op, {{"dtype", DType::kFloat32}, {"seed2", 1}}, {Sizes()})
            .value()[0];
    double mean = 0;
    double variance = 0;
    for (const float sample : samples.values<float>()) {
      ASSERT_TRUE(sample >= want.low && sample < want.high) << sample;
      mean += sample / double{kCount};
      variance += std::pow(sample - want.mean, 2) / kCount;
    }
    // Four standard errors.
    EXPECT_NEAR(mean, want.mean, 4 * std::sqrt(want.variance / kCount));
    EXPECT_NEAR(variance, want.variance,
                4 * want.variance * std::sqrt(2.0 / kCount));
  }
}

TEST(RandomOpsTest, IntegersSpanTheWidestRange) {
  using Limits = std::numeric_limits<int64_t>;
  const Tensor samples = RunOp("RandomUniformInt", {{"seed", 1}},
                               {Sizes(), Tensor::Scalar(Limits::min()),
                                Tensor::Scalar(Limits::max())})
                             .value()[0];
  EXPECT_LT(std::ranges::min(samples.values<int64_t>()), Limits::min() / 2);
  EXPECT_GT(std::ranges::max(samples.values<int64_t>()), Limits::max() / 2);
}

TEST(RandomOpsTest, ChecksItsInputs) {
  const Attrs floats = {{"dtype", DType::kFloat32}};
  const Tensor one = Tensor::Scalar(1);
  ExpectOutputs("RandomUniform", floats, {Tensor::Vector<int64_t>({2, 0})},
                {Tensor::Of<float>({2, 0}, {})});
  ExpectOutputs("RandomUniformInt", {},
                {Tensor::Vector<int32_t>({0}), one, one},
                {Tensor::Vector<int32_t>({})});
  ExpectOutputs("RandomUniformInt", {},
                {Tensor::Vector<int32_t>({}), one, Tensor::Scalar(2)}, {one});
  ExpectInvalid("RandomUniformInt", {}, {Sizes(), one, one}, "below maxval");
  ExpectInvalid("RandomUniformInt", {},
                {Sizes(), Tensor::Vector<int32_t>({}), one}, "minval");
  ExpectInvalid("RandomUniform", floats, {one}, "must be a vector");
  ExpectInvalid("RandomUniform", floats, {Tensor::Vector<int32_t>({-1})},
                "negative");
  ExpectInvalid("RandomUniform", floats, {Iota<int32_t>({300})}, "at most 254");
  ExpectInvalid("TruncatedNormal", {{"dtype", DType::kInt32}}, {Sizes()},
                "not supported");
}

}  // namespace
}  // namespace stepscope
