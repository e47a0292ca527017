// Follows the handles of a step's variables through its graph and bodies, and
// finds what the step may do to each variable.

#ifndef STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_VARIABLE_HANDLES_H_
#define STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_VARIABLE_HANDLES_H_

#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// No node of the graph or of its bodies may move while this is used.
class VariableHandles {
 public:
  // `handle_of` gives the handle of a node with the trait kVariable.
  VariableHandles(const StepGraph& graph,
                  absl::FunctionRef<Tensor(const StepNode&)> handle_of);

  // Returns a tensor without a value unless the handle is known. `graph` is the
  // step's graph, or one of its bodies.
  Tensor Of(const StepGraph& graph, Endpoint tensor) const;

  // Two nodes may name one variable, so it is told by its handle's object.
  bool MayBeWritten(const Tensor& handle) const {
    return written_.contains(handle.object());
  }
  bool MayBeReshaped(const Tensor& handle) const {
    return reshaped_.contains(handle.object());
  }

 private:
  using Handles = absl::flat_hash_map<Endpoint, Tensor>;

  void Follow(const StepGraph& graph);
  void FollowIntoBodies(const StepGraph& graph, NodeId id);
  void Lose(const Tensor& handle);

  absl::node_hash_map<const StepGraph*, Handles> handles_;
  absl::flat_hash_set<const Object*> written_;
  absl::flat_hash_set<const Object*> reshaped_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_SIMPLIFY_VARIABLE_HANDLES_H_
