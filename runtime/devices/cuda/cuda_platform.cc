// The plug-in's entry: the GPUs, their memory and their compiler.

#include <cublasLt.h>
#include <cudnn.h>

#include <cstdlib>
#include <map>
#include <mutex>

#include "runtime/devices/cuda/cuda_status.h"
#include "runtime/devices/cuda/cuda_stream.h"
#include "runtime/devices/cuda/cupti_tracer.h"
#include "runtime/devices/cuda/nvml_use.h"
#include "runtime/devices/cuda/nvrtc_compiler.h"
#include "runtime/devices/measure_peaks.h"

namespace stepscope {
namespace {

// That of the oldest PTX that is built, as 10 * major + minor.
constexpr int kOldestCapability = 75;

// CUDA's versions are 1000 * major + 10 * minor.
std::string VersionName(int version) {
  return absl::StrCat(version / 1000, ".", version % 1000 / 10);
}

int CapabilityOf(const GpuInfo& info) { return 10 * info.major + info.minor; }

class Source final : public BlockSource {
 public:
  Source(int ordinal, MemoryKind kind) : ordinal_(ordinal), kind_(kind) {}

  absl::StatusOr<void*> Take(size_t bytes) override {
    void* block = nullptr;
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal_);
    if (kind_ == MemoryKind::kPinned) {
      RETURN_IF_CUDA_FAILS(cudaHostAlloc, &block, bytes, cudaHostAllocPortable);
    } else if (kind_ == MemoryKind::kUnified) {
      RETURN_IF_CUDA_FAILS(cudaMallocManaged, &block, bytes,
                           cudaMemAttachGlobal);
    } else {
      RETURN_IF_CUDA_FAILS(cudaMalloc, &block, bytes);
    }
    return block;
  }

  absl::Status GiveBack(void* block) override {
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal_);
    if (kind_ == MemoryKind::kPinned)
      return FromCuda(cudaFreeHost(block), "cudaFreeHost");
    return FromCuda(cudaFree(block), "cudaFree");
  }

 private:
  const int ordinal_;
  const MemoryKind kind_;
};

class Platform final : public GpuPlatform {
 public:
  Platform(std::vector<GpuInfo> physical_gpus, int driver)
      : physical_gpus_(std::move(physical_gpus)), driver_(driver) {}

  absl::Span<const GpuInfo> physical_gpus() const override {
    return physical_gpus_;
  }

  absl::StatusOr<GpuUse> Use(int ordinal) override {
    std::array<char, 32> bus = {};
    RETURN_IF_ERROR(
        FromUnopenedGpu(cudaDeviceGetPCIBusId(bus.data(), bus.size(), ordinal),
                        "cudaDeviceGetPCIBusId"));
    return ReadGpuUse(bus.data());
  }

  absl::StatusOr<int64_t> FreeBytes(int ordinal) override {
    size_t free = 0;
    size_t total = 0;
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal);
    RETURN_IF_CUDA_FAILS(cudaMemGetInfo, &free, &total);
    return static_cast<int64_t>(free);
  }

  std::unique_ptr<BlockSource> NewSource(int ordinal,
                                         MemoryKind kind) override {
    return std::make_unique<Source>(ordinal, kind);
  }

  absl::StatusOr<std::unique_ptr<Stream>> NewStream(int ordinal) override {
    return NewCudaStream(ordinal, physical_gpus_[ordinal]);
  }

  std::string DescribeToolchain(int ordinal) override {
    const GpuInfo& info = physical_gpus_[ordinal];
    // It makes cuBLAS and cuDNN use TF32 always, or never.
    const char* tf32 = std::getenv("NVIDIA_TF32_OVERRIDE");
    return absl::StrCat(
        info.name, ", sm_", CapabilityOf(info), ", driver for CUDA ",
        VersionName(driver_), ", runtime ", VersionName(CUDART_VERSION),
        ", cuBLASLt ", cublasLtGetVersion(), ", cuDNN ", cudnnGetVersion(),
        ", ", DescribeNvrtc().value_or("no NVRTC"),
        tf32 != nullptr ? absl::StrCat(", NVIDIA_TF32_OVERRIDE=", tf32) : "");
  }

  std::vector<absl::StatusOr<std::string>> Compile(
      int ordinal, absl::Span<const KernelSource* const> sources) override {
    std::vector<absl::StatusOr<std::string>> binaries;
    for (absl::StatusOr<NvrtcOutput>& output :
         CompileWithNvrtc(sources, CapabilityOf(physical_gpus_[ordinal]))) {
      if (output.ok()) {
        binaries.emplace_back(std::move(output->binary));
      } else {
        binaries.emplace_back(output.status());
      }
    }
    return binaries;
  }

  absl::StatusOr<GpuPeaks> Peaks(int ordinal) override {
    const std::lock_guard lock(mutex_);
    if (!peaks_.contains(ordinal)) {
      ASSIGN_OR_RETURN(const GpuPeaks measured, MeasurePeaks(*this, ordinal));
      peaks_[ordinal] = measured;
    }
    return peaks_[ordinal];
  }

  absl::StatusOr<std::unique_ptr<ActivityTracer>> NewTracer() override {
    return NewCuptiTracer();
  }

  absl::Status lasting_fault() const override { return CudaFault(); }

 private:
  const std::vector<GpuInfo> physical_gpus_;
  const int driver_;
  std::mutex mutex_;
  std::map<int, GpuPeaks> peaks_;
};

GpuInfo DescribePhysicalGpu(int ordinal) {
  cudaDeviceProp properties = {};
  if (const absl::Status status =
          FromUnopenedGpu(cudaGetDeviceProperties(&properties, ordinal),
                          "cudaGetDeviceProperties");
      !status.ok())
    return {.name = "unknown", .why_unusable = std::string(status.message())};
  const bool is_old =
      10 * properties.major + properties.minor < kOldestCapability;
  return {properties.name, properties.major, properties.minor,
          static_cast<int64_t>(properties.totalGlobalMem),
          is_old ? "it is older than compute capability 7.5" : ""};
}

absl::StatusOr<std::shared_ptr<GpuPlatform>> OpenPlatform() {
  int driver = 0;
  RETURN_IF_CUDA_FAILS(cudaDriverGetVersion, &driver);
  if (driver == 0)
    return absl::UnavailableError("no NVIDIA driver is installed");
  int count = 0;
  const cudaError_t counted = cudaGetDeviceCount(&count);
  if (counted == cudaErrorInsufficientDriver) {
    return absl::UnavailableError(absl::StrCat(
        "the NVIDIA driver is too old: it has CUDA ", VersionName(driver),
        ", and the plug-in needs ", VersionName(CUDART_VERSION)));
  }
  if (counted == cudaErrorNoDevice || (counted == cudaSuccess && count == 0))
    return absl::UnavailableError(
        "the NVIDIA driver shows no GPU; check nvidia-smi and "
        "CUDA_VISIBLE_DEVICES");
  RETURN_IF_ERROR(FromUnopenedGpu(counted, "cudaGetDeviceCount"));
  std::vector<GpuInfo> physical_gpus(count);
  for (int ordinal = 0; ordinal < count; ++ordinal)
    physical_gpus[ordinal] = DescribePhysicalGpu(ordinal);
  return std::make_shared<Platform>(std::move(physical_gpus), driver);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void StepscopeOpenPlatform5(
    absl::StatusOr<std::shared_ptr<GpuPlatform>>* platform) {
  *platform = OpenPlatform();
}

}  // namespace stepscope
