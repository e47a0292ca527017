// A CUDA stream, with its events, graphs and libraries.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_STREAM_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_STREAM_H_

#include "runtime/devices/accelerator.h"

namespace stepscope {

// `info` must outlive the stream.
absl::StatusOr<std::unique_ptr<Stream>> NewCudaStream(int ordinal,
                                                      const GpuInfo& info);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_STREAM_H_
