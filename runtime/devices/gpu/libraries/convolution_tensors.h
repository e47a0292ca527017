// The three tensors of a Convolution, whichever of them it computes.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_CONVOLUTION_TENSORS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_CONVOLUTION_TENSORS_H_

#include "runtime/devices/gpu/program/program.h"

namespace stepscope {

// One of the three is the Convolution itself, and the others are its operands.
// For a gradient, `y` is the gradient of y.
struct ConvolutionTensors {
  ValueId x = kNoValue;
  ValueId w = kNoValue;
  ValueId y = kNoValue;
};

inline ConvolutionTensors TensorsOf(const GpuProgram& program, ValueId id) {
  using enum gpu_op::Convolution::Result;
  const auto result = program[id].As<gpu_op::Convolution>()->result;
  const auto& operands = program[id].operands;
  if (result == kY) return {operands[0], operands[1], id};
  if (result == kX) return {id, operands[0], operands[1]};
  return {operands[0], id, operands[1]};
}

// Generated kernels compute these, and cuDNN the other Convolutions.
inline bool IsDepthwise(const GpuProgram& program, ValueId id) {
  const Shape& filter = program[TensorsOf(program, id).w].shape;
  return program[id].As<gpu_op::Convolution>()->groups > 1 &&
         filter[filter.rank() - 2] == 1;
}

// The axes of a filter in cuDNN's order, which has the outputs first.
inline Dims CudnnFilterOrder(int rank) {
  Dims order = {rank - 1};
  for (int axis = 0; axis < rank - 1; ++axis) order.push_back(axis);
  return order;
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_CONVOLUTION_TENSORS_H_
