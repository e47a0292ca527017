#include "runtime/executor/regions/lower/program_edits.h"

#include <algorithm>
#include <utility>

namespace stepscope {
namespace {

bool AreAlike(const GpuValue& a, const GpuValue& b) {
  if (a.operands != b.operands || a.dtype != b.dtype || a.shape != b.shape)
    return false;
  if (a.Is<gpu_op::Constant>() && b.Is<gpu_op::Constant>())
    return AreIdentical(a.As<gpu_op::Constant>()->value,
                        b.As<gpu_op::Constant>()->value);
  return a.operation == b.operation;
}

}  // namespace

void CopyValue(ProgramBuilder& builder, const GpuProgram& program, ValueId id,
               std::vector<ValueId>& new_ids) {
  const GpuValue& value = program[id];
  if (value.Is<gpu_op::Result>()) return;
  builder.set_node(value.node);
  absl::InlinedVector<ValueId, 3> operands;
  for (const ValueId operand : value.operands)
    operands.push_back(new_ids[operand]);
  if (value.dtype != DType::kInvalid) {
    new_ids[id] =
        builder.Add(value.operation, operands, value.dtype, value.shape);
    return;
  }
  std::vector<ProgramBuilder::ResultType> types;
  for (ValueId next = id + 1;
       next < program.size() && program[next].Is<gpu_op::Result>(); ++next)
    types.push_back({program[next].dtype, program[next].shape});
  std::ranges::copy(builder.AddWithResults(value.operation, operands, types),
                    new_ids.begin() + id + 1);
}

std::vector<ValueId> InlineProgram(ProgramBuilder& builder,
                                   const GpuProgram& program,
                                   absl::Span<const ValueId> arguments) {
  std::vector<ValueId> new_ids(program.size(), kNoValue);
  for (ValueId id = 0; id < program.size(); ++id) {
    if (const auto* parameter = program[id].As<gpu_op::Parameter>()) {
      new_ids[id] = arguments[parameter->index];
    } else {
      CopyValue(builder, program, id, new_ids);
    }
  }
  std::vector<ValueId> outputs;
  outputs.reserve(program.outputs.size());
  for (const ProgramOutput& output : program.outputs)
    outputs.push_back(new_ids[output.value]);
  return outputs;
}

std::vector<int> DropUnreadParameters(GpuProgram& program,
                                      absl::FunctionRef<bool(int)> may_drop) {
  std::vector<bool> is_read(program.size());
  for (const GpuValue& value : program.values) {
    for (const ValueId operand : value.operands) is_read[operand] = true;
  }
  for (const ProgramOutput& output : program.outputs) {
    is_read[output.value] = true;
    if (output.updated_parameter >= 0)
      is_read[program.parameters[output.updated_parameter]] = true;
  }
  std::vector<int> kept;
  std::vector<int> new_indices(program.parameters.size(), -1);
  std::vector<ValueId> new_ids(program.size(), kNoValue);
  program.parameters.clear();
  std::vector<GpuValue> old = std::exchange(program.values, {});
  for (size_t id = 0; id < old.size(); ++id) {
    if (auto* parameter = std::get_if<gpu_op::Parameter>(&old[id].operation)) {
      if (!is_read[id] && may_drop(parameter->index)) continue;
      new_indices[parameter->index] = static_cast<int>(kept.size());
      kept.push_back(parameter->index);
      parameter->index = new_indices[parameter->index];
      program.parameters.push_back(program.size());
    }
    for (ValueId& operand : old[id].operands) operand = new_ids[operand];
    new_ids[id] = program.size();
    program.values.push_back(std::move(old[id]));
  }
  for (ProgramOutput& output : program.outputs) {
    output.value = new_ids[output.value];
    if (output.updated_parameter >= 0)
      output.updated_parameter = new_indices[output.updated_parameter];
  }
  return kept;
}

bool AreAlike(const GpuProgram& a, const GpuProgram& b) {
  return std::ranges::equal(a.outputs, b.outputs, {}, &ProgramOutput::value,
                            &ProgramOutput::value) &&
         std::ranges::equal(a.values, b.values,
                            [](const GpuValue& left, const GpuValue& right) {
                              return AreAlike(left, right);
                            });
}

ValueId StackValues(ProgramBuilder& builder, absl::Span<const ValueId> parts) {
  std::vector<ValueId> runs;
  while (!parts.empty()) {
    const auto strides_of = [&](size_t i) {
      return StridesOf(builder.program(), parts[i]);
    };
    StridedValue first = strides_of(0);
    const int64_t step =
        parts.size() > 1 ? strides_of(1).offset - first.offset : 0;
    int64_t count = 1;
    for (; count < std::ssize(parts); ++count) {
      const StridedValue part = strides_of(count);
      if (part.base != first.base || part.strides != first.strides ||
          part.offset != first.offset + count * step)
        break;
    }
    first.shape.Insert(0, count);
    first.strides.insert(first.strides.begin(), step);
    runs.push_back(
        builder.View(first.base, first.shape, first.strides, first.offset));
    parts.remove_prefix(count);
  }
  return builder.Concat(runs, 0);
}

}  // namespace stepscope
