#include "runtime/devices/gpu/commands/compiled_program.h"

#include "runtime/devices/gpu/commands/program_runner.h"
#include "runtime/devices/gpu/program/builder.h"

namespace stepscope {
namespace {

using enum ScalarOp;

TEST(CompiledProgramTest, RunsADenseLayerAsAPlanAndGeneratedKernels) {
  ProgramBuilder b;
  const ValueId x = b.Parameter(DType::kFloat32, {1, 2});
  const ValueId product =
      b.Add(gpu_op::MatMul{},
            {x, b.Constant(Tensor::Of<float>({2, 2}, {1, 2, 3, -4}))},
            DType::kFloat32, {1, 2});
  const ValueId y = b.Map(
      kAbs,
      {b.Map(kAdd, {product, b.Constant(Tensor::Vector<float>({1, 2}))})});
  const GpuProgram program = std::move(b).Finish({{y}});
  const std::vector<Tensor> inputs = {Tensor::Of<float>({1, 2}, {1, 2})};
  const std::vector<Tensor> expected = {Tensor::Of<float>({1, 2}, {8, 4})};

  ProgramRunner runner;
  EXPECT_TRUE(AreClose(runner.RunSimply(program, inputs), expected, 0));
  EXPECT_TRUE(AreClose(runner.RunFast(program, inputs), expected, 0));
  // A kernel flushes the denormals of x before the library reads it.
  EXPECT_EQ(runner.report().launches, 3);
  EXPECT_TRUE(runner.report().replayed);
  EXPECT_EQ(runner.machine().generated_runs, 2);
}

}  // namespace
}  // namespace stepscope
