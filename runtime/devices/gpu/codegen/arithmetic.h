// The text of types, numbers and scalar arithmetic in a generated kernel. It
// computes what work/scalar_ops.h and work/device_array.h compute in a job.
// Operands are names or literals, and results may call functions of prelude.h.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_ARITHMETIC_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_ARITHMETIC_H_

#include <string>
#include <string_view>

#include "runtime/devices/gpu/program/operations.h"

namespace stepscope {

// The type of an element, in memory and in a register alike. A 16-bit float is
// held as its bits. The result is empty for a dtype that kernels do not have.
std::string_view TypeText(DType dtype);

std::string LiteralText(const gpu_op::Literal& literal, DType dtype);

// The dtype is float32, float64 or int64. The result is empty if the primitive
// has no meaning for it.
std::string PrimitiveText(ScalarOp op, DType dtype,
                          absl::Span<const std::string> operands);

std::string ConvertText(std::string_view operand, DType from, DType to);

// Joins two terms of a Reduce. The result is empty for any other dtype than
// those of a Map.
std::string JoinText(ScalarOp join, DType dtype, const std::string& x,
                     const std::string& y);

// The number that a Reduce with this join starts from.
std::string IdentityText(ScalarOp join, DType dtype);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_ARITHMETIC_H_
