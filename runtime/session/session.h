// Plans and runs the steps of one graph under one set of settings, on thread
// pools of its own.

#ifndef STEPSCOPE_RUNTIME_SESSION_SESSION_H_
#define STEPSCOPE_RUNTIME_SESSION_SESSION_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/devices/device.h"
#include "runtime/graph/graph.h"
#include "runtime/ops/file_access.h"
#include "runtime/session/local_plan.h"

namespace tensorflow {
class GraphDef;
}  // namespace tensorflow

namespace stepscope {

class DeadlockDetector;
class ResourceStore;
struct Settings;
struct TwinComparison;

namespace proto {
class Options;
}  // namespace proto

// What a session takes from the process around it.
struct SessionHost {
  // Must outlive the session and every tensor that it returns.
  Allocator* allocator = &DefaultAllocator();
  std::string task = std::string(kLocalTask);
  // The variables and tables that the session shares with other sessions,
  // unless isolate_session_state is set. If null, it shares none.
  ResourceStore* shared_resources = nullptr;
  // The files that its ops may touch.
  FileAccess files;
  // If set, a step fails when it waits for something that no running step can
  // provide. The caller must tell the detector of each step that it runs.
  std::shared_ptr<DeadlockDetector> deadlocks;
  // If set, each stateless node on a GPU also runs on the CPU, and this is told
  // how the two results compare.
  std::function<void(const TwinComparison&)> audit;
  // See KernelHost.
  bool restarts_iterators = false;
};

// Thread-safe. A session must outlive its plans, and the calls on it.
class Session {
 public:
  static absl::StatusOr<std::unique_ptr<Session>> Create(
      Graph graph, const Settings& settings, const SessionHost& host = {});
  // Resolves the options first, for a caller that has no other use for them.
  static absl::StatusOr<std::unique_ptr<Session>> Create(
      Graph graph, const proto::Options& options, const SessionHost& host = {});
  ~Session();

  // Adds nodes. On failure nothing changes.
  absl::Status Extend(const tensorflow::GraphDef& nodes);

  const Settings& settings() const;
  absl::Span<const Device> devices() const;

  // Plans the step, or finds the plan in a bounded cache. NOT_FOUND for an
  // unknown name, INVALID_ARGUMENT for a placeholder that is needed but not
  // fed, and UNIMPLEMENTED with every op that is needed and that we lack.
  absl::StatusOr<std::shared_ptr<const StepPlan>> Prepare(
      const StepSignature& signature);

  // Plans a step of a guest: a separate graph, such as an eager operation or a
  // worker's part, that shares the session's devices, threads and state. A
  // guest is placed softly, is not cached, and may fetch resources and
  // variants.
  absl::StatusOr<std::shared_ptr<const LocalPlan>> PrepareGuest(
      Graph graph, const StepSignature& signature);

  // Plans a guest whose tensors stay on GPUs between steps, as those of eager
  // operations do. Each step's feeds must be on the same devices as `feeds`,
  // which also stand for them when nodes are placed. A step may return before
  // the GPUs have done their part.
  absl::StatusOr<std::shared_ptr<const LocalPlan>> PrepareResident(
      Graph graph, const StepSignature& signature,
      absl::Span<const Tensor> feeds);

  // Waits for the work that such steps have left to the GPUs, and returns its
  // error.
  absl::Status AwaitGpus();

  // Calls `use` with the session's graph. Extend waits until `use` returns.
  absl::Status WithGraph(
      absl::FunctionRef<absl::Status(const Graph&)> use) const;

  // Ends the steps in flight, and all later steps, with CANCELLED.
  void Close();

 private:
  friend class LocalPlan;
  struct State;

  explicit Session(std::unique_ptr<State> state);

  absl::StatusOr<std::shared_ptr<const LocalPlan>> NewPlan(
      std::unique_ptr<const Graph> guest, const StepSignature& signature,
      PlanPlacing placing, absl::Span<const Tensor> feeds);
  absl::StatusOr<std::vector<Tensor>> Run(const LocalPlan& step,
                                          absl::Span<const Tensor> feeds,
                                          const StepOptions& options);
  absl::StatusOr<std::unique_ptr<PartialRun>> StartPartialRun(
      const LocalPlan& step, const WholeStep& whole);

  const std::unique_ptr<State> state_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_SESSION_H_
