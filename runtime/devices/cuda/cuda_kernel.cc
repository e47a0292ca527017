#include "runtime/devices/cuda/cuda_kernel.h"

#include "absl/container/inlined_vector.h"
#include "runtime/devices/cuda/cuda_status.h"
#include "runtime/devices/kernel_limits.h"

namespace stepscope {

absl::StatusOr<std::shared_ptr<const CudaKernel>> CudaKernel::Load(
    const KernelSource& source, std::string_view binary, int ordinal,
    cudaStream_t stream) {
  RETURN_IF_ERROR(CheckKernelLimits(source));
  std::shared_ptr<CudaKernel> loaded(
      new CudaKernel(source, binary, ordinal, stream));
  RETURN_IF_CUDA_FAILS(cudaLibraryLoadData, loaded->library_.out(),
                       loaded->binary_.c_str(), nullptr, nullptr, 0, nullptr,
                       nullptr, 0);
  RETURN_IF_CUDA_FAILS(cudaLibraryGetKernel, &loaded->kernel_, loaded->library_,
                       source.name.c_str());
  // This loads the code onto the GPU, so that a failure shows here and not in
  // the middle of a step or a capture.
  cudaFuncAttributes attributes = {};
  RETURN_IF_CUDA_FAILS(cudaFuncGetAttributes, &attributes, loaded->kernel_);
  if (attributes.maxThreadsPerBlock < source.threads)
    return InvalidArgument("kernel '", source.name, "' cannot have ",
                           source.threads, " threads in a block on this GPU");
  return loaded;
}

CudaKernel::CudaKernel(const KernelSource& source, std::string_view binary,
                       int ordinal, cudaStream_t stream)
    : name_(source.name),
      blocks_(static_cast<unsigned>(source.blocks)),
      threads_(source.threads),
      parameters_(source.argument_bytes.size()),
      ordinal_(ordinal),
      stream_(stream),
      binary_(binary) {}

CudaKernel::~CudaKernel() {
  ChooseGpuForDestructor(ordinal_);
  static_cast<void>(cudaStreamSynchronize(stream_));
}

absl::Status CudaKernel::Queue(absl::Span<const void* const> arguments,
                               cudaStream_t stream) const {
  if (arguments.size() != parameters_)
    return absl::InternalError(absl::StrCat("kernel '", name_, "' takes ",
                                            parameters_, " arguments, not ",
                                            arguments.size()));
  absl::InlinedVector<void*, 16> addresses;
  for (const void* const& argument : arguments)
    addresses.push_back(const_cast<const void**>(&argument));
  return FromCuda(cudaLaunchKernel(kernel_, dim3(blocks_), dim3(threads_),
                                   addresses.data(), /*sharedMem=*/0, stream),
                  name_);
}

}  // namespace stepscope
