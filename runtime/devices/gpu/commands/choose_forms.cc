#include "runtime/devices/gpu/commands/choose_forms.h"

#include <utility>

#include "absl/container/flat_hash_map.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/fusion/schedule_program.h"
#include "runtime/devices/gpu/gpu.h"

namespace stepscope {
namespace {

ScheduledProgram ScheduleWithPlans(const GpuProgram& given,
                                   const CompileOptions& options,
                                   FormFinder& finder) {
  ScheduledProgram scheduled = {PrepareProgram(given, options)};
  const GpuProgram& program = scheduled.program;
  // For each contraction, the last and least fused plan that was tried.
  absl::flat_hash_map<ValueId, const FormFinder::Plan*> tried;
  scheduled.schedule =
      ScheduleProgram(program, options, [&](const Group& group) {
        const FormFinder::Plan& plan = finder.FindPlan(program, group);
        for (const ValueId id : group.members) {
          if (program[id].Is<gpu_op::MatMul, gpu_op::Convolution>())
            tried[id] = &plan;
        }
        return plan.form != nullptr;
      });
  for (size_t i = 0; i < scheduled.schedule.groups.size(); ++i) {
    const Group& group = scheduled.schedule.groups[i];
    if (std::holds_alternative<LibraryGroup>(group.how))
      scheduled.fast_forms[i] = finder.FindPlan(program, group).form;
    const auto plan = tried.find(group.outputs[0]);
    if (std::holds_alternative<SimpleGroup>(group.how) && plan != tried.end())
      finder.NoteRefusal(*plan->second);
  }
  return scheduled;
}

// Returns the bodies that will run as commands. That leaves out the body of a
// Scan that has a kernel.
std::vector<const GpuProgram*> BodiesOf(const ScheduledProgram& scheduled) {
  std::vector<const GpuProgram*> bodies;
  for (size_t i = 0; i < scheduled.schedule.groups.size(); ++i) {
    if (scheduled.fast_forms.contains(i)) continue;
    for (const ValueId id : scheduled.schedule.groups[i].members) {
      const GpuValue& value = scheduled.program[id];
      if (const auto* loop = value.As<gpu_op::While>())
        bodies.push_back(loop->body.get());
      if (const auto* scan = value.As<gpu_op::Scan>())
        bodies.push_back(scan->body.get());
      if (const auto* choice = value.As<gpu_op::If>()) {
        for (const auto& branch : choice->branches)
          bodies.push_back(branch.get());
      }
    }
  }
  return bodies;
}

}  // namespace

absl::StatusOr<ScheduledProgram> ScheduleAndChooseForms(
    Gpu& gpu, const GpuProgram& program, const CompileOptions& options,
    Checks checks, const Cancellation& cancellation) {
  FormFinder finder(gpu, checks, cancellation);
  ScheduledProgram root = ScheduleWithPlans(program, options, finder);
  // The bodies at one depth have their kernels compiled together.
  for (std::vector<ScheduledProgram*> level = {&root};
       !level.empty() && finder.status().ok();) {
    finder.FindKernels(level);
    for (ScheduledProgram* outer : std::exchange(level, {})) {
      for (const GpuProgram* body : BodiesOf(*outer)) {
        std::unique_ptr<ScheduledProgram>& inner = outer->bodies[body];
        if (inner != nullptr) continue;
        inner = std::make_unique<ScheduledProgram>(
            ScheduleWithPlans(*body, options, finder));
        level.push_back(inner.get());
      }
    }
  }
  // A constant could otherwise land in a large piece that a check has left, and
  // so keep the arena from fitting.
  if (finder.has_checked()) gpu.ReleaseUnusedMemory();
  RETURN_IF_ERROR(finder.status());
  root.fallbacks = finder.fallbacks();
  return root;
}

}  // namespace stepscope
