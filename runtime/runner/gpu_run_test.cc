#include "runtime/devices/simulated/test_gpus.h"
#include "runtime/options/option_paths.h"
#include "runtime/runner/runner_testing.h"

namespace stepscope {
namespace {

class GpuRunTest : public RunnerTest {
 protected:
  GpuRunTest() {
    gpus_.Simulate(1);
    machine().peaks = GpuPeaks{7, 10, 60, 120};
    Set("stepscope.prefer_gpu", "true");
    AddPlaceholder("x", {kUnknownDim});
    AddNode("y", "Neg", {"x"}, Attr("T", "type: DT_FLOAT"));
    counts_ = {.timed = 1, .traced = 1};
  }

  SimulatedMachine& machine() const { return gpus_.machine(); }

  void Set(std::string_view path, std::string_view value) {
    ASSERT_EQ(SetOption(options_, path, value), absl::OkStatus());
  }

  double PeakFlops() {
    EXPECT_TRUE(Runs());
    return run().gpu_peaks().flops_per_second();
  }

  TestGpus gpus_;
};

TEST_F(GpuRunTest, ALargeFeedIsStagedOnlyForTheFirstStep) {
  const std::vector<float> values(1 << 20, 2);
  Feed("x", Tensor::Vector(values));
  counts_ = {.timed = 3};
  ASSERT_TRUE(Runs());
  EXPECT_EQ(machine().uploads, 4 + 3);
  EXPECT_TRUE(Has(Notes(), "pinned memory"));
}

TEST_F(GpuRunTest, ARunOnTheCpuNeitherPinsNorMeasuresTheGpu) {
  Set("stepscope.prefer_gpu", "false");
  FeedShape("x", {1 << 15});
  ASSERT_TRUE(Runs());
  EXPECT_EQ(machine().opened_gpus, 0);
  EXPECT_FALSE(run().has_gpu_peaks());
  EXPECT_GT(run().peaks().flops_per_second(), 0);
}

TEST_F(GpuRunTest, ThePeakIsThatOfThePrecisionAllowed) {
  FeedShape("x", {4});
  EXPECT_EQ(PeakFlops(), 20);
  EXPECT_EQ(run().gpu_peaks().bytes_per_second(), 7);
  Set("stepscope.disable_float32_splitting", "true");
  EXPECT_EQ(PeakFlops(), 10);
  Set("stepscope.allow_tf32", "true");
  EXPECT_EQ(PeakFlops(), 60);
  Set("graph_options.rewrite_options.auto_mixed_precision", "ON");
  EXPECT_EQ(PeakFlops(), 120);
}

TEST_F(GpuRunTest, SlowTensorCoresDoNotRaiseTheFloat32Peak) {
  FeedShape("x", {4});
  machine().peaks->tf32_flops = 40;
  EXPECT_EQ(PeakFlops(), 10);
}

TEST_F(GpuRunTest, ARunGoesOnWithoutPeaksAndSaysWhy) {
  FeedShape("x", {4});
  machine().peaks = absl::ResourceExhaustedError("the GPU is full");
  ASSERT_TRUE(Runs());
  EXPECT_FALSE(run().has_gpu_peaks());
  EXPECT_TRUE(Has(Notes(), "peaks could not be measured: the GPU is full."));
}

}  // namespace
}  // namespace stepscope
