// The limits that Linux's control groups put on this process, in version 1, in
// version 2 or in a mix of both.

#ifndef STEPSCOPE_RUNTIME_CORE_CGROUP_H_
#define STEPSCOPE_RUNTIME_CORE_CGROUP_H_

#include <cstdint>
#include <filesystem>
#include <limits>

namespace stepscope {

// Each field is the tightest limit among the process's own groups and their
// ancestors.
struct CgroupLimits {
  static constexpr int64_t kNone = std::numeric_limits<int64_t>::max();

  // The CPU quota, rounded up, or the size of the cpuset.
  int64_t cores = kNone;
  // The hard limit, or memory.high, above which the kernel throttles.
  int64_t memory_bytes = kNone;
};

// `root` is the folder that holds proc and the mount points. A file that is
// missing or not understood sets no limit.
CgroupLimits ReadCgroupLimits(const std::filesystem::path& root = "/");

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_CGROUP_H_
