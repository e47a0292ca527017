// Rewrites a program's convolutions and their gradients into the forms that the
// libraries run best:
//
// - Zeros around an image become the window's padding.
// - A 1x1 convolution whose filter is not constant becomes a matmul, which
//   reads the filter where it lies. So run this before RewriteMatMuls.
// - An image with very few channels gets enough of them for the tensor cores.
// - Strict float32 is split for the tensor cores; see split_operand.h.
// - The filter is stored in cuDNN's order. cuDNN does make plans for the
// strides
//   of TensorFlow's order, but they are its plans for its own order, with no
//   workspace to transpose the filter in.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_CONVOLUTION_REWRITE_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_CONVOLUTION_REWRITE_H_

#include "runtime/devices/gpu/program/compile_options.h"
#include "runtime/devices/gpu/program/program.h"

namespace stepscope {

GpuProgram RewriteConvolutions(const GpuProgram& program,
                               const CompileOptions& options);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_CONVOLUTION_REWRITE_H_
