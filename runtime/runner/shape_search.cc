#include "runtime/runner/shape_search.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_join.h"
#include "runtime/core/status_macros.h"
#include "runtime/graph/dependency_order.h"
#include "runtime/graph/node_error.h"

namespace stepscope {
namespace {

// Each of these is a whole step, and some models, such as detectors, have an
// empty result for random values of any shape.
constexpr int kMaxTrialsWithEmptyFetches = 12;

// Counts through the combinations of candidates like an odometer, but turns
// only the wheels that a failure can be blamed on. Inputs that do not meet
// therefore take the sum of their candidates, not the product.
class ShapeCombinations {
 public:
  explicit ShapeCombinations(absl::Span<const OpenInput> inputs)
      : inputs_(inputs), turns_(inputs.size()), carry_to_(inputs.size(), -1) {}

  std::vector<Shape> shapes() const {
    std::vector<Shape> shapes;
    shapes.reserve(inputs_.size());
    for (size_t i = 0; i < inputs_.size(); ++i)
      shapes.push_back(inputs_[i].candidates[turns_[i]]);
    return shapes;
  }

  // `blamed` is ascending and not empty. False once it has no combination left.
  bool Advance(const std::vector<int>& blamed) {
    for (size_t i = 1; i < blamed.size(); ++i)
      carry_to_[blamed[i]] = std::max(carry_to_[blamed[i]], blamed[i - 1]);
    for (int wheel = blamed.back(); wheel >= 0; wheel = carry_to_[wheel]) {
      if (++turns_[wheel] < inputs_[wheel].candidates.size()) return true;
      turns_[wheel] = 0;
    }
    return false;
  }

 private:
  absl::Span<const OpenInput> inputs_;
  std::vector<size_t> turns_;
  // The nearest earlier input that each was ever blamed with, or -1.
  std::vector<int> carry_to_;
};

// The positions of the inputs that `failed` depends on; all if it is unknown.
std::vector<int> Blame(const Graph& graph, absl::Span<const OpenInput> inputs,
                       std::optional<NodeId> failed) {
  std::vector<int> blamed(inputs.size());
  std::iota(blamed.begin(), blamed.end(), 0);
  if (!failed) return blamed;
  std::vector<bool> upstream(graph.size());
  DependencyOrder(graph.size(), {*failed},
                  [&](NodeId id, std::vector<NodeId>& needed) {
                    upstream[id] = true;
                    for (const Endpoint input : graph[id].inputs)
                      needed.push_back(input.node);
                  });
  std::erase_if(blamed,
                [&](int i) { return !upstream[inputs[i].tensor.node]; });
  return blamed;
}

struct Attempt {
  std::vector<Shape> shapes;
  // Of a failure, how far it got; of a success, its fetches that are not empty.
  int64_t merit = -1;
  std::string outcome;
  std::vector<int> blamed;
};

absl::Status NoShapeWorks(const TypedGraph& typed,
                          absl::Span<const OpenInput> inputs,
                          const Attempt& best) {
  std::vector<std::string> names;
  std::vector<std::string> flags;
  std::vector<std::string> shapes;
  for (const int i : best.blamed) {
    const std::string name = typed.ShortName(inputs[i].tensor);
    names.push_back(absl::StrCat("'", name, "'"));
    flags.push_back(absl::StrCat("--shape ", name, "=SIZE,SIZE,..."));
    shapes.push_back(best.shapes[i].ToString());
  }
  return InvalidArgument(
      "the model does not give the shape of ", absl::StrJoin(names, " and "),
      ", and no usual one works; set it with ", absl::StrJoin(flags, " "),
      " or give a value with --feed. The guess that got furthest was ",
      absl::StrJoin(shapes, " and "), ": ", best.outcome);
}

}  // namespace

absl::StatusOr<std::vector<Shape>> SearchShapes(
    const TypedGraph& typed, absl::Span<const NodeId> step_nodes,
    absl::Span<const OpenInput> inputs, TrialStep trial) {
  const Graph& graph = typed.graph();
  ShapeCombinations combinations(inputs);
  Attempt best_failure;
  Attempt best_success;
  int successes = 0;
  for (int trials = 0;
       trials < kMaxShapeTrials && successes < kMaxTrialsWithEmptyFetches;
       ++trials) {
    Attempt attempt{.shapes = combinations.shapes()};
    const absl::StatusOr<std::vector<Tensor>> fetches = trial(attempt.shapes);
    std::optional<NodeId> failed;
    if (fetches.ok()) {
      attempt.merit = std::ranges::count_if(
          *fetches, [](const Tensor& each) { return each.num_elements() > 0; });
      if (attempt.merit == std::ssize(*fetches)) return attempt.shapes;
      attempt.outcome = "the outputs were empty";
      ++successes;
    } else {
      const absl::Status& status = fetches.status();
      // No shape makes up for state that is missing.
      if (absl::IsCancelled(status) || absl::IsDeadlineExceeded(status) ||
          absl::IsFailedPrecondition(status)) {
        return status;
      }
      failed = graph.FindNode(FailedNode(status).value_or(""));
      attempt.merit =
          failed ? std::ranges::find(step_nodes, *failed) - step_nodes.begin()
                 : 0;
      attempt.outcome = status.message();
    }
    attempt.blamed = Blame(graph, inputs, failed);
    if (attempt.blamed.empty()) return fetches.status();
    const bool more = combinations.Advance(attempt.blamed);
    Attempt& best = fetches.ok() ? best_success : best_failure;
    if (attempt.merit > best.merit) best = std::move(attempt);
    if (!more) break;
  }
  if (best_success.merit > 0) return best_success.shapes;
  return NoShapeWorks(typed, inputs,
                      successes > 0 ? best_success : best_failure);
}

std::string ShapeFlag(std::string_view input, const Shape& shape) {
  return absl::StrCat("--shape ", input, "=", absl::StrJoin(shape.dims(), ","));
}

}  // namespace stepscope
