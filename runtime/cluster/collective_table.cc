#include "runtime/cluster/collective_table.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "runtime/core/status_macros.h"
#include "runtime/graph/device_name.h"
#include "runtime/ops/evaluate.h"

namespace stepscope {
namespace {

constexpr std::chrono::milliseconds kTimerInterval(50);
// A longer one would overflow the clock.
constexpr float kLongestTimeoutSeconds = 1e9;

auto RankOf(const Contribution& contribution) {
  const DeviceName name =
      DeviceName::Parse(contribution.member).value_or(DeviceName());
  return std::tuple(name.job, name.replica, name.task, name.type, name.index);
}

absl::Status CheckAgree(const Contribution& a, const Contribution& b) {
  const auto describe = [](const Contribution& each) {
    return absl::StrCat(
        each.operation, each.divides ? " and Div" : "", " among ",
        each.group_size,
        each.operation == "Broadcast" ? "" : " of " + each.value.Describe());
  };
  if (describe(a) == describe(b)) return absl::OkStatus();
  return InvalidArgument("the members of collective instance ", a.instance_key,
                         " disagree: ", a.member, " runs ", describe(a),
                         ", but ", b.member, " runs ", describe(b));
}

absl::StatusOr<Tensor> Apply(std::string_view op, const Attrs& attrs,
                             const std::vector<Tensor>& inputs,
                             const StepResources& resources) {
  ASSIGN_OR_RETURN(std::vector<Tensor> outputs,
                   Evaluate(op, attrs, inputs, resources));
  return std::move(outputs[0]);
}

absl::StatusOr<Tensor> Reduce(const Contribution& terms,
                              const std::vector<Tensor>& values,
                              const StepResources& resources) {
  static const auto* const kOps = new std::map<std::string, std::string_view>{
      {"Add", "AddV2"}, {"Mul", "Mul"}, {"Min", "Minimum"}, {"Max", "Maximum"}};
  const auto op = kOps->find(terms.operation);
  if (op == kOps->end())
    return InvalidArgument("there is no collective ", terms.operation);
  Tensor result = values[0];
  for (size_t i = 1; i < values.size(); ++i) {
    ASSIGN_OR_RETURN(result,
                     Apply(op->second, {}, {result, values[i]}, resources));
  }
  if (!terms.divides) return result;
  ASSIGN_OR_RETURN(const Tensor count,
                   Apply("Cast", {{"DstT", result.dtype()}},
                         {Tensor::Scalar(terms.group_size)}, resources));
  return Apply("Div", {}, {result, count}, resources);
}

absl::StatusOr<Tensor> Combine(std::vector<Contribution> contributions,
                               Allocator& allocator) {
  std::ranges::sort(contributions, {}, RankOf);
  std::vector<Tensor> values;
  for (const Contribution& each : contributions) {
    if (each.value.has_value()) values.push_back(each.value);
  }
  const Contribution& terms = contributions[0];
  if (terms.operation == "Broadcast") {
    if (values.size() == 1) return values[0];
    return InvalidArgument("a broadcast needs one sender, not ", values.size());
  }
  if (values.empty() || HoldsObject(values[0].dtype()))
    return InvalidArgument("a collective op needs a tensor of numbers");

  ASSIGN_OR_RETURN(const auto pool, IntraOpPool::Create(1));
  Cancellation never;
  const StepResources resources = {allocator, *pool, never};
  if (terms.operation != "Gather") return Reduce(terms, values, resources);
  if (values.size() == 1) return values[0];
  values.push_back(Tensor::Scalar(0));
  return Apply("ConcatV2", {}, values, resources);
}

}  // namespace

Abandon CollectiveTable::Join(Contribution contribution, Received received) {
  const Key key = {contribution.graph_key, contribution.group_key,
                   contribution.instance_key};
  std::unique_lock lock(mutex_);
  const auto [first, last] = open_.equal_range(key);
  auto found = std::find_if(first, last, [&](const auto& entry) {
    return std::ranges::count(entry.second.contributions, contribution.member,
                              &Contribution::member) == 0;
  });
  if (found == last) found = open_.emplace(key, Instance{next_id_++});
  Instance& instance = found->second;
  if (contribution.timeout_seconds > 0) {
    const std::chrono::duration<float> timeout(
        std::min(contribution.timeout_seconds, kLongestTimeoutSeconds));
    instance.deadline = std::min(
        instance.deadline,
        Clock::now() + std::chrono::duration_cast<Clock::duration>(timeout));
    if (!timer_.joinable())
      timer_ =
          std::jthread(std::bind_front(&CollectiveTable::WatchDeadlines, this));
  }
  const int32_t size = contribution.group_size;
  instance.contributions.push_back(std::move(contribution));
  instance.members.push_back(std::move(received));

  const absl::Status valid =
      size < 1 ? InvalidArgument("group_size must be positive, not ", size)
               : CheckAgree(instance.contributions.front(),
                            instance.contributions.back());
  if (valid.ok() && std::ssize(instance.members) < size) {
    return [this, key, id = instance.id](const absl::Status& reason) {
      Fail(key, id, WithContext(reason, "a member of the collective gave up"));
    };
  }
  Instance ended = std::move(open_.extract(found).mapped());
  std::set<std::string>& group = groups_[std::get<1>(key)] = {};
  for (const Contribution& each : ended.contributions)
    group.insert(each.member);
  lock.unlock();
  const absl::StatusOr<Tensor> result =
      valid.ok() ? Combine(std::move(ended.contributions), allocator_) : valid;
  for (const Received& member : ended.members) member(result);
  return nullptr;
}

std::set<std::string> CollectiveTable::AbsentFrom(
    const Instance& instance) const {
  const auto group = groups_.find(instance.contributions[0].group_key);
  if (group == groups_.end()) return {};
  std::set<std::string> absent = group->second;
  for (const Contribution& each : instance.contributions)
    absent.erase(each.member);
  return absent;
}

std::set<std::string> CollectiveTable::Awaited() {
  const std::lock_guard lock(mutex_);
  std::set<std::string> awaited;
  for (const auto& [key, instance] : open_) awaited.merge(AbsentFrom(instance));
  return awaited;
}

void CollectiveTable::GiveUpOn(const std::string& member,
                               const absl::Status& reason) {
  std::unique_lock lock(mutex_);
  std::vector<std::pair<Key, int64_t>> hopeless;
  for (const auto& [key, instance] : open_) {
    if (AbsentFrom(instance).contains(member))
      hopeless.emplace_back(key, instance.id);
  }
  lock.unlock();
  for (const auto& [key, id] : hopeless) Fail(key, id, reason);
}

void CollectiveTable::Fail(const Key& key, int64_t id,
                           const absl::Status& reason) {
  std::unique_lock lock(mutex_);
  const auto [first, last] = open_.equal_range(key);
  const auto found = std::find_if(
      first, last, [&](const auto& entry) { return entry.second.id == id; });
  if (found == last) return;
  const Instance failed = std::move(open_.extract(found).mapped());
  lock.unlock();
  for (const Received& member : failed.members) member(reason);
}

void CollectiveTable::WatchDeadlines(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const auto late = std::ranges::find_if(open_, [](const auto& entry) {
      return entry.second.deadline <= Clock::now();
    });
    if (late == open_.end()) {
      never_.wait_for(lock, stop, kTimerInterval, [] { return false; });
      continue;
    }
    const Key key = late->first;
    const int64_t id = late->second.id;
    const std::vector<Contribution>& came = late->second.contributions;
    const absl::Status reason = absl::DeadlineExceededError(absl::StrCat(
        "timeout_seconds passed, and of the collective's ", came[0].group_size,
        " members only these came: ",
        absl::StrJoin(came, ", ", [](std::string* text, const auto& each) {
          text->append(each.member);
        })));
    lock.unlock();
    Fail(key, id, reason);
    lock.lock();
  }
}

}  // namespace stepscope
