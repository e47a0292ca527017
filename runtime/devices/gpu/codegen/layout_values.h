// How a ValuePrinter computes the values that only move elements.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_LAYOUT_VALUES_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_LAYOUT_VALUES_H_

#include "runtime/devices/gpu/codegen/value_printer.h"

namespace stepscope {

Elements ComputeView(ValuePrinter& printer, const GpuValue& value,
                     Positions positions);
Elements ComputeAssemble(ValuePrinter& printer, const GpuValue& value,
                         Positions positions);
Elements ComputeGather(ValuePrinter& printer, const GpuValue& value,
                       Positions positions);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_LAYOUT_VALUES_H_
