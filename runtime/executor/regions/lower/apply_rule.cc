#include "runtime/executor/regions/lower/apply_rule.h"

#include <utility>

namespace stepscope {
namespace {

class NodeContext final : public RuleContext {
 public:
  NodeContext(const StepNode& node, absl::Span<const Tensor> inputs,
              absl::Span<const Shape> shapes, MatMulPrecision precision,
              SymbolicTensors& tensors, StepState& state)
      : node_(node),
        inputs_(inputs),
        shapes_(shapes),
        precision_(precision),
        tensors_(tensors),
        state_(state),
        outputs_(shapes.size()) {}

  const Op& op() const override { return *node_.op; }
  const Attrs& attrs() const override { return node_.attrs; }
  MatMulPrecision precision() const override { return precision_; }
  ProgramBuilder& builder() override { return tensors_.builder(); }

  int num_inputs() const override { return static_cast<int>(inputs_.size()); }
  TensorType InputType(int index) const override {
    return {inputs_[index].dtype(), inputs_[index].shape()};
  }
  TensorType OutputType(int port) const override {
    return {node_.outputs[port].dtype, shapes_[port]};
  }

  absl::StatusOr<ValueId> Input(int index) override {
    return tensors_.ValueOf(inputs_[index]);
  }
  // The inputs that the GPU kernel wants on the host have been read already.
  absl::StatusOr<Tensor> HostInput(int index) override {
    if (!tensors_.IsSymbolic(inputs_[index])) return inputs_[index];
    return Unimplemented("the host needs input ", index,
                         ", which changes from step to step");
  }

  absl::StatusOr<ValueId> ReadVariable(int index, DType dtype) override {
    ASSIGN_OR_RETURN(const Tensor value, state_.Read(inputs_[index], dtype));
    return tensors_.ValueOf(value);
  }
  absl::Status WriteVariable(int index, ValueId value) override {
    return state_.Write(inputs_[index], value);
  }
  absl::StatusOr<ValueId> ReserveRandom(int64_t blocks) override {
    return state_.ReserveRandom(node_, blocks);
  }

  void SetOutput(int port, ValueId value) override {
    absl::StatusOr<Tensor> tensor = tensors_.TensorOf(value);
    status_.Update(tensor.status());
    if (tensor.ok()) outputs_[port] = *std::move(tensor);
  }
  void SetHostOutput(int port, Tensor tensor) override {
    outputs_[port] = std::move(tensor);
  }
  void PassInput(int index, int port) override {
    outputs_[port] = inputs_[index];
  }

  absl::StatusOr<std::vector<Tensor>> Finish() {
    RETURN_IF_ERROR(status_);
    return std::move(outputs_);
  }

 private:
  const StepNode& node_;
  const absl::Span<const Tensor> inputs_;
  const absl::Span<const Shape> shapes_;
  const MatMulPrecision precision_;
  SymbolicTensors& tensors_;
  StepState& state_;
  std::vector<Tensor> outputs_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<std::vector<Shape>> OutputShapes(
    const StepNode& node, absl::Span<const Tensor> inputs) {
  absl::InlinedVector<Shape, 4> shapes;
  absl::InlinedVector<const Tensor*, 4> known;
  for (const Tensor& input : inputs) {
    shapes.push_back(input.shape());
    known.push_back(input.device() == nullptr ? &input : nullptr);
  }
  std::vector<Shape> outputs(node.outputs.size(), Shape::UnknownRank());
  RETURN_IF_ERROR(
      node.op->shape({node.attrs, shapes, known, absl::MakeSpan(outputs)}));
  for (const Shape& shape : outputs) {
    if (shape.IsFullyKnown()) RETURN_IF_ERROR(shape.Validate());
  }
  return outputs;
}

absl::StatusOr<std::vector<Tensor>> ApplyRule(Rule rule, const StepNode& node,
                                              absl::Span<const Tensor> inputs,
                                              absl::Span<const Shape> shapes,
                                              MatMulPrecision precision,
                                              SymbolicTensors& tensors,
                                              StepState& state) {
  NodeContext context(node, inputs, shapes, precision, tensors, state);
  RETURN_IF_ERROR(rule(context));
  return context.Finish();
}

}  // namespace stepscope
