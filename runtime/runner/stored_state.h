// Brings a new session to the state that its model was saved in.

#ifndef STEPSCOPE_RUNTIME_RUNNER_STORED_STATE_H_
#define STEPSCOPE_RUNTIME_RUNNER_STORED_STATE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/formats/model.h"
#include "runtime/runner/engine.h"
#include "runtime/runner/requested_step.h"

namespace stepscope {

class StoredState {
 public:
  // Lists the model's own load steps, and then the init nodes of `spec`. If
  // there are none, a GraphDef gets the usual initialisers of the state that
  // `step` needs, unless that would invent weights and `spec` refuses those.
  static absl::StatusOr<StoredState> Create(const Model& model,
                                            const RequestedStep& step,
                                            const StepSpec& spec);

  bool empty() const { return steps_.empty(); }
  const std::vector<std::string>& notes() const { return notes_; }

  absl::Status Load(Engine& engine) const;

  // Adds the way out to the error of a step that found some state missing.
  absl::Status Explain(const absl::Status& status) const;

 private:
  std::vector<LoadStep> steps_;
  std::vector<std::string> notes_;
  std::string advice_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_STORED_STATE_H_
