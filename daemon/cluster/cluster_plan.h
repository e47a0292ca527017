// A step that has been cut among tasks, each of which has planned its part.

#ifndef STEPSCOPE_DAEMON_CLUSTER_CLUSTER_PLAN_H_
#define STEPSCOPE_DAEMON_CLUSTER_CLUSTER_PLAN_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daemon/cluster/peers.h"
#include "runtime/session/session.h"

namespace stepscope {

struct ClusterPlan {
  ClusterPlan() = default;
  ClusterPlan(const ClusterPlan&) = delete;
  ClusterPlan& operator=(const ClusterPlan&) = delete;
  // Has the other tasks free their parts.
  ~ClusterPlan();

  std::shared_ptr<Peers> peers;
  std::string session_handle;
  std::string own_task;
  std::string leader;
  int64_t collective_graph_key = 0;

  std::shared_ptr<const PreparedStep> own;
  // What `own` calls the feeds and the fetches.
  StepSignature own_signature;
  // By task.
  std::map<std::string, std::string> graph_handles;
  // See SplitStep.
  std::vector<std::vector<int>> needed_feeds;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLUSTER_CLUSTER_PLAN_H_
