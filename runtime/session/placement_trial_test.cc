#include "runtime/session/placement_trial.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace stepscope {
namespace {

using testing::HasSubstr;

// Runs a trial to its end, and returns the steps that ran on the GPU. The
// first steps of each side are slow, as they are when a plan is compiled.
int StepsOnGpu(PlacementTrial& trial, double cpu_micros, double gpu_micros) {
  int steps[2] = {};
  while (!trial.is_over()) {
    const bool on_gpu = trial.wants_gpu();
    trial.Record((on_gpu ? gpu_micros : cpu_micros) +
                 (++steps[on_gpu ? 1 : 0] <= 3 ? 5e6 : 0));
  }
  return steps[1];
}

TEST(PlacementTrial, KeepsTheFasterDevice) {
  for (const double cpu_micros : {0.5, 300., 4e6}) {
    for (const double ratio : {0.5, 0.99, 2.}) {
      PlacementTrial trial(0);
      EXPECT_GT(StepsOnGpu(trial, cpu_micros, ratio * cpu_micros), 3);
      EXPECT_EQ(trial.wants_gpu(), ratio == 0.5) << cpu_micros;
    }
  }
}

TEST(PlacementTrial, GivesBothMeasurements) {
  PlacementTrial trial(100);
  StepsOnGpu(trial, 900, 300);
  EXPECT_EQ(trial.outcome(),
            "a step was measured at 900 µs on the CPU and 300 µs on "
            "the GPU");
}

TEST(PlacementTrial, DoesNotTryAGpuThatCannotWin) {
  PlacementTrial trial(100);
  EXPECT_EQ(StepsOnGpu(trial, 60, 1), 0);
  EXPECT_FALSE(trial.wants_gpu());
  EXPECT_THAT(trial.outcome(), HasSubstr("cannot beat"));
}

TEST(PlacementTrial, LeavesAShortSessionOnTheCpu) {
  PlacementTrial trial(100);
  for (int step = 0; step < 100; ++step) trial.Record(500);
  EXPECT_FALSE(trial.wants_gpu() || trial.is_over());
}

}  // namespace
}  // namespace stepscope
