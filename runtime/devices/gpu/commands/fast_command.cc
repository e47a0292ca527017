#include "runtime/devices/gpu/commands/fast_command.h"

#include <algorithm>
#include <utility>

#include "runtime/devices/gpu/codegen/generate.h"
#include "runtime/devices/gpu/commands/bind_command.h"
#include "runtime/devices/gpu/commands/group_facts.h"
#include "runtime/devices/gpu/jobs/strided_jobs.h"

namespace stepscope {
namespace {

using Addresses = absl::Span<const void* const>;

gpu_op::Jobs::Launch LaunchOfPlan(const GpuProgram& program, const Group& group,
                                  std::shared_ptr<const Routine> routine) {
  struct Operand {
    size_t index = 0;
    size_t address = 0;
    int64_t offset_bytes = 0;
  };
  std::vector<ValueId> values = group.inputs;
  values.insert(values.end(), group.outputs.begin(), group.outputs.end());
  const auto& listed = std::get<LibraryGroup>(group.how).operands;
  std::vector<Operand> operands;
  for (size_t i = 0; i < listed.size(); ++i) {
    const auto [value, offset] = listed[i];
    if (value == kNoValue) continue;
    operands.push_back(
        {i,
         static_cast<size_t>(std::ranges::find(values, value) - values.begin()),
         offset * DTypeSize(program[value].dtype)});
  }
  return [operands = std::move(operands), routine = std::move(routine)](
             JobLauncher& jobs, Addresses at) {
    CallOperands bound = {};
    for (const Operand& operand : operands)
      bound[operand.index] =
          static_cast<const std::byte*>(at[operand.address]) +
          operand.offset_bytes;
    jobs.Launch(RoutineWork(jobs, routine, bound));
    return absl::OkStatus();
  };
}

// The command's last read is the counters, which the kernel takes last of all.
gpu_op::Jobs::Launch LaunchOfKernel(std::shared_ptr<const FastForm> form,
                                    size_t num_inputs) {
  return [form = std::move(form), num_inputs](JobLauncher& jobs, Addresses at) {
    KernelRun run = {form->kernel, std::vector(at.begin(), at.end())};
    if (form->scratch_bytes > 0)
      run.arguments.push_back(jobs.Scratch(form->scratch_bytes));
    if (form->counter_bytes > 0) {
      const auto counters =
          run.arguments.begin() + static_cast<int64_t>(num_inputs);
      std::rotate(counters, counters + 1, run.arguments.end());
    }
    jobs.Launch({form->kernel_name.c_str(), std::move(run)});
    return absl::OkStatus();
  };
}

Place Zeros(CommandBuilder& commands, int64_t bytes) {
  const Place place = commands.NewBuffer(bytes, /*is_constant=*/true);
  commands.Add(
      {.writes = {place}, .launch = [bytes](JobLauncher& jobs, Addresses at) {
         LaunchZeros(jobs,
                     StridedArray::Dense({at[0], DType::kUint8}, {bytes}));
         return absl::OkStatus();
       }});
  return place;
}

}  // namespace

std::vector<Place> AddFastForm(CommandBuilder& commands,
                               const GpuProgram& program, const Group& group,
                               const std::shared_ptr<const FastForm>& form,
                               std::vector<Place> inputs) {
  std::vector<Place> outputs;
  outputs.reserve(group.outputs.size());
  for (const ValueId id : group.outputs)
    outputs.push_back(commands.NewBuffer(program[id].num_bytes()));
  Command command = {.reads = std::move(inputs),
                     .writes = outputs,
                     .facts = FactsOf(program, group.members, group.node,
                                      BytesMoved(program, group)),
                     .has_contraction = HasContraction(program, group)};
  if (form->routine != nullptr) {
    command.launch = LaunchOfPlan(program, group, form->routine);
  } else {
    if (form->counter_bytes > 0)
      command.reads.push_back(Zeros(commands, form->counter_bytes));
    command.launch = LaunchOfKernel(form, group.inputs.size());
    command.allows_in_place = [&program, &group](int read, int write) {
      return ReadsInPlace(program, group, group.inputs[read],
                          group.outputs[write]);
    };
  }
  commands.Add(std::move(command));
  return outputs;
}

}  // namespace stepscope
