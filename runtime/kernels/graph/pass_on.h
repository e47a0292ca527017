// Ops whose outputs are their inputs.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GRAPH_PASS_ON_H_
#define STEPSCOPE_RUNTIME_KERNELS_GRAPH_PASS_ON_H_

#include <algorithm>

#include "runtime/ops/op.h"

namespace stepscope {

inline absl::Status PassOn(KernelContext& context) {
  for (int i = 0; i < context.num_inputs(); ++i)
    context.SetOutput(i, context.input(i));
  return absl::OkStatus();
}

inline absl::Status SameShapes(const ShapeContext& context) {
  std::ranges::copy(context.inputs, context.outputs.begin());
  return absl::OkStatus();
}

constexpr OpDefinition PassOnOp(std::string_view name,
                                std::string_view signature,
                                std::string_view attrs) {
  return {.name = name,
          .signature = signature,
          .attrs = attrs,
          .shape = SameShapes,
          .cost = NoCost,
          .cpu = FromFunction<PassOn>,
          .generic_over_objects = true};
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GRAPH_PASS_ON_H_
