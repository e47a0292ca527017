#include "runtime/devices/gpu/fusion/shrink_broadcasts.h"

#include <vector>

#include "runtime/devices/gpu/program/builder.h"

namespace stepscope {

GpuProgram ShrinkBroadcasts(const GpuProgram& program) {
  return RewriteProgram(program, [&](ProgramBuilder& builder, ValueId id,
                                     absl::Span<const ValueId> new_ids) {
    const GpuValue& value = program[id];
    if (!value.Is<gpu_op::Map, gpu_op::Convert, gpu_op::RoundToTf32>())
      return kNoValue;
    Shape small(Dims(value.shape.rank(), 1));
    for (const ValueId operand : value.operands) {
      if (builder.program()[new_ids[operand]].Is<gpu_op::Literal>()) continue;
      const StridedValue read = StridesOf(builder.program(), new_ids[operand]);
      for (int axis = 0; axis < small.rank(); ++axis) {
        if (read.strides[axis] != 0) small[axis] = value.shape[axis];
      }
    }
    if (small == value.shape) return kNoValue;
    std::vector<ValueId> operands;
    for (const ValueId operand : value.operands)
      operands.push_back(
          builder.View(new_ids[operand], small, RowMajorStrides(value.shape)));
    return builder.Broadcast(
        builder.Add(value.operation, operands, value.dtype, small),
        value.shape);
  });
}

}  // namespace stepscope
