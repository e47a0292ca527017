#include "runtime/devices/gpu/installed_gpus.h"

#include <dlfcn.h>

#include <filesystem>

#include "absl/base/no_destructor.h"
#include "runtime/core/machine.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/best_fit_pool.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/devices/gpu/pool_allocator.h"

namespace stepscope {
namespace {

// Never destroyed: the driver may be gone by then.
struct Installation {
  std::mutex mutex;
  std::shared_ptr<InstalledGpus> gpus = std::make_shared<InstalledGpus>(
      absl::UnavailableError("no GPU plug-in is loaded"));
};

Installation& TheInstallation() {
  static absl::NoDestructor<Installation> installation;
  return *installation;
}

std::shared_ptr<PoolAllocator> GrowingAllocator(
    const PoolAllocator::Settings& settings,
    std::shared_ptr<GpuStreams> streams, std::unique_ptr<BlockSource> source) {
  return std::make_shared<PoolAllocator>(
      settings, std::move(streams),
      std::make_unique<BestFitPool>(std::move(source), settings.limit_bytes,
                                    BestFitPool::Growth::kOnDemand));
}

}  // namespace

std::shared_ptr<InstalledGpus> InstalledGpus::Get() {
  const std::lock_guard lock(TheInstallation().mutex);
  return TheInstallation().gpus;
}

void InstalledGpus::Install(
    absl::StatusOr<std::shared_ptr<GpuPlatform>> platform) {
  const std::lock_guard lock(TheInstallation().mutex);
  TheInstallation().gpus = std::make_shared<InstalledGpus>(std::move(platform));
}

absl::Span<const CardInfo> InstalledGpus::cards() const {
  return platform_.ok() ? (*platform_)->cards() : absl::Span<const CardInfo>();
}

absl::StatusOr<InstalledGpus::Shared> InstalledGpus::Open(int card, int part) {
  const std::lock_guard lock(mutex_);
  if (const auto known = devices_.find({card, part}); known != devices_.end())
    return known->second;
  ASSIGN_OR_RETURN(const std::shared_ptr<GpuPlatform> platform, platform_);
  std::shared_ptr<PoolAllocator>& pinned = pinned_[card];
  if (pinned == nullptr) {
    // Pinned pages cannot be swapped out, so the machine keeps the other half.
    pinned =
        GrowingAllocator({"gpu_host_bfc", UsableMemoryBytes() / 2}, nullptr,
                         platform->NewSource(card, MemoryKind::kPinned));
  }
  ASSIGN_OR_RETURN(const auto streams,
                   GpuStreams::Create(platform, card, pinned));
  return devices_[{card, part}] = {
             streams,
             GrowingAllocator({absl::StrCat("GPU_", card, "_shared_variables"),
                               cards()[card].total_bytes},
                              streams,
                              NewDrainingSource(streams, MemoryKind::kDevice)),
             pinned};
}

absl::StatusOr<std::shared_ptr<GpuPlatform>> LoadGpuPlugin(
    const std::string& path) {
  if (std::error_code error; !std::filesystem::exists(path, error)) {
    return NotFound("there is no CUDA plug-in at '", path,
                    "'; it is built whenever a CUDA toolkit is found");
  }
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr)
    return FailedPrecondition("the CUDA plug-in cannot be loaded: ", dlerror());
  const auto open = reinterpret_cast<OpenPlatformFunction>(
      dlsym(library, kOpenPlatformSymbol));
  if (open == nullptr)
    return FailedPrecondition(
        "'", path, "' is not a GPU plug-in of this version of Stepscope");
  absl::StatusOr<std::shared_ptr<GpuPlatform>> platform;
  open(&platform);
  return platform;
}

absl::StatusOr<std::shared_ptr<GpuPlatform>> LoadOwnGpuPlugin() {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path root =
      fs::read_symlink("/proc/self/exe", error).parent_path().parent_path();
  const fs::path path =
      root /
      (fs::exists(root / "lib", error) ? "lib" : "runtime/devices/cuda") /
      "libstepscope_cuda.so";
  // Merely loading CUDA's libraries takes over 150 MB.
  if (fs::exists(path, error) &&
      dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) == nullptr)
    return absl::UnavailableError("no NVIDIA driver is installed");
  return LoadGpuPlugin(path);
}

}  // namespace stepscope
