#include "daemon/cluster/member_watch.h"

#include <utility>

#include "proto/tensorflow/worker.pb.h"

namespace stepscope {
namespace {

// Its silence is an error only if it is down: it may just be busy.
absl::Status Judge(const absl::StatusOr<absl::Cord>& reply,
                   std::string_view task, uint64_t incarnation) {
  if (absl::IsUnavailable(reply.status())) return reply.status();
  tensorflow::GetStatusResponse response;
  if (!reply.ok() || !response.ParseFromString(*reply) ||
      response.device_attributes().empty() ||
      response.device_attributes(0).incarnation() == incarnation)
    return absl::OkStatus();
  return ErrorOfTask(absl::AbortedError("it was restarted"), task);
}

}  // namespace

void MemberWatch::Saw(const std::string& member, const std::string& address,
                      uint64_t incarnation) {
  const std::lock_guard lock(mutex_);
  Member& known = members_[member];
  if (known.home != nullptr && known.incarnation == incarnation) return;
  known = {incarnation,
           std::make_unique<Peers>(
               ClusterSpec{{std::string(TaskOf(member)), address}}, task_)};
}

void MemberWatch::Check() {
  const std::lock_guard lock(mutex_);
  for (const std::string& name : task_.collectives.Awaited()) {
    const auto found = members_.find(name);
    if (found == members_.end()) continue;
    std::future<absl::Status>& answer = found->second.answer;
    if (answer.valid() &&
        answer.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
      continue;
    if (const absl::Status status =
            answer.valid() ? answer.get() : absl::OkStatus();
        status.ok()) {
      Ask(std::string(TaskOf(name)), found->second);
    } else {
      members_.erase(found);
      task_.collectives.GiveUpOn(name, status);
    }
  }
}

void MemberWatch::Ask(const std::string& task, Member& member) {
  const auto promise = std::make_shared<std::promise<absl::Status>>();
  member.answer = promise->get_future();
  member.home->Start({task, "GetStatus", tensorflow::GetStatusRequest()},
                     [=, incarnation = member.incarnation](const auto& reply) {
                       promise->set_value(Judge(reply, task, incarnation));
                     });
}

}  // namespace stepscope
