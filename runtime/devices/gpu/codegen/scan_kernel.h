// Prints a kernel for a kScan loop, which is divided as scan_shape.h says.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_SCAN_KERNEL_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_SCAN_KERNEL_H_

#include "absl/status/statusor.h"
#include "runtime/devices/gpu/codegen/kernel_body.h"
#include "runtime/devices/gpu/codegen/value_printer.h"

namespace stepscope {

// The loop's members are a Scan, its Results, and values that its operands are
// computed from.
absl::StatusOr<KernelBody> PrintScan(const GpuProgram& program,
                                     const FusedLoop& loop,
                                     const BufferNames& buffers);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_SCAN_KERNEL_H_
