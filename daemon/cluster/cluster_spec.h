// The tasks of a cluster and their addresses, from wherever users write them.

#ifndef STEPSCOPE_DAEMON_CLUSTER_CLUSTER_SPEC_H_
#define STEPSCOPE_DAEMON_CLUSTER_CLUSTER_SPEC_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tensorflow {
class ClusterDef;
}  // namespace tensorflow

namespace stepscope {

// From "/job:NAME/replica:0/task:N" to "HOST:PORT".
using ClusterSpec = std::map<std::string, std::string>;

std::string TaskName(std::string_view job, int index);

// Turns any spelling of a task's name into its full name. An empty name stays
// empty.
absl::StatusOr<std::string> FullTaskName(std::string_view text);

absl::StatusOr<ClusterSpec> ReadClusterDef(const tensorflow::ClusterDef& def);

// A cluster, and one task's place in it.
struct Membership {
  ClusterSpec cluster;
  std::string task;

  // Each of `jobs` is "JOB=HOST:PORT,HOST:PORT". `job` may be empty if there is
  // only one job.
  static absl::StatusOr<Membership> FromFlags(
      const std::vector<std::string>& jobs, std::string job, int index);
  static absl::StatusOr<Membership> FromTfConfig(std::string_view json);
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLUSTER_CLUSTER_SPEC_H_
