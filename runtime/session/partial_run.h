// One step that several calls feed and fetch from, a part at a time.

#ifndef STEPSCOPE_RUNTIME_SESSION_PARTIAL_RUN_H_
#define STEPSCOPE_RUNTIME_SESSION_PARTIAL_RUN_H_

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/core/cancellation.h"
#include "runtime/core/tensor.h"
#include "runtime/graph/step_signature.h"

namespace stepscope {

class Exchange;
class Executor;
class Rendezvous;
struct StepNode;

// Finds each name among the declared ones, and marks it as used. `kind` is
// "feed" or "fetch".
absl::StatusOr<std::vector<int>> UseDeclared(
    std::string_view kind, const std::vector<std::string>& names,
    const std::vector<std::string>& declared, std::vector<bool>& used);

// Thread-safe: calls take turns. It must not outlive its session. The step runs
// on a thread of its own, which the destructor stops.
class PartialRun {
 public:
  // The executor is of this signature, which is partial.
  static absl::StatusOr<std::unique_ptr<PartialRun>> Start(
      StepSignature signature, std::shared_ptr<const Executor> executor,
      std::chrono::milliseconds timeout, Rendezvous* rendezvous);
  ~PartialRun();

  // Each declared feed and fetch can be used once, and a fetch only when its
  // feeds have come. A call that breaks those rules changes nothing. The last
  // call also waits for the targets.
  absl::StatusOr<std::vector<Tensor>> Continue(const StepSignature& part,
                                               absl::Span<const Tensor> feeds,
                                               Cancellation& cancellation);

  // Whether everything has been used, or the step has failed.
  bool is_over() const { return is_over_; }

 private:
  PartialRun(StepSignature signature, std::shared_ptr<const Executor> executor,
             std::chrono::milliseconds timeout, Rendezvous* rendezvous);

  const StepNode& DeliveryOf(int fetch) const;
  absl::Status CheckComputable(absl::Span<const int> fetches,
                               const std::vector<bool>& fed) const;
  absl::StatusOr<std::vector<Tensor>> Collect(absl::Span<const int> fetches,
                                              bool is_last);

  const StepSignature signature_;
  const std::shared_ptr<const Executor> executor_;
  // For each call; 0 for none.
  const std::chrono::milliseconds timeout_;
  const std::unique_ptr<Exchange> exchange_;
  Cancellation stop_;
  std::mutex mutex_;
  std::vector<bool> fed_;
  std::vector<bool> fetched_;
  std::atomic<bool> is_over_ = false;
  // Last, so that it ends before the rest.
  std::jthread thread_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_PARTIAL_RUN_H_
