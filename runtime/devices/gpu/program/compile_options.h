// What the compiler may do with a program, and for which GPU.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_COMPILE_OPTIONS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_COMPILE_OPTIONS_H_

namespace stepscope {

struct CompileOptions {
  // The major part of the compute capability. Tensor cores take TF32 from 8 on.
  int generation = 9;
  // Whether float32 contractions may run on the tensor cores, with each operand
  // split in two TF32 parts.
  bool splits_float32 = true;
  // Whether the commands are launched as one CUDA graph, or one by one.
  bool replays = true;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_COMPILE_OPTIONS_H_
