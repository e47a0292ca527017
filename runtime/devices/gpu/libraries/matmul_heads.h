// Lays out the matmuls of multi-head attention so that no kernel has to
// transpose between them, and merges the projections Q, K and V into one.
//
// Attention multiplies a matrix for each example and each head. cuBLASLt takes
// one stride for a whole batch, which a tensor [example, token, head, width]
// does not have. The same tensor stored as [token, example, head, width] does,
// and the matmuls before and after can write and read that order for free.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_MATMUL_HEADS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_MATMUL_HEADS_H_

#include "runtime/devices/gpu/program/program.h"

namespace stepscope {

// Stores the projections into heads with the tokens first. Matmuls of one input
// with constant weights become one matmul, whether or not they have heads.
GpuProgram MergeProjections(const GpuProgram& program);

// Stores a batched matmul with its rows first, if its reader takes it so.
GpuProgram StoreRowsFirst(const GpuProgram& program);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_MATMUL_HEADS_H_
