// An engine runs a model's steps. It is either our own runtime (LocalEngine) or
// something outside it, such as a TensorFlow server.

#ifndef STEPSCOPE_RUNTIME_RUNNER_ENGINE_H_
#define STEPSCOPE_RUNTIME_RUNNER_ENGINE_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/session/session.h"
#include "runtime/session/settings.h"

namespace stepscope {

struct QueueRunner;

// One session of an engine, with the model's graph in it.
class Engine {
 public:
  virtual ~Engine() = default;

  // Plans the step that Run will run. Variables that have their values by now
  // can be folded into the plan.
  virtual absl::Status Plan(const StepSignature& signature) = 0;

  // Empty for an external engine, whose devices we cannot see.
  virtual absl::Span<const Device> devices() const = 0;

  // Several threads may call this at once.
  virtual absl::StatusOr<std::vector<Tensor>> Run(
      absl::Span<const Tensor> feeds, const StepOptions& options) = 0;

  // See StepPlan::HastenChoice.
  virtual bool HastenChoice() const { return false; }

  // Plans and runs a separate step that fetches nothing, such as a restore.
  virtual absl::Status RunOnce(const StepSignature& signature,
                               absl::Span<const Tensor> feeds) = 0;

  // Keeps a queue filled from threads of its own, for as long as the engine
  // lives. If a thread fails, the queue is closed, and a step that then finds
  // it empty fails with that thread's error.
  virtual absl::Status StartQueueRunner(const QueueRunner& /*runner*/) {
    return absl::UnimplementedError("this engine starts no queue runner");
  }

  // Fails if the engine can tell that a variable was restored with a shape that
  // differs from the shape in the graph.
  virtual absl::Status CheckRestoredShapes() { return absl::OkStatus(); }
};

// Opens the sessions of an external engine.
class EngineFactory {
 public:
  virtual ~EngineFactory() = default;

  // The name that runs are stored under, such as "grpc://host:2222".
  virtual std::string name() const = 0;

  // What the engine does with each field that is set.
  virtual proto::OptionsReport Check(const proto::Options& options) const = 0;

  // `graph_def` is a serialized GraphDef. Fetched tensors come from
  // `allocator`. Both references must outlive the result.
  virtual absl::StatusOr<std::unique_ptr<Engine>> Open(
      std::string_view graph_def, const proto::Options& options,
      Allocator& allocator, Cancellation& cancellation) const = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_ENGINE_H_
