#include "runtime/devices/measure_peaks.h"

#include "gtest/gtest.h"
#include "runtime/devices/simulated/simulated_platform.h"

namespace stepscope {
namespace {

constexpr int kSide = 16;

class MeasurePeaksTest : public testing::Test {
 protected:
  MeasurePeaksTest() { machine_->has_virtual_clock = true; }
  ~MeasurePeaksTest() override { EXPECT_EQ(machine_->device_bytes, 0); }

  absl::StatusOr<GpuPeaks> Measure() {
    platform_ = NewSimulatedPlatform(machine_);
    return MeasurePeaks(*platform_, 0, kSide);
  }

  const std::shared_ptr<SimulatedMachine> machine_ =
      std::make_shared<SimulatedMachine>();
  std::shared_ptr<GpuPlatform> platform_;
};

// On the virtual clock, a matmul and a copy each take 5 microseconds.
TEST_F(MeasurePeaksTest, ARateIsTheWorkOfOneRunOverItsTime) {
  const GpuPeaks peaks = Measure().value();
  const double flops = 2 * kSide * kSide * kSide / 5e-6;
  EXPECT_DOUBLE_EQ(peaks.float32_flops, flops);
  EXPECT_DOUBLE_EQ(peaks.tf32_flops, flops);
  EXPECT_DOUBLE_EQ(peaks.float16_flops, flops);
  EXPECT_DOUBLE_EQ(peaks.bytes, 4 * kSide * kSide * sizeof(float) / 5e-6);
}

TEST_F(MeasurePeaksTest, ARefusalGivesTheMemoryBack) {
  machine_->library_refusal = SimulatedMachine::Refusal::kWhenLaunched;
  EXPECT_EQ(Measure().status().code(), absl::StatusCode::kUnimplemented);
}

TEST_F(MeasurePeaksTest, AFullGpuIsAnError) {
  machine_->bytes_per_gpu = 1024;
  EXPECT_EQ(Measure().status().code(), absl::StatusCode::kResourceExhausted);
}

}  // namespace
}  // namespace stepscope
