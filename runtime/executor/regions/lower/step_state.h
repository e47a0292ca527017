// The variables and random streams of a graph that is being lowered. Each is a
// parameter of the program. A write only changes which value later reads get,
// and the last value becomes an output that updates the parameter.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_STEP_STATE_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_STEP_STATE_H_

#include <cstdint>
#include <map>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "runtime/executor/regions/lower/symbolic_tensors.h"
#include "runtime/executor/regions/lowered_graph.h"

namespace stepscope {

class StepState {
 public:
  // What has been written so far, by the index of the parameter.
  struct Writes {
    std::map<int, Tensor> values;
    // For a random stream, the blocks that have been taken.
    std::map<int, int64_t> random_blocks;
  };

  explicit StepState(SymbolicTensors& tensors) : tensors_(tensors) {}

  // Adds a parameter to the program, and returns its tensor.
  absl::StatusOr<Tensor> Bind(LoweredGraph::Binding binding, DType dtype,
                              const Shape& shape);

  // The variable must be initialised and have elements, and keeps its shape.
  absl::StatusOr<Tensor> Read(const Tensor& handle, DType dtype);
  absl::Status Write(const Tensor& handle, ValueId value);

  // Returns the state from which the node draws, and advances its stream.
  absl::StatusOr<ValueId> ReserveRandom(const StepNode& node, int64_t blocks);

  // A branch or a loop restores these to take back what it has tried.
  Writes& writes() { return writes_; }
  const Tensor& Current(int parameter) const;

  // Adds the outputs that update parameters, and returns each one's binding.
  std::vector<LoweredGraph::Binding> Finish(
      std::vector<ProgramOutput>& outputs);

 private:
  absl::StatusOr<int> ParameterOf(const Tensor& handle, DType dtype);

  SymbolicTensors& tensors_;
  // These two have an entry for each parameter.
  std::vector<LoweredGraph::Binding> bindings_;
  std::vector<Tensor> initial_;
  // The key is a Variable, or the StepNode of a random op.
  absl::flat_hash_map<const void*, int> parameters_;
  Writes writes_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_STEP_STATE_H_
