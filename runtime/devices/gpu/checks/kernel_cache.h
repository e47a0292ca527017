// Keeps the sources and binaries of generated kernels, and the outcomes of
// checks, in a folder that processes share. An entry is one file, which is
// named by a hash of the toolchain and of its key, and is replaced atomically.
// A cache that is damaged or cannot be written only costs time.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_KERNEL_CACHE_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_KERNEL_CACHE_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace stepscope {

// Returns "stepscope/kernels" in the user's XDG cache directory, or an empty
// string if there is none.
std::string DefaultKernelCacheFolder();

// Not thread-safe, but any number of these may use one folder.
class KernelCache {
 public:
  enum class Kind { kBinary, kCheck };

  static constexpr int64_t kDefaultLimitBytes = int64_t{256} << 20;

  // Creates the folder as private. Binaries are code, so nothing is read or
  // kept if the folder is another user's or if others may write to it.
  KernelCache(const std::filesystem::path& folder, std::string toolchain,
              int64_t limit_bytes = kDefaultLimitBytes);
  KernelCache(const KernelCache&) = delete;
  KernelCache& operator=(const KernelCache&) = delete;
  // If it has written, this removes the files that were used longest ago until
  // the rest fit the limit.
  ~KernelCache();

  std::optional<std::string> Read(Kind kind, std::string_view key) const;
  void Write(Kind kind, std::string_view key, std::string_view contents);

  // Keeps a kernel's text as a plain .cu file, for people and tools to read.
  void KeepSource(std::string_view text);

 private:
  std::filesystem::path PathOf(std::string_view key,
                               std::string_view extension) const;
  void Publish(const std::filesystem::path& path, std::string_view contents);

  // This is empty if there is no usable folder.
  const std::filesystem::path folder_;
  const std::string toolchain_;
  const int64_t limit_bytes_;
  bool has_written_ = false;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_KERNEL_CACHE_H_
