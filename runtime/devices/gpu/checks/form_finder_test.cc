// Plants each fault of a kernel or a plan in the simulator, and compiles a
// program as a step does.

#include "runtime/devices/gpu/checks/form_finder.h"

#include <cmath>
#include <filesystem>
#include <fstream>

#include "gmock/gmock.h"
#include "runtime/devices/gpu/commands/program_runner.h"
#include "runtime/devices/gpu/program/builder.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;
using enum ScalarOp;
using Fault = SimulatedMachine::KernelFault;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
constexpr DType kFloat = DType::kFloat32;

ValueId Chain(ProgramBuilder& b, ValueId x) {
  return b.Map(kMaximum, {b.Map(kMul, {x, x}), b.Literal(0.25, kFloat)});
}

GpuProgram OneKernel(int64_t elements = 64) {
  ProgramBuilder b;
  const ValueId y = Chain(b, b.Parameter(kFloat, {elements}));
  return std::move(b).Finish({{y}});
}

// Each layer is a convolution with a bias and a ReLU.
GpuProgram Layers(int count) {
  ProgramBuilder b;
  ValueId x = b.Parameter(kFloat, {1, 6, 6, 4});
  const gpu_op::WindowAxis axis = {.size = 3, .pad_before = 1};
  for (int i = 0; i < count; ++i) {
    x = b.Add(gpu_op::Convolution{.window = {axis, axis}},
              {x, b.Parameter(kFloat, {3, 3, 4, 4})}, kFloat, b.shape(x));
    x = b.Map(kAdd, {x, b.Parameter(kFloat, {4})});
    x = b.Map(kMaximum, {x, b.Literal(0, kFloat)});
  }
  return std::move(b).Finish({{x}});
}

class FormFinderTest : public testing::Test {
 protected:
  FormFinderTest() { Restart(); }
  ~FormFinderTest() override { fs::remove_all(folder_); }

  // A new GPU, as in a new process, finds the same cache.
  void Restart(int64_t limit_bytes = 0) {
    runner_.emplace(ProgramRunner::Settings{.limit_bytes = limit_bytes,
                                            .cache_folder = folder_});
  }
  SimulatedMachine& machine() { return runner_->machine(); }

  // Expects the right outputs for inputs with a NaN, and returns the notes.
  std::vector<std::string> Run(const GpuProgram& program) {
    std::vector<Tensor> inputs = SeededParameters(program);
    inputs[0].mutable_data<float>()[5] = NAN;
    const std::vector<Tensor> expected =
        ProgramRunner().RunSimply(program, inputs);
    const auto compiled =
        CompiledProgram::Create(runner_->gpu(), program, {}, cancellation_);
    checked_runs_ = machine().generated_runs;
    EXPECT_TRUE(AreClose(runner_->Run(*compiled.value(), program, inputs),
                         expected, 1e-4));
    EXPECT_TRUE(runner_->report().replayed);
    step_runs_ = machine().generated_runs - checked_runs_;
    return runner_->report().fallbacks;
  }

  int CountFiles(std::string_view extension) const {
    int count = 0;
    for (const auto& file : fs::directory_iterator(folder_))
      count += file.path().extension() == extension;
    return count;
  }

  const fs::path folder_ = fs::path(testing::TempDir()) / "form_finder_test";
  std::optional<ProgramRunner> runner_;
  Cancellation cancellation_;
  // The generated kernels that ran in checks, and in the step.
  int64_t checked_runs_ = 0;
  int64_t step_runs_ = 0;
};

TEST_F(FormFinderTest, ChecksAKernelBeforeItsFirstUseOnly) {
  EXPECT_THAT(Run(OneKernel()), IsEmpty());
  EXPECT_EQ(checked_runs_, 2);
  EXPECT_EQ(step_runs_, 1);
  EXPECT_EQ(CountFiles(".cu"), 1);

  Restart();
  EXPECT_THAT(Run(OneKernel()), IsEmpty());
  EXPECT_EQ(machine().compiled_kernels, 0);
  EXPECT_EQ(checked_runs_, 0);
  EXPECT_EQ(step_runs_, 1);
}

TEST_F(FormFinderTest, CompilesAndChecksAgainIfTheCacheIsDamaged) {
  Run(OneKernel());
  for (const auto& file : fs::directory_iterator(folder_))
    std::ofstream(file.path()) << "passed";
  Restart();
  EXPECT_THAT(Run(OneKernel()), IsEmpty());
  EXPECT_EQ(machine().compiled_kernels, 1);
  EXPECT_EQ(checked_runs_, 2);
}

TEST_F(FormFinderTest, ReplacesAFaultyKernelAndSaysWhy) {
  const std::pair<Fault, const char*> faults[] = {
      {Fault::kUncompilable, "did not compile: kernel '"},
      {Fault::kUnloadable, "did not load: the binary"},
      {Fault::kWrong, "disagreed with the simple kernels."},
      {Fault::kLosesNan, "disagreed with the simple kernels."},
      {Fault::kSlow, "ran slower than the simple kernels."}};
  for (const auto& [fault, reason] : faults) {
    for (const bool is_cached : {false, true}) {
      Restart();
      machine().kernel_fault = fault;
      EXPECT_THAT(
          Run(OneKernel()),
          ElementsAre(HasSubstr(absl::StrCat(
              "Simpler kernels replace 1 generated kernel that ", reason))));
      EXPECT_EQ(step_runs_, 0);
      if (is_cached) EXPECT_EQ(checked_runs_, 0);
    }
  }
}

TEST_F(FormFinderTest, KeepsTheKernelsThatAreNotFaulty) {
  ProgramBuilder b;
  const ValueId x = b.Parameter(kFloat, {8, 64});
  const ValueId y = Chain(b, b.Transpose(b.Reduce(kAdd, x, {0}), {1, 0}));
  const ValueId z =
      b.Reduce(kMaximum, b.Map(kMul, {x, b.Reshape(y, {64})}), {1});
  machine().kernel_fault = Fault::kWrong;
  machine().faulty_text = "fused_rows";
  EXPECT_THAT(Run(std::move(b).Finish({{z}})),
              ElementsAre(HasSubstr("1 generated kernel that disagreed")));
  EXPECT_GT(step_runs_, 0);
}

TEST_F(FormFinderTest, ChecksEqualGroupsOnce) {
  EXPECT_THAT(Run(Layers(3)), IsEmpty());
  const int checks = CountFiles(".check");
  const int64_t launches = runner_->report().launches;
  Restart();
  fs::remove_all(folder_);
  EXPECT_THAT(Run(Layers(6)), IsEmpty());
  EXPECT_EQ(runner_->report().launches, launches + 3);
  EXPECT_EQ(machine().prepared_plans, 1);
  EXPECT_EQ(CountFiles(".check"), checks);
}

TEST_F(FormFinderTest, TakesTheLibrarysNextChoiceIfTheFirstLosesNan) {
  machine().first_relu_loses_nan = true;
  EXPECT_THAT(Run(Layers(1)), IsEmpty());
  EXPECT_EQ(machine().prepared_plans, 2);

  Restart();
  machine().first_relu_loses_nan = true;
  EXPECT_THAT(Run(Layers(1)), IsEmpty());
  EXPECT_EQ(machine().prepared_plans, 1);
}

TEST_F(FormFinderTest, NotesARefusalOnlyIfNoPlanIsLeft) {
  machine().longest_epilogue = 0;
  EXPECT_THAT(Run(Layers(1)), IsEmpty());
  machine().refuses_plans = true;
  EXPECT_THAT(Run(Layers(1)),
              ElementsAre("Simpler kernels replace 1 library plan that the "
                          "library refused: the library has no plans."));
}

TEST_F(FormFinderTest, FailsBeforeTheFirstStepIfALibraryRefusesEveryLaunch) {
  machine().library_refusal = SimulatedMachine::Refusal::kWhenLaunched;
  EXPECT_EQ(
      CompiledProgram::Create(runner_->gpu(), Layers(1), {}, cancellation_)
          .status()
          .code(),
      absl::StatusCode::kUnimplemented);
}

TEST_F(FormFinderTest, RunsAProgramThatLeavesNoRoomForItsChecks) {
  // The step needs 2 of the 3 megabytes, and so would the check's fast form.
  constexpr int64_t kElements = 250'000;
  Restart(/*limit_bytes=*/3'000'000);
  EXPECT_THAT(Run(OneKernel(kElements)),
              ElementsAre(HasSubstr("could not be checked: the check needs")));
  EXPECT_EQ(machine().generated_runs, 0);
  // With more room, the next session checks the kernel.
  Restart();
  EXPECT_THAT(Run(OneKernel(kElements)), IsEmpty());
  EXPECT_EQ(step_runs_, 1);
}

TEST_F(FormFinderTest, ADryGpuAcceptsEverything) {
  runner_.emplace(
      ProgramRunner::Settings{.cache_folder = folder_, .is_dry = true});
  const auto compiled =
      CompiledProgram::Create(runner_->gpu(), Layers(2), {}, cancellation_);
  EXPECT_THAT(compiled.value()->report().fallbacks, IsEmpty());
  EXPECT_GT(machine().loaded_kernels, 0);
  EXPECT_EQ(CountFiles(".cu"), machine().loaded_kernels);
}

TEST_F(FormFinderTest, StopsWhenCancelled) {
  cancellation_.Cancel(absl::CancelledError("stop"));
  EXPECT_EQ(
      CompiledProgram::Create(runner_->gpu(), Layers(1), {}, cancellation_)
          .status(),
      cancellation_.status());
  EXPECT_EQ(machine().prepared_plans + machine().compiled_kernels, 0);
}

}  // namespace
}  // namespace stepscope
