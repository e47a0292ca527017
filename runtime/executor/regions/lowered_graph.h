// A region's program, and how it is tied to the region's feeds and fetches and
// to the session's state. See lower_graph.h.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWERED_GRAPH_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWERED_GRAPH_H_

#include <cstdint>
#include <vector>

#include "runtime/devices/gpu/program/program.h"
#include "runtime/passes/ir/step_graph.h"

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
    // For kRandomState, the node that owns the stream, and the blocks by which
    // the program advances the parameter's counter.
    const StepNode* random_node = nullptr;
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
  // holds only while they stay the same. They are all in main memory.
  std::vector<int> fixed_inputs;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWERED_GRAPH_H_
