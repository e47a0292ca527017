// A generated kernel that has been loaded onto a GPU.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_KERNEL_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_KERNEL_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/types/span.h"
#include "runtime/devices/cuda/cuda_routine.h"
#include "runtime/devices/work/kernel_source.h"

namespace stepscope {

// Thread-safe.
class CudaKernel final : public LoadedKernel {
 public:
  // The current device is the stream's. The kernel is for that stream, and for
  // graphs that are replayed on it.
  static absl::StatusOr<std::shared_ptr<const CudaKernel>> Load(
      const KernelSource& source, std::string_view binary, int ordinal,
      cudaStream_t stream);

  // Waits for the stream, whose queued work may still need the code.
  ~CudaKernel() override;

  // The current device is the stream's.
  absl::Status Queue(absl::Span<const void* const> arguments,
                     cudaStream_t stream) const;

 private:
  CudaKernel(const KernelSource& source, std::string_view binary, int ordinal,
             cudaStream_t stream);

  const std::string name_;
  const unsigned blocks_;
  const unsigned threads_;
  const size_t parameters_;
  const int ordinal_;
  cudaStream_t stream_;
  // It outlives the library, which may load it lazily.
  const std::string binary_;
  Owned<cudaLibrary_t, cudaLibraryUnload> library_;
  cudaKernel_t kernel_ = nullptr;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_KERNEL_H_
