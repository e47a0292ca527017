// Works out which outputs of an If, a Case or a While a step must compute, and
// which inputs those outputs need.
//
// TensorFlow lowers such a node to Switch and Merge nodes, if the node is
// marked for that, and prunes them like all others. So an update that only an
// unused output depends on does not happen, and a placeholder that only an
// unused output reads need not be fed. We keep the node whole, and must give
// the same results.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_NEEDED_OUTPUTS_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_NEEDED_OUTPUTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/graph/function.h"

namespace stepscope {

// The attribute of a node that need not compute all its outputs. It lists 1 for
// each needed output and 0 for the others.
inline constexpr const char* kNeededOutputsAttr = "_needed_outputs";

// Returns a node that takes the place of a tensor that nothing reads.
inline Node StandIn(std::string name, DType dtype) {
  return {.name = std::move(name),
          .op = "FakeParam",
          .attrs = {{"dtype", dtype}, {"shape", Shape()}}};
}

// At first no output is needed. The object refers to the graph's functions, so
// the graph must outlive it.
class NeededOutputs {
 public:
  // Returns nothing unless the node is marked for lowering and agrees with the
  // signatures of its functions.
  static std::optional<NeededOutputs> Of(const Graph& graph, const Node& node);

  // Records that this output is needed.
  void Add(int port);

  // Returns the inputs that have become needed since the last call. For a loop,
  // it also adds to outputs() the loop variables that the needed ones depend
  // on.
  std::vector<int> TakeNewInputs();

  const std::vector<int64_t>& outputs() const { return outputs_; }
  bool NeedsInput(int input) const { return inputs_[input]; }
  // `input` must not be the input that chooses the branch, which is always
  // needed.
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
