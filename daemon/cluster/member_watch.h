// Fails the collectives that wait at this task for a member whose process has
// gone.

#ifndef STEPSCOPE_DAEMON_CLUSTER_MEMBER_WATCH_H_
#define STEPSCOPE_DAEMON_CLUSTER_MEMBER_WATCH_H_

#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "daemon/cluster/peers.h"

namespace stepscope {

// Thread-safe.
class MemberWatch {
 public:
  explicit MemberWatch(Task& task) : task_(task) {}

  // `incarnation` is that of CPU:0 on the member's task.
  void Saw(const std::string& member, const std::string& address,
           uint64_t incarnation);

  // Reads the last answer of each member that a collective is waiting for, and
  // asks that member again. It never waits.
  void Check();

 private:
  struct Member {
    uint64_t incarnation = 0;
    std::unique_ptr<Peers> home;
    std::future<absl::Status> answer;
  };

  static void Ask(const std::string& task, Member& member);

  Task& task_;
  std::mutex mutex_;
  std::map<std::string, Member> members_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLUSTER_MEMBER_WATCH_H_
