// A generated kernel, as CUDA C++ text with all that its launch needs.

#ifndef STEPSCOPE_RUNTIME_DEVICES_WORK_KERNEL_SOURCE_H_
#define STEPSCOPE_RUNTIME_DEVICES_WORK_KERNEL_SOURCE_H_

#include <cstdint>
#include <string>
#include <vector>

namespace stepscope {

struct KernelSource {
  // The text includes no header. It defines one extern "C" __global__ function
  // of this name, whose parameters are all pointers.
  std::string name;
  std::string text;
  // Both are along x.
  int64_t blocks = 1;
  int threads = 1;
  // For each parameter, the size of the buffer that it points to. Each buffer
  // is aligned to 16 bytes.
  std::vector<int64_t> argument_bytes;
};

// A kernel that has been loaded onto one GPU.
class LoadedKernel {
 public:
  virtual ~LoadedKernel() = default;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_WORK_KERNEL_SOURCE_H_
