#include "runtime/ops/op.h"

namespace stepscope {

absl::Status SameShapeAsInput(const ShapeContext& context) {
  context.outputs[0] = context.inputs[0];
  return absl::OkStatus();
}

absl::Status ScalarShape(const ShapeContext& context) {
  for (Shape& output : context.outputs) output = Shape();
  return absl::OkStatus();
}

absl::Status BroadcastShapeOfInputs(const ShapeContext& context) {
  Shape result;
  for (const Shape& input : context.inputs) {
    ASSIGN_OR_RETURN(result, BroadcastShapes(result, input));
  }
  context.outputs[0] = result;
  return absl::OkStatus();
}

absl::Status UnknownShape(const ShapeContext& /*context*/) {
  return absl::OkStatus();
}

int64_t CostContext::TotalBytes() const {
  int64_t bytes = 0;
  for (const TensorType& input : inputs) bytes += input.num_bytes();
  for (const TensorType& output : outputs) bytes += output.num_bytes();
  return bytes;
}

Cost TrafficCost(const CostContext& context) {
  return {0, context.TotalBytes()};
}

Cost NoCost(const CostContext& /*context*/) { return {}; }

Cost CopyCost(const CostContext& context) {
  Cost cost;
  for (const TensorType& output : context.outputs)
    cost.bytes += 2 * output.num_bytes();
  return cost;
}

}  // namespace stepscope
