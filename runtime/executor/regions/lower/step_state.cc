#include "runtime/executor/regions/lower/step_state.h"

#include <utility>

#include "runtime/ops/variable.h"

namespace stepscope {
namespace {

using Kind = LoweredGraph::Binding::Kind;

// Adds to the 128-bit counter of a Philox state. `blocks` is below 2^63, so the
// low half carries just when its sign changes from negative.
ValueId Advance(ProgramBuilder& builder, ValueId state, int64_t blocks) {
  using enum ScalarOp;
  const auto number = [&](int64_t integer) {
    return builder.Add(gpu_op::Literal{.integer = integer}, {}, DType::kInt64,
                       {1});
  };
  const ValueId low = builder.Slice(state, 0, 1, 1);
  const ValueId new_low = builder.Map(kAdd, {low, number(blocks)});
  const ValueId carry =
      builder.Map(kAnd, {builder.Map(kLess, {low, number(0)}),
                         builder.Map(kLessEqual, {number(0), new_low})});
  const ValueId high =
      builder.Map(kAdd, {builder.Slice(state, 0, 2, 1), carry});
  return builder.Concat({builder.Slice(state, 0, 0, 1), new_low, high}, 0);
}

}  // namespace

absl::StatusOr<Tensor> StepState::Bind(LoweredGraph::Binding binding,
                                       DType dtype, const Shape& shape) {
  bindings_.push_back(std::move(binding));
  ASSIGN_OR_RETURN(initial_.emplace_back(),
                   tensors_.AddParameter(dtype, shape));
  return initial_.back();
}

absl::StatusOr<Tensor> StepState::Read(const Tensor& handle, DType dtype) {
  ASSIGN_OR_RETURN(const int parameter, ParameterOf(handle, dtype));
  return Current(parameter);
}

absl::Status StepState::Write(const Tensor& handle, ValueId value) {
  ASSIGN_OR_RETURN(Tensor tensor, tensors_.TensorOf(value));
  ASSIGN_OR_RETURN(const int parameter, ParameterOf(handle, tensor.dtype()));
  if (tensor.shape() != initial_[parameter].shape())
    return Unimplemented("it changes a variable's shape from ",
                         initial_[parameter].shape(), " to ", tensor.shape());
  writes_.values[parameter] = std::move(tensor);
  return absl::OkStatus();
}

absl::StatusOr<ValueId> StepState::ReserveRandom(const StepNode& node,
                                                 int64_t blocks) {
  const auto [entry, is_new] =
      parameters_.try_emplace(&node, static_cast<int>(bindings_.size()));
  const int parameter = entry->second;
  if (is_new)
    RETURN_IF_ERROR(Bind({.kind = Kind::kRandomState, .random_node = &node},
                         DType::kInt64, {3})
                        .status());
  ASSIGN_OR_RETURN(const ValueId state, tensors_.ValueOf(Current(parameter)));
  ASSIGN_OR_RETURN(
      writes_.values[parameter],
      tensors_.TensorOf(Advance(tensors_.builder(), state, blocks)));
  writes_.random_blocks[parameter] += blocks;
  return state;
}

const Tensor& StepState::Current(int parameter) const {
  const auto written = writes_.values.find(parameter);
  return written != writes_.values.end() ? written->second
                                         : initial_[parameter];
}

std::vector<LoweredGraph::Binding> StepState::Finish(
    std::vector<ProgramOutput>& outputs) {
  for (const auto& [parameter, tensor] : writes_.values)
    outputs.push_back({tensors_.ValueOf(tensors_.SymbolOf(tensor)), parameter});
  for (const auto& [parameter, blocks] : writes_.random_blocks)
    bindings_[parameter].random_blocks = blocks;
  return std::move(bindings_);
}

absl::StatusOr<int> StepState::ParameterOf(const Tensor& handle, DType dtype) {
  ASSIGN_OR_RETURN(const Variable* variable, ObjectOf<Variable>(handle));
  ASSIGN_OR_RETURN(const Tensor value, variable->ReadInPlace(dtype));
  if (const auto found = parameters_.find(variable); found != parameters_.end())
    return found->second;
  if (value.num_elements() == 0 || !IsProgramType(dtype))
    return Unimplemented("its variable is ", value.Describe());
  const auto parameter = static_cast<int>(bindings_.size());
  RETURN_IF_ERROR(
      Bind({.kind = Kind::kVariable, .variable = handle}, dtype, value.shape())
          .status());
  parameters_[variable] = parameter;
  return parameter;
}

}  // namespace stepscope
