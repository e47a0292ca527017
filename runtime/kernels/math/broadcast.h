// Walks operands that are broadcast to one shape, whatever their rank and
// dtype.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_BROADCAST_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_BROADCAST_H_

#include <array>
#include <cstdint>
#include <initializer_list>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "runtime/core/intra_op_pool.h"
#include "runtime/core/tensor.h"
#include "runtime/kernels/math/element_function.h"

namespace stepscope {

// One distance, in elements, for each of up to three operands.
using OperandOffsets = std::array<int64_t, 3>;

struct BroadcastAxis {
  int64_t size = 1;
  // Zero for an operand that repeats along the axis.
  OperandOffsets strides = {};
};

// Innermost first, so the strides of the first are 0 or 1.
using BroadcastAxes = absl::InlinedVector<BroadcastAxis, 6>;

// The fewest axes, and at least one, that describe how the operands broadcast
// to `result`, which is not empty.
BroadcastAxes CollapseBroadcast(const Shape& result,
                                std::initializer_list<const Shape*> operands);

// Covers the positions [begin, end) of the result with runs along the first
// axis, and tells `visit` where each starts in the result and in the operands.
void ForEachRun(
    absl::Span<const BroadcastAxis> axes, int64_t begin, int64_t end,
    absl::FunctionRef<void(int64_t position, const OperandOffsets& offsets,
                           int64_t count)>
        visit);

// z = function(x, y). `z` has the broadcast shape, and may be `x` or `y`.
void Broadcast(IntraOpPool& pool, const ElementFunction& function,
               const Tensor& x, const Tensor& y, Tensor& z);

// If they are strings, asks for room in `z` for the characters of both
// operands, broadcast to its shape.
absl::Status AdmitBroadcastText(const Tensor& x, const Tensor& y, Tensor& z);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_BROADCAST_H_
