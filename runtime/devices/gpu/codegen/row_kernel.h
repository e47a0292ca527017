// Prints a kernel for a kRows loop.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_ROW_KERNEL_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_ROW_KERNEL_H_

#include "absl/status/statusor.h"
#include "runtime/devices/gpu/codegen/kernel_body.h"
#include "runtime/devices/gpu/codegen/value_printer.h"

namespace stepscope {

// A part of a warp, a warp or several warps share each row. They pass over it
// once for each depth of reductions, and once more to write. A row stays in
// their registers if it fits, and is otherwise read again in each pass.
absl::StatusOr<KernelBody> PrintRows(const GpuProgram& program,
                                     const FusedLoop& loop,
                                     const BufferNames& buffers);

// Whether the rows are so few and so long that a block for each would leave
// most of a GPU idle.
bool HasFewLongRows(const FusedLoop& loop);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_ROW_KERNEL_H_
