// Finds a value for every input of a step. An input that the user gave no value
// gets random values, of a guessed shape if need be.

#ifndef STEPSCOPE_RUNTIME_RUNNER_STEP_INPUTS_H_
#define STEPSCOPE_RUNTIME_RUNNER_STEP_INPUTS_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/core/tensor.h"
#include "runtime/runner/requested_step.h"
#include "runtime/runner/typed_graph.h"

namespace stepscope {

struct InputValues {
  // Both lists are in the order of the step's inputs. A source is a file's
  // name, "client", "default" or "random".
  std::vector<Tensor> feeds;
  std::vector<std::string> sources;
  // What was converted, invented, guessed or not needed.
  std::vector<std::string> notes;
};

// Runs the step with these feeds, to no lasting effect, and returns its
// fetches.
using TryFeeds = absl::FunctionRef<absl::StatusOr<std::vector<Tensor>>(
    absl::Span<const Tensor>)>;

// INVALID_ARGUMENT, naming each input that the step reads and that has no
// value, shape or default.
absl::Status CheckNoInputIsInvented(const TypedGraph& typed,
                                    const RequestedStep& step);

// Calls `try_feeds` only if more than a batch size has to be guessed.
absl::StatusOr<InputValues> MakeInputValues(const TypedGraph& typed,
                                            const RequestedStep& step,
                                            Allocator& allocator,
                                            TryFeeds try_feeds);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_STEP_INPUTS_H_
