// How a ValuePrinter computes the values that slide a window over images.
// Positions whose windows overlap share their loads.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_WINDOW_VALUES_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_WINDOW_VALUES_H_

#include "runtime/devices/gpu/codegen/value_printer.h"
#include "runtime/devices/gpu/codegen/window_taps.h"

namespace stepscope {

// The value is a depthwise Convolution, or its gradient for the image.
Elements ComputeDepthwise(ValuePrinter& printer, const GpuValue& value,
                          Positions positions);
Elements ComputePool(ValuePrinter& printer, const GpuValue& value,
                     Positions positions);

// The dtype in which products of this float dtype are summed.
DType SumTypeOf(DType dtype);

// Reads a float value, and converts it to the dtype of its sums.
Elements ReadFactors(ValuePrinter& printer, ValueId id, Positions positions);
Elements ReadFactors(ValuePrinter& printer, ValueId id, const TapRow& row);

// Adds x * y to a variable if the condition holds. All three are of the dtype.
void AddProduct(CodeWriter& code, DType dtype, std::string_view sum,
                std::string_view x, std::string_view y,
                const Condition& condition);

// Converts a finished sum back to the dtype of its factors.
std::string FinishSum(CodeWriter& code, DType dtype, const std::string& sum);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_WINDOW_VALUES_H_
