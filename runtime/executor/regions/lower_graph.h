// Turns the graph of a GPU region into a GpuProgram, for given input shapes.
// Shapes, loop counters and whatever else the host can know are computed here,
// once. Nothing is launched, and no state changes.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_GRAPH_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_GRAPH_H_

#include <cstdint>
#include <vector>

#include "runtime/devices/gpu/gpu_settings.h"
#include "runtime/devices/gpu/program/program.h"
#include "runtime/executor/executor.h"

namespace stepscope {

struct LoweredGraph {
  // What one of the program's parameters stands for.
  struct Binding {
    enum class Kind { kInput, kVariable, kRandomState };

    Kind kind = Kind::kInput;
    // For kInput, which of the graph's feeds it is.
    int input = -1;
    // For kVariable, the handle. The program holds only while the variable
    // keeps the parameter's dtype and shape.
    Tensor variable;
    // For kRandomState, the node's simple kernel, which owns the stream, and
    // the blocks by which each launch advances the parameter's counter.
    const Kernel* random_kernel = nullptr;
    int64_t random_blocks = 0;
  };

  // One of the graph's fetches: an output of the program, a feed as it is, or
  // else a tensor that is the same in every step.
  struct Fetch {
    int output = -1;
    int input = -1;
    Tensor known;
  };

  GpuProgram program;
  // One for each parameter.
  std::vector<Binding> bindings;
  std::vector<Fetch> fetches;
  // The feeds whose values were read, such as a shape or a handle. The program
  // holds only while they stay the same.
  std::vector<int> fixed_inputs;
};

// Whether LowerGraph knows the node's op, and every op of its bodies.
bool CanLower(const StepGraph& graph, const StepNode& node);

// `inputs` are the feeds of one step, on any device. An error says, in words
// for the user, why the graph must run node by node.
absl::StatusOr<LoweredGraph> LowerGraph(const Executor& executor,
                                        absl::Span<const Tensor> inputs,
                                        MatMulPrecision precision,
                                        const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_GRAPH_H_
