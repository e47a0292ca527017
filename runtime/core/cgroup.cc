#include "runtime/core/cgroup.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

// A line of /proc/self/cgroup.
struct Membership {
  // One of the hierarchy's controllers, or empty for version 2.
  std::string controller;
  fs::path group;
};

// A line of /proc/self/mountinfo.
struct Mount {
  // The group that the mount point shows. In a container it need not be "/".
  fs::path group;
  fs::path point;
  // As in Membership, among the mount's other options.
  std::vector<std::string> controllers;
};

std::vector<Membership> ReadMemberships(const fs::path& file) {
  std::vector<Membership> memberships;
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> fields =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() == 3)
      memberships.push_back(
          {fields[1].substr(0, fields[1].find(',')), fields[2]});
  }
  return memberships;
}

// The kernel writes spaces and backslashes in octal.
fs::path Unescaped(std::string_view field) {
  std::string path;
  return absl::CUnescape(field, &path) ? path : std::string(field);
}

std::vector<Mount> ReadMounts(const fs::path& file) {
  std::vector<Mount> mounts;
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    const std::pair<std::string_view, std::string_view> halves =
        absl::StrSplit(line, " - ");
    const std::vector<std::string_view> place =
        absl::StrSplit(halves.first, ' ');
    const std::vector<std::string_view> kind =
        absl::StrSplit(halves.second, ' ');
    if (place.size() < 5 || kind.size() < 3) continue;
    if (kind[0] != "cgroup" && kind[0] != "cgroup2") continue;
    mounts.push_back({Unescaped(place[3]), Unescaped(place[4]),
                      kind[0] == "cgroup" ? std::vector<std::string>(
                                                absl::StrSplit(kind[2], ','))
                                          : std::vector<std::string>{""}});
  }
  return mounts;
}

// Gives 0 for "max", which stands for no limit.
int64_t ReadNumber(const fs::path& file) {
  int64_t number = 0;
  std::ifstream(file) >> number;
  return number;
}

// Counts a list such as "0-3,8".
int64_t CountCpus(const fs::path& file) {
  std::string list;
  std::ifstream(file) >> list;
  int64_t count = 0;
  for (const std::string_view range : absl::StrSplit(list, ',')) {
    const size_t dash = range.find('-');
    int first = 0;
    int last = 0;
    if (!absl::SimpleAtoi(range.substr(0, dash), &first) ||
        !absl::SimpleAtoi(
            dash == std::string_view::npos ? range : range.substr(dash + 1),
            &last))
      return 0;
    count += int64_t{last} - first + 1;
  }
  return count;
}

// Version 1 sums up the ancestors here, even those that a container hides.
int64_t HierarchicalMemoryLimit(const fs::path& group) {
  std::ifstream stat(group / "memory.stat");
  std::string key;
  for (int64_t value = 0; stat >> key >> value;) {
    if (key == "hierarchical_memory_limit") return value;
  }
  return 0;
}

int64_t CoresOfQuota(int64_t quota, int64_t period) {
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : 0;
}

// A value that is not positive is no limit.
void Tighten(int64_t& limit, int64_t value) {
  if (value > 0) limit = std::min(limit, value);
}

// The two versions name their files differently, so both sets are tried.
void ApplyGroup(const fs::path& group, CgroupLimits& limits) {
  for (const char* file :
       {"memory.max", "memory.high", "memory.limit_in_bytes"})
    Tighten(limits.memory_bytes, ReadNumber(group / file));
  Tighten(limits.memory_bytes, HierarchicalMemoryLimit(group));

  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  Tighten(limits.cores, CoresOfQuota(quota, period));
  Tighten(limits.cores, CoresOfQuota(ReadNumber(group / "cpu.cfs_quota_us"),
                                     ReadNumber(group / "cpu.cfs_period_us")));
}

// A group's effective cpuset already takes its ancestors into account. An
// ancestor's set may even be smaller, since a partition takes its CPUs out of
// its parent's set.
int64_t CpusetSize(const fs::path& group) {
  for (const char* file :
       {"cpuset.cpus.effective", "cpuset.effective_cpus", "cpuset.cpus"}) {
    if (const int64_t count = CountCpus(group / file); count > 0) return count;
  }
  return 0;
}

void ApplyMount(const fs::path& root, const Mount& mount, const fs::path& group,
                CgroupLimits& limits) {
  const fs::path below = group.lexically_relative(mount.group);
  // The mount shows another part of the hierarchy.
  if (below.empty() || *below.begin() == "..") return;
  fs::path folder = root / mount.point.relative_path();
  int64_t cpuset = 0;
  for (const fs::path& name : "." / below) {
    folder /= name;
    ApplyGroup(folder, limits);
    if (const int64_t size = CpusetSize(folder); size > 0) cpuset = size;
  }
  Tighten(limits.cores, cpuset);
}

}  // namespace

CgroupLimits ReadCgroupLimits(const fs::path& root) {
  CgroupLimits limits;
  const std::vector<Mount> mounts = ReadMounts(root / "proc/self/mountinfo");
  for (const Membership& member : ReadMemberships(root / "proc/self/cgroup")) {
    for (const Mount& mount : mounts) {
      if (std::ranges::count(mount.controllers, member.controller) > 0)
        ApplyMount(root, mount, member.group, limits);
    }
  }
  return limits;
}

}  // namespace stepscope
