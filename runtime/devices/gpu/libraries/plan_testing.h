// A fixture for the tests of cuDNN's plans, which asks the simulated libraries
// what they accept.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_PLAN_TESTING_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_PLAN_TESTING_H_

#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "runtime/devices/gpu/fusion/schedule_program.h"
#include "runtime/devices/gpu/program/builder.h"
#include "runtime/devices/simulated/simulated_platform.h"
#include "runtime/devices/work/library_plans.h"

namespace stepscope {

class PlanTest : public testing::Test {
 protected:
  Tensor Noise(const Shape& shape) {
    std::vector<float> values(shape.num_elements());
    for (float& value : values)
      value = std::normal_distribution<float>()(random_);
    return Tensor::Of(shape, values);
  }

  ValueId Input(const Shape& shape, DType dtype = DType::kFloat32) {
    return b_.Parameter(dtype, shape);
  }
  ValueId Weights(const Shape& shape) { return b_.Constant(Noise(shape)); }
  ValueId Number(double x) { return b_.Literal(x, DType::kFloat32); }

  GpuProgram Finish(const std::vector<ValueId>& values) {
    std::vector<ProgramOutput> outputs;
    outputs.reserve(values.size());
    for (const ValueId id : values) outputs.push_back({id});
    return std::exchange(b_, {}).Finish(std::move(outputs));
  }

  // One word for each launch. A convolution's has a sign for each step of its
  // epilogue, with z for a residual and r for a clamp.
  std::string Launches(const std::vector<ValueId>& outputs) {
    const auto platform = NewSimulatedPlatform(machine_);
    const std::unique_ptr<Stream> stream = platform->NewStream(0).value();
    program_ = PrepareProgram(Finish(outputs), options_);
    schedule_ = ScheduleProgram(program_, options_, [&](const Group& group) {
      const absl::Status status =
          stream->PreparePlan(PlanOf(group), 0, 1 << 20).status();
      EXPECT_TRUE(status.ok() || absl::IsUnimplemented(status)) << status;
      return status.ok();
    });
    std::vector<std::string> words;
    words.reserve(schedule_.groups.size());
    for (const Group& group : schedule_.groups) words.push_back(WordFor(group));
    return absl::StrJoin(words, " ");
  }

  // Returns the last plan of that kind in the schedule.
  template <typename Plan>
  Plan Last() const {
    Plan last;
    for (const Group& group : schedule_.groups) {
      if (!std::holds_alternative<LibraryGroup>(group.how)) continue;
      if (const auto* plan = std::get_if<Plan>(&PlanOf(group).what))
        last = *plan;
    }
    return last;
  }

  const std::shared_ptr<SimulatedMachine> machine_ =
      std::make_shared<SimulatedMachine>();
  std::mt19937 random_{1};
  CompileOptions options_;
  ProgramBuilder b_;
  GpuProgram program_;
  Schedule schedule_;

 private:
  static const LibraryPlan& PlanOf(const Group& group) {
    return *std::get<LibraryGroup>(group.how).plan;
  }

  static std::string WordFor(const Group& group) {
    if (std::holds_alternative<SimpleGroup>(group.how)) return "simple";
    if (std::holds_alternative<GeneratedGroup>(group.how)) return "kernel";
    const auto& what = PlanOf(group).what;
    if (std::holds_alternative<MatMulCall>(what)) return "matmul";
    if (std::holds_alternative<AttentionPlan>(what)) return "attention";
    const auto& plan = std::get<ConvolutionPlan>(what);
    std::string word = std::array{"dx", "dw", "y"}[plan.result];
    for (const EpilogueStep& step : plan.epilogue)
      word += "+*/zr"[static_cast<int>(step.kind)];
    return word;
  }
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_PLAN_TESTING_H_
