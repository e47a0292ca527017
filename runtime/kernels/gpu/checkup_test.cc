#include "runtime/kernels/gpu/checkup.h"

#include <set>

#include "gtest/gtest.h"
#include "runtime/devices/simulated/test_gpus.h"
#include "runtime/kernels/gpu/call_arguments.h"
#include "runtime/ops/op_testing.h"

namespace stepscope {
namespace {

class CheckupTest : public testing::Test {
 protected:
  std::shared_ptr<Gpu> Open(
      MatMulPrecision precision = MatMulPrecision::kFloat32) {
    return Gpu::Create(*InstalledGpus::Get(), {.precision = precision},
                       /*shares_variables=*/false)
        .value();
  }

  TestGpus gpus_;
  std::unique_ptr<IntraOpPool> pool_ = IntraOpPool::Create(1).value();
  Cancellation cancellation_;
  const StepResources resources_{DefaultAllocator(), *pool_, cancellation_};
};

TEST_F(CheckupTest, EveryKernelHasACaseAndAgreesWithItsTwin) {
  std::set<std::string, std::less<>> checked;
  for (const TwinComparison& each : CheckGpuKernels(Open(), resources_)) {
    EXPECT_EQ(each.fault, "") << each.op << " of " << each.name;
    checked.insert(each.op);
  }
  for (const Op* op : AllOps()) {
    const GpuKernelDefinition* kernel = FindGpuKernel(op->name);
    EXPECT_EQ(checked.contains(op->name),
              kernel != nullptr && kernel->allocates_on_device)
        << op->name;
  }
}

TEST_F(CheckupTest, Tf32IsCloseButNotExact) {
  double worst = 0;
  for (const TwinComparison& each :
       CheckGpuKernels(Open(MatMulPrecision::kTf32), resources_)) {
    EXPECT_EQ(each.fault, "") << each.op << " of " << each.name;
    if (each.op == "_MatMulWithEpilogue" && each.name.starts_with("float32"))
      worst = std::max(worst, each.difference);
  }
  EXPECT_GT(worst, 1e-5);
}

TEST_F(CheckupTest, EveryKernelAgreesWhateverTheLibrariesRefuse) {
  using enum SimulatedMachine::Refusal;
  for (const auto refusal : {kNever, kWhenPrepared, kWhenLaunched}) {
    const auto machine = std::make_shared<SimulatedMachine>();
    machine->generation = 7;
    machine->library_refusal = refusal;
    gpus_.Simulate(machine);
    for (const TwinComparison& each : CheckGpuKernels(Open(), resources_))
      EXPECT_EQ(each.fault, "") << each.op << " of " << each.name;
  }
}

TEST_F(CheckupTest, AKernelThatFailsIsReported) {
  if (!gpus_.is_simulated()) GTEST_SKIP() << "it needs a fault";
  gpus_.machine().refuses_launches = true;
  EXPECT_EQ(CheckGpuKernels(Open(), resources_).front().fault,
            "the launch was refused");
}

TEST_F(CheckupTest, AnIndexOutOfRangeGathersZerosAndScattersNothing) {
  const Tensor indices = Tensor::Vector<int32_t>({1, 2, -1});
  const Tensor values = Tensor::Vector<float>({5, 6});
  EXPECT_TRUE(TensorsNear(EvaluateOnGpu(Open(), *FindOp("Gather"), {},
                                        {values, indices}, resources_)
                              .value()[0],
                          Tensor::Vector<float>({6, 0, 0})));
  EXPECT_TRUE(TensorsNear(
      EvaluateOnGpu(Open(), *FindOp("TensorScatterAdd"), {},
                    {values, indices.Reshaped({3, 1}), Iota({3})}, resources_)
          .value()[0],
      values));
}

TEST(TwinsTest, ADifferenceIsRelativeToTheLargestValue) {
  const auto compare = [](float got) {
    return CompareTwins({Tensor::Vector<float>({100, got})},
                        {Tensor::Vector<float>({100, 0})},
                        MatMulPrecision::kFloat32);
  };
  EXPECT_EQ(compare(0.005F).fault, "");
  EXPECT_EQ(compare(0.5F).fault,
            "element 1 of float32[2] is 0.5 on the GPU and 0 on the CPU");
  EXPECT_NE(compare(NAN).fault, "");
  EXPECT_NE(compare(1e-40F).fault, "");
}

TEST(CallArgumentsTest, OnlyPaddingThatCudnnCannotGiveBecomesABorder) {
  const Window window =
      Window::Create({{"padding", "SAME"}, {"strides", Ints{1, 2, 2, 1}}})
          .value();
  // 224 rows are padded by 2 and 3, and 7 columns by 3 and 3.
  const auto slid = SlidingWindow::Of(
      window, window.Over({1, 224, 7, 3}, {1, 7, 7}).value(), DType::kFloat32);
  EXPECT_EQ(slid->bordered, Shape({1, 225, 7, 3}));
  EXPECT_EQ(slid->window.padding, (std::array{2, 3, 0}));
  EXPECT_EQ(slid->x.sizes, (std::array{1, 3, 225, 7, 0}));
  EXPECT_EQ(slid->x.strides, (std::array{225 * 21, 1, 21, 3, 0}));
}

TEST(CallArgumentsTest, ABatchTimesOneMatrixIsOneMatMul) {
  const MatMulCall call =
      MatMulCallOf({5, 3, 4}, {7, 4}, false, true, 5, DType::kFloat32).value();
  EXPECT_EQ(call.batch, 1);
  EXPECT_EQ(call.a, (StoredMatrix{4, 7}));
  EXPECT_TRUE(call.transpose_a);
  EXPECT_EQ(call.d, (StoredMatrix{7, 15}));
  EXPECT_FALSE(MatMulCallOf({int64_t{1} << 31, 1}, {1, 1}, false, false, 1,
                            DType::kFloat32)
                   .ok());
}

}  // namespace
}  // namespace stepscope
