// Runs float32 contractions on the tensor cores, which only multiply TF32
// numbers. Each operand is the sum of a high and a low TF32 part. The summed
// axis is tripled, so that one contraction in TF32 adds up
//
//   low * high + high * low + high * high
//
// That is within 2e-6 of each product. Below 1e-34 an operand loses its low
// part bit by bit, since that part would be a denormal.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_SPLIT_OPERAND_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_SPLIT_OPERAND_H_

#include <cstdint>

#include "runtime/devices/gpu/program/builder.h"
#include "runtime/devices/gpu/program/compile_options.h"

namespace stepscope {

// Whether a strict float32 contraction should be split. `products` counts its
// multiplications, and `elements` those of its operands that are not constant.
bool GainsFromSplit(const CompileOptions& options, double products,
                    int64_t elements);

// Returns the float32 x with three times its size on `axis`: low, high, high
// for a contraction's first operand, and high, low, high for its second.
ValueId SplitOperand(ProgramBuilder& builder, ValueId x, int axis,
                     bool is_second);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_SPLIT_OPERAND_H_
