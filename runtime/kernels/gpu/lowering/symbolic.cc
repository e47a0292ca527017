#include "runtime/kernels/gpu/lowering/symbolic.h"

#include <algorithm>

#include "runtime/kernels/state/variable_op.h"
#include "runtime/ops/portable/gpu_types.h"

namespace stepscope {
namespace {

DType WideTypeOf(DType dtype) {
  if (kGpuIntegerTypes.Contains(dtype)) return DType::kInt64;
  return dtype == DType::kFloat64 ? dtype : DType::kFloat32;
}

// float64 wins over the other floats, and any float over the integers.
DType WideTypeOf(absl::Span<const Symbolic> values) {
  DType common = DType::kInt64;
  for (const Symbolic& value : values) {
    const DType own = WideTypeOf(value.dtype());
    if (own == DType::kFloat64 || common == DType::kInt64) common = own;
  }
  return common;
}

}  // namespace

Symbolic Symbolic::Apply(ScalarOp op, absl::Span<const Symbolic> operands) {
  const Symbolic& value = *std::ranges::find_if(
      operands, [](const Symbolic& each) { return each.builder_ != nullptr; });
  absl::InlinedVector<ValueId, 3> ids;
  for (const Symbolic& operand : operands) {
    ids.push_back(
        operand.builder_ != nullptr
            ? operand.id_
            : value.builder_->Literal(operand.number_, value.dtype()));
  }
  return value.With(value.builder_->Map(op, ids));
}

Symbolic Symbolic::As(DType dtype) const {
  // Widening loses nothing, so narrowing again gives the original.
  const GpuValue& value = builder_->program()[id_];
  if (value.Is<gpu_op::Convert>() && value.dtype == WideTypeOf(dtype) &&
      builder_->dtype(value.operands[0]) == dtype)
    return With(value.operands[0]);
  return With(builder_->Convert(id_, dtype));
}

Symbolic Symbolic::Widened() const { return As(WideTypeOf(dtype())); }

Symbolic Symbolic::AsColumn(int rank) const {
  Shape column = shape();
  while (column.rank() < rank) column.Append(1);
  return Reshaped(column);
}

Symbolic Symbolic::Gathered(Symbolic indices, int axis, int batch_dims) const {
  const Shape from = shape();
  const Shape picks = indices.shape();
  const int64_t batch = from.Product(0, batch_dims);
  const int64_t outer = from.Product(batch_dims, axis);
  const int64_t width = from.Product(axis + 1, from.rank());
  const int64_t tuples = picks.num_elements() / batch;
  if (!kIndexTypes.Contains(indices.dtype())) indices = indices.Widened();
  const ValueId rows =
      builder_->Add(gpu_op::Gather{{from[axis]}},
                    {Reshaped({batch, outer, from[axis], width}).id(),
                     indices.Reshaped({batch, tuples, 1}).id()},
                    dtype(), {batch, outer, tuples, width});
  Shape to(from.dims().first(axis));
  to.Append(picks.dims().subspan(batch_dims));
  to.Append(from.dims().subspan(axis + 1));
  return With(rows).Reshaped(to);
}

Symbolic AddJobs(gpu_op::Jobs::Launch launch,
                 absl::Span<const Symbolic> operands, const TensorType& result,
                 bool updates_operand) {
  std::vector<ValueId> ids;
  for (const Symbolic& operand : operands) ids.push_back(operand.id());
  const gpu_op::Jobs jobs = {
      std::make_shared<gpu_op::Jobs::Launch>(std::move(launch)),
      updates_operand};
  return operands[0].With(
      operands[0].builder().Add(jobs, ids, result.dtype, result.shape));
}

Symbolic ApplySteps(absl::Span<const ScalarStep> steps,
                    absl::Span<const Symbolic> inputs, DType dtype) {
  ProgramBuilder& builder = inputs[0].builder();
  const DType wide = WideTypeOf(inputs);
  std::vector<Symbolic> values;
  for (const Symbolic& input : inputs) values.push_back(input.As(wide));
  for (const ScalarStep& step : steps) {
    absl::InlinedVector<Symbolic, 3> operands;
    for (int i = 0; i < NumOperands(step.op); ++i) {
      operands.push_back(
          step.operands[i] == kImmediate
              ? Symbolic(builder, builder.Literal(step.constant, wide))
              : values[step.operands[i]]);
    }
    const Symbolic result = Symbolic::Apply(step.op, operands);
    values.push_back(step.rounds ? result.RoundedTo(dtype) : result);
  }
  return steps.empty() ? values.front() : values.back();
}

absl::StatusOr<Symbolic> InputOf(RuleContext& node, int index) {
  ASSIGN_OR_RETURN(const ValueId id, node.Input(index));
  return Symbolic(node.builder(), id);
}

absl::StatusOr<Symbolic> WideInputOf(RuleContext& node, int index) {
  ASSIGN_OR_RETURN(const Symbolic input, InputOf(node, index));
  return input.Widened();
}

absl::StatusOr<std::vector<Symbolic>> InputsOf(RuleContext& node) {
  std::vector<Symbolic> inputs(node.num_inputs());
  for (int i = 0; i < node.num_inputs(); ++i) {
    ASSIGN_OR_RETURN(inputs[i], InputOf(node, i));
  }
  return inputs;
}

absl::StatusOr<Symbolic> VariableOf(RuleContext& node, int index) {
  ASSIGN_OR_RETURN(const ValueId id,
                   node.ReadVariable(index, ElementType(node.attrs())));
  return Symbolic(node.builder(), id);
}

absl::Status SetVariables(RuleContext& node,
                          absl::Span<const Symbolic> values) {
  for (int i = 0; i < std::ssize(values); ++i)
    RETURN_IF_ERROR(
        node.WriteVariable(i, values[i].As(ElementType(node.attrs())).id()));
  if (!node.op().schema.outputs.empty()) node.PassInput(0, 0);
  return absl::OkStatus();
}

absl::StatusOr<int> AxisOf(RuleContext& node, int index, int rank) {
  ASSIGN_OR_RETURN(const Tensor axis, node.HostInput(index));
  RETURN_IF_ERROR(WithRank(axis.shape(), 0, "the axis").status());
  ASSIGN_OR_RETURN(const Dims numbers, ToIntegers(axis));
  return CanonicalAxis(numbers[0], rank);
}

absl::StatusOr<Shape> OutputShapeOf(const RuleContext& node, int port) {
  Shape shape = node.OutputType(port).shape;
  if (shape.num_elements() <= 0)
    return Unimplemented("its result has the shape ", shape);
  return shape;
}

absl::Status SetResult(RuleContext& node, Symbolic value, int port) {
  node.SetOutput(port, value.As(node.OutputType(port).dtype).id());
  return absl::OkStatus();
}

}  // namespace stepscope
