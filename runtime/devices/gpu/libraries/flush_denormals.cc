#include "runtime/devices/gpu/libraries/flush_denormals.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "runtime/devices/gpu/program/builder.h"
#include "runtime/devices/work/scalar_ops.h"

namespace stepscope {
namespace {

// A float16 denormal is an ordinary number once it is widened.
bool HasDenormals(DType dtype) {
  return dtype == DType::kFloat32 || dtype == DType::kFloat64 ||
         dtype == DType::kBFloat16;
}

template <typename Bits>
bool AnyDenormal(const Tensor& tensor, int fraction_bits) {
  return std::ranges::any_of(tensor.values<Bits>(), [&](Bits bits) {
    const Bits magnitude = static_cast<Bits>(bits << 1) >> 1;
    return magnitude != 0 && magnitude >> fraction_bits == 0;
  });
}

bool HoldsDenormal(const Tensor& tensor) {
  if (tensor.dtype() == DType::kFloat32)
    return AnyDenormal<uint32_t>(tensor, 23);
  return tensor.dtype() == DType::kFloat64 ? AnyDenormal<uint64_t>(tensor, 52)
                                           : AnyDenormal<uint16_t>(tensor, 7);
}

bool IsContraction(const GpuValue& value) {
  return value.Is<gpu_op::MatMul, gpu_op::Convolution>();
}

// Whether the value may hand on a denormal of an operand.
bool PassesDenormals(const GpuValue& value) {
  if (const auto* map = value.As<gpu_op::Map>()) return KeepsDenormals(map->op);
  return !IsContraction(value) &&
         !value.Is<gpu_op::Reduce, gpu_op::Pool, gpu_op::Random>();
}

// The operands whose denormals the value may hand on.
absl::InlinedVector<ValueId, 3> PassedOperands(const GpuValue& value);

// Whether each value's denormals may reach an output.
std::vector<bool> FindVisible(const GpuProgram& program) {
  std::vector<bool> is_visible(program.size());
  for (const ProgramOutput& output : program.outputs)
    is_visible[output.value] = true;
  for (ValueId id = program.size() - 1; id >= 0; --id) {
    if (!is_visible[id]) continue;
    for (const ValueId operand : PassedOperands(program[id]))
      is_visible[operand] = true;
  }
  return is_visible;
}

absl::InlinedVector<ValueId, 3> PassedOperands(const GpuValue& value) {
  absl::InlinedVector<ValueId, 3> passed;
  const auto* scan = value.As<gpu_op::Scan>();
  if (scan == nullptr) return PassesDenormals(value) ? value.operands : passed;
  const std::vector<bool> is_visible = FindVisible(*scan->body);
  for (size_t i = 0; i < value.operands.size(); ++i) {
    if (is_visible[scan->body->parameters[i]])
      passed.push_back(value.operands[i]);
  }
  return passed;
}

// The values that may hold a denormal which came from outside the program. A
// parameter that the program updates was last written by our own arithmetic.
std::vector<bool> FindUnflushed(const GpuProgram& program) {
  std::vector<bool> is_unflushed(program.size());
  for (const ValueId id : program.parameters) is_unflushed[id] = true;
  for (const ProgramOutput& output : program.outputs) {
    if (output.updated_parameter >= 0 &&
        !PassesDenormals(program[SkipReshape(program, output.value)]))
      is_unflushed[program.parameters[output.updated_parameter]] = false;
  }
  for (ValueId id = 0; id < program.size(); ++id) {
    const GpuValue& value = program[id];
    if (value.dtype != DType::kInvalid && !HasDenormals(value.dtype)) {
      is_unflushed[id] = false;
    } else if (const auto* constant = value.As<gpu_op::Constant>()) {
      is_unflushed[id] = HoldsDenormal(constant->value);
    } else {
      for (const ValueId operand : PassedOperands(value))
        is_unflushed[id] = is_unflushed[id] || is_unflushed[operand];
    }
  }
  return is_unflushed;
}

// The results of contractions, and of the arithmetic that a library may take
// over from them, whose denormals would reach an output.
std::vector<bool> FindLeaving(const GpuProgram& program) {
  const std::vector<bool> is_visible = FindVisible(program);
  std::vector<bool> is_from_library(program.size());
  std::vector<bool> is_leaving(program.size());
  for (ValueId id = 0; id < program.size(); ++id) {
    const GpuValue& value = program[id];
    is_from_library[id] =
        IsContraction(value) ||
        (value.Is<gpu_op::Map, gpu_op::Convert, gpu_op::View>() &&
         std::ranges::any_of(value.operands, [&](ValueId operand) {
           return is_from_library[operand];
         }));
    is_leaving[id] = is_from_library[id] && is_visible[id] &&
                     !PassesDenormals(value) && HasDenormals(value.dtype);
  }
  return is_leaving;
}

// Flushes what a view shows and not the view, so that all views share the work.
ValueId Flushed(ProgramBuilder& builder, ValueId x) {
  const GpuValue value = builder.program()[x];
  if (value.Is<gpu_op::View>())
    return builder.Add(value.operation, {Flushed(builder, value.operands[0])},
                       value.dtype, value.shape);
  const DType wide =
      value.dtype == DType::kBFloat16 ? DType::kFloat32 : value.dtype;
  return builder.Convert(
      builder.Map(ScalarOp::kFlush, {builder.Convert(x, wide)}), value.dtype);
}

}  // namespace

GpuProgram FlushAroundLibraries(const GpuProgram& program) {
  const std::vector<bool> is_unflushed = FindUnflushed(program);
  const std::vector<bool> is_leaving = FindLeaving(program);
  return RewriteProgram(program, [&](ProgramBuilder& builder, ValueId id,
                                     absl::Span<const ValueId> new_ids) {
    const GpuValue& value = program[id];
    if (!IsContraction(value) && !is_leaving[id]) return kNoValue;
    std::vector<ValueId> operands;
    for (const ValueId operand : value.operands)
      operands.push_back(IsContraction(value) && is_unflushed[operand]
                             ? Flushed(builder, new_ids[operand])
                             : new_ids[operand]);
    const ValueId result =
        builder.Add(value.operation, operands, value.dtype, value.shape);
    return is_leaving[id] ? Flushed(builder, result) : result;
  });
}

}  // namespace stepscope
