#include "runtime/session/partial_run.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "absl/strings/strip.h"
#include "runtime/executor/exchange.h"
#include "runtime/executor/executor.h"

namespace stepscope {

absl::StatusOr<std::vector<int>> UseDeclared(
    std::string_view kind, const std::vector<std::string>& names,
    const std::vector<std::string>& declared, std::vector<bool>& used) {
  absl::flat_hash_map<std::string_view, int> positions;
  for (int i = 0; i < std::ssize(declared); ++i)
    positions[absl::StripSuffix(declared[i], ":0")] = i;
  std::vector<int> found;
  for (const std::string& name : names) {
    const auto position = positions.find(absl::StripSuffix(name, ":0"));
    if (position == positions.end())
      return InvalidArgument("'", name, "' was not declared as a ", kind,
                             " of the partial run");
    if (used[position->second])
      return InvalidArgument("the ", kind, " '", name,
                             "' has been used already");
    used[found.emplace_back(position->second)] = true;
  }
  return found;
}

absl::StatusOr<std::unique_ptr<PartialRun>> PartialRun::Start(
    StepSignature signature, std::shared_ptr<const Executor> executor,
    std::chrono::milliseconds timeout, Rendezvous* rendezvous) try {
  return std::unique_ptr<PartialRun>(new PartialRun(
      std::move(signature), std::move(executor), timeout, rendezvous));
} catch (const std::system_error&) {
  return absl::ResourceExhaustedError(
      "the system has no thread left for a partial run");
}

PartialRun::PartialRun(StepSignature signature,
                       std::shared_ptr<const Executor> executor,
                       std::chrono::milliseconds timeout,
                       Rendezvous* rendezvous)
    : signature_(std::move(signature)),
      executor_(std::move(executor)),
      timeout_(timeout),
      exchange_(std::make_unique<Exchange>(signature_.feeds.size(),
                                           signature_.fetches.size())),
      fed_(signature_.feeds.size()),
      fetched_(signature_.fetches.size()),
      thread_([this, rendezvous] {
        exchange_->End(executor_
                           ->Run({.cancellation = &stop_,
                                  .scope = {.exchange = exchange_.get(),
                                            .rendezvous = rendezvous}})
                           .status());
      }) {}

PartialRun::~PartialRun() {
  stop_.Cancel(absl::CancelledError("the partial run was dropped"));
}

absl::StatusOr<std::vector<Tensor>> PartialRun::Continue(
    const StepSignature& part, absl::Span<const Tensor> feeds,
    Cancellation& cancellation) {
  const Cancellation::Subscription on_cancel(
      cancellation,
      [this](const absl::Status& reason) { stop_.Cancel(reason); });
  const std::lock_guard lock(mutex_);
  if (is_over_) return InvalidArgument("the partial run is over");
  std::vector<bool> fed = fed_;
  std::vector<bool> fetched = fetched_;
  ASSIGN_OR_RETURN(const std::vector<int> inputs,
                   UseDeclared("feed", part.feeds, signature_.feeds, fed));
  ASSIGN_OR_RETURN(
      const std::vector<int> outputs,
      UseDeclared("fetch", part.fetches, signature_.fetches, fetched));
  for (size_t i = 0; i < inputs.size(); ++i)
    RETURN_IF_ERROR(executor_->CheckFeed(inputs[i], feeds[i]));
  RETURN_IF_ERROR(CheckComputable(outputs, fed));

  fed_ = std::move(fed);
  fetched_ = std::move(fetched);
  for (size_t i = 0; i < inputs.size(); ++i)
    exchange_->Feed(inputs[i], feeds[i]);
  const bool is_last =
      std::ranges::count(fed_, false) + std::ranges::count(fetched_, false) ==
      0;
  absl::StatusOr<std::vector<Tensor>> results = Collect(outputs, is_last);
  is_over_ = is_last || !results.ok();
  return results;
}

const StepNode& PartialRun::DeliveryOf(int fetch) const {
  const StepGraph& graph = executor_->plan().graph();
  return graph
      .nodes[graph.targets[graph.targets.size() - fetched_.size() + fetch]];
}

absl::Status PartialRun::CheckComputable(absl::Span<const int> fetches,
                                         const std::vector<bool>& fed) const {
  constexpr int kNone = -1;
  const StepGraph& graph = executor_->plan().graph();
  // For each node, a feed that it needs and that has not come.
  std::vector<int> lacks(graph.size(), kNone);
  for (int i = 0; i < std::ssize(fed); ++i)
    lacks[graph.feeds[i]] = fed[i] ? kNone : i;
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const Endpoint input : graph.nodes[id].inputs)
      lacks[id] = std::max(lacks[id], lacks[input.node]);
    for (const NodeId control : graph.nodes[id].control_inputs)
      lacks[id] = std::max(lacks[id], lacks[control]);
  }
  for (const int fetch : fetches) {
    const int feed = lacks[DeliveryOf(fetch).inputs[0].node];
    if (feed != kNone)
      return InvalidArgument("'", signature_.fetches[fetch],
                             "' cannot be fetched before '",
                             signature_.feeds[feed], "' is fed");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Tensor>> PartialRun::Collect(
    absl::Span<const int> fetches, bool is_last) {
  const Exchange::Deadline deadline = DeadlineAfter(timeout_);
  std::vector<Tensor> results;
  for (const int fetch : fetches) {
    ASSIGN_OR_RETURN(results.emplace_back(),
                     exchange_->WaitForFetch(fetch, deadline));
    if (!results.back().has_value()) return NotTaken(signature_.fetches[fetch]);
  }
  if (is_last) RETURN_IF_ERROR(exchange_->WaitForEnd(deadline));
  return results;
}

}  // namespace stepscope
