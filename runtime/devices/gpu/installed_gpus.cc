#include "runtime/devices/gpu/installed_gpus.h"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_join.h"
#include "cuda_availability.h"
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
    absl::StatusOr<std::shared_ptr<GpuPlatform>> platform,
    std::string cache_folder) {
  const std::lock_guard lock(TheInstallation().mutex);
  TheInstallation().gpus = std::make_shared<InstalledGpus>(
      std::move(platform), std::move(cache_folder));
}

InstalledGpus::InstalledGpus(
    absl::StatusOr<std::shared_ptr<GpuPlatform>> platform,
    std::string cache_folder)
    : platform_(std::move(platform)),
      cache_folder_(std::move(cache_folder)),
      why_none_(platform_.status().message()) {
  if (platform_.ok() &&
      std::ranges::count(physical_gpus(), "", &GpuInfo::why_unusable) == 0)
    why_none_ = absl::StrJoin(DescribeSkipped(), "; ");
}

absl::Span<const GpuInfo> InstalledGpus::physical_gpus() const {
  return platform_.ok() ? (*platform_)->physical_gpus()
                        : absl::Span<const GpuInfo>();
}

std::vector<std::string> InstalledGpus::DescribeSkipped() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> skipped;
  for (int ordinal = 0; ordinal < std::ssize(physical_gpus()); ++ordinal) {
    std::string why = physical_gpus()[ordinal].why_unusable;
    for (const auto& [place, shared] : devices_) {
      if (place.first == ordinal && why.empty())
        why = shared.streams->last_opening().message();
    }
    if (!why.empty())
      skipped.push_back(
          DescribeSkippedGpu(ordinal, physical_gpus()[ordinal], why));
  }
  return skipped;
}

absl::Status InstalledGpus::lasting_fault() const {
  return platform_.ok() ? (*platform_)->lasting_fault() : absl::OkStatus();
}

absl::StatusOr<GpuUse> InstalledGpus::Use(int ordinal) const {
  RETURN_IF_ERROR(platform_.status());
  return (*platform_)->Use(ordinal);
}

absl::StatusOr<InstalledGpus::Shared> InstalledGpus::Share(int ordinal,
                                                           int part) {
  const std::lock_guard lock(mutex_);
  if (const auto known = devices_.find({ordinal, part});
      known != devices_.end())
    return known->second;
  ASSIGN_OR_RETURN(const std::shared_ptr<GpuPlatform> platform, platform_);
  std::shared_ptr<PoolAllocator>& pinned = pinned_[ordinal];
  if (pinned == nullptr) {
    // Pinned pages cannot be swapped out, so the machine keeps the other half.
    pinned =
        GrowingAllocator({"gpu_host_bfc", UsableMemoryBytes() / 2}, nullptr,
                         platform->NewSource(ordinal, MemoryKind::kPinned));
  }
  const auto streams = std::make_shared<GpuStreams>(platform, ordinal, pinned);
  return devices_[{ordinal, part}] = {
             streams,
             GrowingAllocator(
                 {absl::StrCat("GPU_", ordinal, "_shared_variables"),
                  physical_gpus()[ordinal].total_bytes},
                 streams, NewDrainingSource(streams, MemoryKind::kDevice)),
             pinned, cache_folder_};
}

std::string DescribeSkippedGpu(int ordinal, const GpuInfo& info,
                               std::string_view why) {
  return absl::StrCat("physical GPU ", ordinal, " (", info.name,
                      ") is skipped: ", why);
}

absl::StatusOr<std::shared_ptr<GpuPlatform>> LoadGpuPlugin(
    const std::string& path) {
  if (std::error_code error; !std::filesystem::exists(path, error)) {
    return NotFound("there is no CUDA plug-in at '", path,
                    "'; it is built whenever a usable CUDA toolkit is found");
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
  // A plug-in that an earlier build left behind is of no use then.
  if (!kWhyNoCudaPlugin.empty())
    return FailedPrecondition("this build has no CUDA plug-in: ",
                              kWhyNoCudaPlugin);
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
