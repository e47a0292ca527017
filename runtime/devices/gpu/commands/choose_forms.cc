#include "runtime/devices/gpu/commands/choose_forms.h"

#include <map>
#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/codegen/generate.h"
#include "runtime/devices/gpu/fusion/schedule_program.h"
#include "runtime/devices/gpu/gpu.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/devices/work/library_plans.h"

namespace stepscope {
namespace {

void AddKernels(Gpu& gpu, ScheduledProgram& scheduled,
                std::vector<std::string>& fallbacks) {
  absl::Status failure;
  std::map<size_t, GeneratedKernel> kernels;
  std::vector<const KernelSource*> sources;
  for (size_t i = 0; i < scheduled.schedule.groups.size(); ++i) {
    const Group& group = scheduled.schedule.groups[i];
    if (!std::holds_alternative<GeneratedGroup>(group.how)) continue;
    auto kernel = GenerateKernel(scheduled.program, group);
    failure.Update(kernel.status());
    if (kernel.ok())
      sources.push_back(&(kernels[i] = *std::move(kernel)).source);
  }
  GpuStreams& streams = gpu.streams();
  const auto binaries = streams.platform().Compile(streams.ordinal(), sources);
  auto binary = binaries.begin();
  for (const auto& [index, kernel] : kernels) {
    const auto loaded = binary->ok()
                            ? streams.compute().Load(kernel.source, **binary)
                            : binary->status();
    ++binary;
    failure.Update(loaded.status());
    if (!loaded.ok()) continue;
    scheduled.fast_forms[index] =
        std::make_shared<FastForm>(nullptr, *loaded, kernel.source.name,
                                   kernel.scratch_bytes, kernel.counter_bytes);
  }
  if (!failure.ok())
    fallbacks.push_back(absl::StrCat(
        "Simple kernels replace generated ones: ", failure.message(), "."));
}

ScheduledProgram Choose(Gpu& gpu, const GpuProgram& program,
                        const CompileOptions& options,
                        std::vector<std::string>& fallbacks) {
  ScheduledProgram scheduled = {PrepareProgram(program, options)};
  std::map<LibraryPlan, std::shared_ptr<const Routine>> routines;
  const auto routine_for = [&](const Group& group) {
    const LibraryPlan& plan = *std::get<LibraryGroup>(group.how).plan;
    const auto [known, is_new] = routines.try_emplace(plan);
    if (is_new) {
      known->second = gpu.streams()
                          .compute()
                          .PreparePlan(plan, 0, gpu.workspace_limit())
                          .value_or(nullptr);
    }
    return known->second;
  };
  scheduled.schedule = ScheduleProgram(
      scheduled.program, options,
      [&](const Group& group) { return routine_for(group) != nullptr; });
  for (size_t i = 0; i < scheduled.schedule.groups.size(); ++i) {
    const Group& group = scheduled.schedule.groups[i];
    if (std::holds_alternative<LibraryGroup>(group.how))
      scheduled.fast_forms[i] = std::make_shared<FastForm>(routine_for(group));
  }
  AddKernels(gpu, scheduled, fallbacks);
  const auto add_body = [&](const GpuProgram& body) {
    scheduled.bodies[&body] = std::make_unique<ScheduledProgram>(
        Choose(gpu, body, options, fallbacks));
  };
  for (const GpuValue& value : scheduled.program.values) {
    if (const auto* loop = value.As<gpu_op::While>()) add_body(*loop->body);
    if (const auto* choice = value.As<gpu_op::If>()) {
      for (const auto& branch : choice->branches) add_body(*branch);
    }
  }
  return scheduled;
}

}  // namespace

absl::StatusOr<ScheduledProgram> ScheduleAndChooseForms(
    Gpu& gpu, const GpuProgram& program, const CompileOptions& options,
    Checks /*checks*/, const Cancellation& cancellation) {
  std::vector<std::string> fallbacks;
  ScheduledProgram scheduled = Choose(gpu, program, options, fallbacks);
  scheduled.fallbacks = std::move(fallbacks);
  RETURN_IF_ERROR(cancellation.status());
  RETURN_IF_ERROR(gpu.streams().platform().lasting_fault());
  return scheduled;
}

}  // namespace stepscope
