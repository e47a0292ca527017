// Which outputs of an If, a Case or a While a step computes, and from which
// inputs.
//
// TensorFlow opens such a node into Switch and Merge nodes if it is marked for
// that, and then prunes them like any others. So an update that only an unused
// output depends on does not happen, and a placeholder need not be fed for one.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_NEEDED_OUTPUTS_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_NEEDED_OUTPUTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/graph/function.h"

namespace stepscope {

// On a node that need not compute all its outputs: a 1 for each that it must.
inline constexpr const char* kNeededOutputsAttr = "_needed_outputs";

// Takes the place of a tensor that nothing reads.
inline Node StandIn(std::string name, DType dtype) {
  return {.name = std::move(name),
          .op = "FakeParam",
          .attrs = {{"dtype", dtype}, {"shape", Shape()}}};
}

// Starts with no output needed. It refers to the graph's functions.
class NeededOutputs {
 public:
  // Nothing unless the node is marked, and fits its functions.
  static std::optional<NeededOutputs> Of(const Graph& graph, const Node& node);

  void Add(int port);

  // The inputs that have become needed since the last call. Only then do a
  // loop's outputs include the variables that those which were added depend on.
  std::vector<int> TakeNewInputs();

  const std::vector<int64_t>& outputs() const { return outputs_; }
  bool NeedsInput(int input) const { return inputs_[input]; }
  // Not for the input that chooses a branch, which is always needed.
  DType TypeOfInput(int input) const;

 private:
  struct Walk {
    const Function* function;
    std::vector<bool> is_seen;
  };

  NeededOutputs() = default;

  void AddInput(int input);
  // Ids are as in FunctionTensor.
  void AddWhatIsRead(Walk& walk, std::vector<NodeId> stack);

  bool is_loop_ = false;
  // The branches, or the body and then the condition.
  std::vector<Walk> walks_;
  std::vector<int64_t> outputs_;
  std::vector<bool> inputs_;
  std::vector<int> new_inputs_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_NEEDED_OUTPUTS_H_
