// The parts of a step that a master has registered with the other tasks, and
// what it needs to run them there.

#ifndef STEPSCOPE_DAEMON_CLUSTER_REMOTE_GRAPHS_H_
#define STEPSCOPE_DAEMON_CLUSTER_REMOTE_GRAPHS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "daemon/cluster/peers.h"

namespace stepscope {

struct RemoteGraphs {
  RemoteGraphs() = default;
  RemoteGraphs(const RemoteGraphs&) = delete;
  RemoteGraphs& operator=(const RemoteGraphs&) = delete;
  // Tells the other tasks to free their parts.
  ~RemoteGraphs();

  std::shared_ptr<Peers> peers;
  std::string session_handle;
  // The handle that each task gave its part, by the task's name.
  std::map<std::string, std::string> graph_handles;

  std::string own_task;
  // The task at which the members of a collective op meet.
  std::string leader;
  int64_t collective_graph_key = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLUSTER_REMOTE_GRAPHS_H_
