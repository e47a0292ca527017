#include "runtime/session/partial_run.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "absl/strings/strip.h"
#include "runtime/executor/exchange.h"
#include "runtime/executor/executor.h"

namespace stepscope {
namespace {

// Finds each name among the declared names, and marks it as used. `kind` is
// "feed" or "fetch".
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

class LocalPartialRun final : public PartialRun {
 public:
  LocalPartialRun(const WholeStep& whole,
                  std::shared_ptr<const Executor> executor,
                  std::chrono::milliseconds timeout);
  ~LocalPartialRun() override;

  absl::StatusOr<std::vector<Tensor>> Continue(
      const StepSignature& part, absl::Span<const Tensor> feeds,
      Cancellation& cancellation) override;
  bool is_over() const override { return is_over_; }

 private:
  const StepNode& DeliveryOf(int fetch) const;
  absl::Status CheckComputable(absl::Span<const int> fetches,
                               const std::vector<bool>& fed) const;
  absl::StatusOr<std::vector<Tensor>> Collect(absl::Span<const int> fetches,
                                              bool is_last);

  const StepSignature signature_;
  const absl::Span<const std::vector<int>> needed_feeds_;
  const std::shared_ptr<const Executor> executor_;
  const std::chrono::milliseconds timeout_;
  const std::unique_ptr<Exchange> exchange_;
  Cancellation stop_;
  std::mutex mutex_;
  std::vector<bool> fed_;
  std::vector<bool> fetched_;
  std::atomic<bool> is_over_ = false;
  // The thread comes last, so that it ends before what it uses is destroyed.
  std::jthread thread_;
};

LocalPartialRun::LocalPartialRun(const WholeStep& whole,
                                 std::shared_ptr<const Executor> executor,
                                 std::chrono::milliseconds timeout)
    : signature_(whole.signature),
      needed_feeds_(whole.needed_feeds),
      executor_(std::move(executor)),
      timeout_(timeout),
      exchange_(std::make_unique<Exchange>(signature_.feeds.size(),
                                           signature_.fetches.size())),
      fed_(signature_.feeds.size()),
      fetched_(signature_.fetches.size()),
      thread_([this, rendezvous = whole.rendezvous] {
        exchange_->End(executor_
                           ->Run({.cancellation = &stop_,
                                  .scope = {.exchange = exchange_.get(),
                                            .rendezvous = rendezvous}})
                           .status());
      }) {}

LocalPartialRun::~LocalPartialRun() {
  stop_.Cancel(absl::CancelledError("the partial run was dropped"));
}

absl::StatusOr<std::vector<Tensor>> LocalPartialRun::Continue(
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

const StepNode& LocalPartialRun::DeliveryOf(int fetch) const {
  const StepGraph& graph = executor_->plan().graph();
  return graph
      .nodes[graph.targets[graph.targets.size() - fetched_.size() + fetch]];
}

absl::Status LocalPartialRun::CheckComputable(
    absl::Span<const int> fetches, const std::vector<bool>& fed) const {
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
    int feed = lacks[DeliveryOf(fetch).inputs[0].node];
    if (!needed_feeds_.empty()) {
      const std::vector<int>& needed = needed_feeds_[fetch];
      const auto missing =
          std::ranges::find_if(needed, [&](int i) { return !fed[i]; });
      if (missing != needed.end()) feed = *missing;
    }
    if (feed != kNone)
      return InvalidArgument("'", signature_.fetches[fetch],
                             "' cannot be fetched before '",
                             signature_.feeds[feed], "' is fed");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Tensor>> LocalPartialRun::Collect(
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

}  // namespace

absl::StatusOr<std::unique_ptr<PartialRun>> StartLocalPartialRun(
    const WholeStep& whole, std::shared_ptr<const Executor> executor,
    std::chrono::milliseconds timeout) try {
  return std::make_unique<LocalPartialRun>(whole, std::move(executor), timeout);
} catch (const std::system_error&) {
  return absl::ResourceExhaustedError(
      "the system has no thread left for a partial run");
}

}  // namespace stepscope
