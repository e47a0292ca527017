// Whether a float32 matmul is split depends on the GPU's measured rates.

#include "gmock/gmock.h"
#include "runtime/devices/gpu/commands/program_runner.h"
#include "runtime/devices/gpu/program/builder.h"

namespace stepscope {
namespace {

// A split matmul reads operands that are three times as large.
ProgramReport ReportOn(const absl::StatusOr<GpuPeaks>& peaks,
                       const CompileOptions& options = {}) {
  const Shape square = {256, 256};
  ProgramBuilder b;
  const ValueId x = b.Parameter(DType::kFloat32, square);
  const ValueId w = b.Parameter(DType::kFloat32, square);
  const ValueId y = b.Add(gpu_op::MatMul{}, {x, w}, DType::kFloat32, square);
  const auto machine = std::make_shared<SimulatedMachine>();
  machine->is_dry = true;
  machine->peaks = peaks;
  InstalledGpus gpus(NewSimulatedPlatform(machine));
  Cancellation cancellation;
  return CompiledProgram::Create(Gpu::Create(gpus, {}, false).value(),
                                 std::move(b).Finish({{y}}), options,
                                 cancellation)
      .value()
      ->report();
}

TEST(SplitChoiceTest, OnlyFastTensorCoresGetSplitOperands) {
  const GpuPeaks fast = {.float32_flops = 10, .tf32_flops = 45};
  const GpuPeaks slow = {.float32_flops = 10, .tf32_flops = 44};
  const int64_t whole =
      ReportOn(fast, {.splits_float32 = false}).contraction_bytes;
  EXPECT_GT(ReportOn(fast).contraction_bytes, 2 * whole);
  EXPECT_EQ(ReportOn(slow).contraction_bytes, whole);

  const ProgramReport unknown = ReportOn(absl::InternalError("no room"));
  EXPECT_EQ(unknown.contraction_bytes, whole);
  EXPECT_THAT(unknown.fallbacks,
              testing::Contains(testing::EndsWith("be measured: no room.")));
}

}  // namespace
}  // namespace stepscope
