// Where the members of a collective op bring their tensors, and get the result.

#ifndef STEPSCOPE_RUNTIME_CLUSTER_COLLECTIVE_TABLE_H_
#define STEPSCOPE_RUNTIME_CLUSTER_COLLECTIVE_TABLE_H_

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "runtime/cluster/waiting.h"

namespace stepscope {

struct Contribution {
  // Contributions belong to the same collective op if these three keys agree.
  int64_t graph_key = 0;
  int32_t group_key = 0;
  int32_t instance_key = 0;

  int32_t group_size = 0;
  // "Gather", "Broadcast", or a reduction: "Add", "Mul", "Min" or "Max".
  std::string operation;
  // Whether a reduction is divided by the group's size.
  bool divides = false;

  // The device's full name. Members are ranked by it.
  std::string member;
  // Holds nothing if the member receives a broadcast.
  Tensor value;
  // 0 sets no limit.
  float timeout_seconds = 0;
};

// Thread-safe. One execution of a collective op by all its members is an
// instance. When a member contributes again under the same keys, it joins the
// next instance. If one member gives up, its instance fails for all members.
class CollectiveTable {
 public:
  explicit CollectiveTable(Allocator& allocator) : allocator_(allocator) {}

  Abandon Join(Contribution contribution, Received received);

  // The members that took part in their group's last instance, and that an
  // open instance is still waiting for.
  std::set<std::string> Awaited();
  // Fails the instances that wait for the member.
  void GiveUpOn(const std::string& member, const absl::Status& reason);

 private:
  using Clock = std::chrono::steady_clock;
  using Key = std::tuple<int64_t, int32_t, int32_t>;

  struct Instance {
    int64_t id = 0;
    std::vector<Contribution> contributions;
    std::vector<Received> members;
    Clock::time_point deadline = Clock::time_point::max();
  };

  std::set<std::string> AbsentFrom(const Instance& instance) const;
  void Fail(const Key& key, int64_t id, const absl::Status& reason);
  void WatchDeadlines(const std::stop_token& stop);

  Allocator& allocator_;
  std::mutex mutex_;
  // The instances of one key are in the order in which they began.
  std::multimap<Key, Instance> open_;
  int64_t next_id_ = 0;
  // By group key, the members of its last instance.
  std::map<int32_t, std::set<std::string>> groups_;
  std::condition_variable_any never_;
  // The thread starts when the first timeout is set. It comes last, so that it
  // ends before what it uses is destroyed.
  std::jthread timer_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CLUSTER_COLLECTIVE_TABLE_H_
