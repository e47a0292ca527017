// Runs a GpuProgram on the simulator, for tests:
//
//   ProgramRunner runner;
//   const std::vector<Tensor> inputs = SeededParameters(program);
//   EXPECT_TRUE(AreClose(runner.RunFast(program, inputs),
//                        runner.RunSimply(program, inputs), 1e-5));
//
// An error in any of these functions aborts the test. If there is a plug-in
// under test (see test_gpus.h), it runs the program, and machine() is idle.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_PROGRAM_RUNNER_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_PROGRAM_RUNNER_H_

#include <memory>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "runtime/devices/gpu/commands/compiled_program.h"
#include "runtime/devices/gpu/gpu.h"
#include "runtime/devices/simulated/simulated_platform.h"

namespace stepscope {

class ProgramRunner {
 public:
  struct Settings {
    SimulatedMachine::Compiler compiler = SimulatedMachine::Compiler::kHost;
    // With 0, the session may use the whole simulated GPU.
    int64_t limit_bytes = 0;
    std::string cache_folder;
    bool is_dry = false;
  };

  ProgramRunner() : ProgramRunner(Settings()) {}
  explicit ProgramRunner(const Settings& settings);

  SimulatedMachine& machine() const { return *machine_; }
  const std::shared_ptr<Gpu>& gpu() const { return gpu_; }

  // The parameters and the outputs of these functions are in main memory. An
  // output that updates a parameter is that parameter's new contents.

  // Runs each value on the simple kernels, one by one. This is the reference.
  std::vector<Tensor> RunSimply(const GpuProgram& program,
                                absl::Span<const Tensor> parameters);
  // Runs the real schedule with its library plans and the text of its generated
  // kernels, none of which is checked first. Each call runs the host's compiler
  // once if a text is new. Anything that falls back fails the test.
  std::vector<Tensor> RunFast(const GpuProgram& program,
                              absl::Span<const Tensor> parameters,
                              const CompileOptions& options = {});
  // Launches what was compiled from `program` once.
  std::vector<Tensor> Run(CompiledProgram& compiled, const GpuProgram& program,
                          absl::Span<const Tensor> parameters);

  // The report of the program that ran last.
  const ProgramReport& report() const { return report_; }

  std::vector<Tensor> Upload(absl::Span<const Tensor> tensors) const;

 private:
  const std::shared_ptr<SimulatedMachine> machine_;
  std::shared_ptr<Gpu> gpu_;
  ProgramReport report_;
};

// Floats are uniform in [-1, 1), integers in [0, 8), and half of the bools are
// true.
std::vector<Tensor> SeededParameters(const GpuProgram& program, int seed = 1);

// Each element may differ by `tolerance` times 1 plus the expected magnitude.
// NaN and the infinities must be in the same places.
testing::AssertionResult AreClose(absl::Span<const Tensor> actual,
                                  absl::Span<const Tensor> expected,
                                  double tolerance);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_PROGRAM_RUNNER_H_
