// Gathers, scatters and OneHot. An index that is out of range gathers zeros,
// and scatters nothing.

#include "runtime/kernels/gpu/lowering/symbolic.h"
#include "runtime/kernels/gpu/scatter_jobs.h"

namespace stepscope {
namespace {

using Mode = ScatterJob::Mode;

absl::Status Gather(RuleContext& node) {
  RETURN_IF_ERROR(OutputShapeOf(node).status());
  ASSIGN_OR_RETURN(const Symbolic params, InputOf(node, 0));
  ASSIGN_OR_RETURN(const Symbolic indices, InputOf(node, 1));
  int axis = 0;
  int64_t batch_dims = 0;
  if (node.num_inputs() > 2) {
    ASSIGN_OR_RETURN(axis, AxisOf(node, 2, params.shape().rank()));
    batch_dims = node.attrs().Int("batch_dims");
    if (batch_dims < 0) batch_dims += indices.shape().rank();
  }
  RETURN_IF_ERROR(
      PickerOf({.dtype = indices.dtype()}, params.shape(), axis, 1).status());
  return SetResult(
      node, params.Gathered(indices, axis, static_cast<int>(batch_dims)));
}

absl::Status GatherNd(RuleContext& node) {
  ASSIGN_OR_RETURN(const Shape shape, OutputShapeOf(node));
  ASSIGN_OR_RETURN(const Symbolic params, InputOf(node, 0));
  ASSIGN_OR_RETURN(Symbolic indices, InputOf(node, 1));
  const Shape from = params.shape();
  ASSIGN_OR_RETURN(
      const RowPicker picker,
      PickerOf({.dtype = indices.dtype()}, from, 0, indices.shape().back()));
  if (!kIndexTypes.Contains(indices.dtype())) indices = indices.Widened();
  const int depth = picker.depth;
  const int64_t width = from.Product(depth, from.rank());
  const int64_t tuples = shape.num_elements() / width;
  const ValueId rows = node.builder().Add(
      gpu_op::Gather{Dims(from.dims().begin(), from.dims().begin() + depth)},
      {params.Reshaped({1, 1, from.Product(0, depth), width}).id(),
       indices.Reshaped({1, tuples, depth}).id()},
      params.dtype(), {1, 1, tuples, width});
  return SetResult(node, params.With(rows).Reshaped(shape));
}

absl::Status OneHot(RuleContext& node) {
  ASSIGN_OR_RETURN(const Shape shape, OutputShapeOf(node));
  ASSIGN_OR_RETURN(const int axis,
                   CanonicalAxis(node.attrs().Int("axis"), shape.rank()));
  if (!kGpuIntegerTypes.Contains(node.InputType(0).dtype))
    return UnsupportedDType(node.InputType(0).dtype);
  ASSIGN_OR_RETURN(const Symbolic indices, WideInputOf(node, 0));
  ASSIGN_OR_RETURN(const Symbolic on, WideInputOf(node, 2));
  ASSIGN_OR_RETURN(const Symbolic off, WideInputOf(node, 3));
  Shape spread = shape;
  spread[axis] = 1;
  const Symbolic is_on = Equal(indices.Reshaped(spread),
                               Symbolic::Iota(node.builder(), shape[axis])
                                   .AsColumn(shape.rank() - axis));
  return SetResult(node, Select(is_on.As(on.dtype()), on, off));
}

// `target` is float32. The indices and the updates are inputs of the node.
absl::StatusOr<Symbolic> Scattered(RuleContext& node, Mode mode,
                                   ScatterForm form, Symbolic target,
                                   int indices_input, int updates_input) {
  ASSIGN_OR_RETURN(const Symbolic indices, InputOf(node, indices_input));
  ASSIGN_OR_RETURN(const Symbolic updates, InputOf(node, updates_input));
  ASSIGN_OR_RETURN(JobList jobs, ScatterJobs(mode, form, target.shape(),
                                             indices.type(), updates.type()));
  return AddJobs(std::move(jobs), {target, indices, updates}, target.type(),
                 /*updates_operand=*/true);
}

template <ScatterForm kForm, int kIndicesInput, int kUpdatesInput>
absl::Status AddToZeros(RuleContext& node) {
  ASSIGN_OR_RETURN(const Shape shape, OutputShapeOf(node));
  const Symbolic zeros(node.builder(),
                       node.builder().Literal(0, DType::kFloat32, shape));
  ASSIGN_OR_RETURN(
      const Symbolic sums,
      Scattered(node, Mode::kAdd, kForm, zeros, kIndicesInput, kUpdatesInput));
  return SetResult(node, sums);
}

template <Mode kMode>
absl::Status TensorScatter(RuleContext& node) {
  ASSIGN_OR_RETURN(const Symbolic target, InputOf(node, 0));
  ASSIGN_OR_RETURN(const Symbolic result,
                   Scattered(node, kMode, ScatterForm::kTuples, target, 1, 2));
  return SetResult(node, result);
}

absl::Status ResourceGather(RuleContext& node) {
  ASSIGN_OR_RETURN(const Symbolic params, VariableOf(node, 0));
  ASSIGN_OR_RETURN(const Symbolic indices, InputOf(node, 1));
  RETURN_IF_ERROR(
      PickerOf({.dtype = indices.dtype()}, params.shape(), 0, 1).status());
  return SetResult(node, params.Gathered(indices, 0));
}

template <Mode kMode>
absl::Status VariableScatter(RuleContext& node) {
  ASSIGN_OR_RETURN(const Symbolic target, VariableOf(node, 0));
  ASSIGN_OR_RETURN(
      const Symbolic result,
      Scattered(node, kMode, ScatterForm::kRowsOrScalar, target, 1, 2));
  return SetVariables(node, {result});
}

const RuleRegistration kRules = {
    {"Gather", Gather},
    {"GatherV2", Gather},
    {"GatherNd", GatherNd},
    {"OneHot", OneHot},
    {"UnsortedSegmentSum", AddToZeros<ScatterForm::kRows, 1, 0>},
    {"ScatterNd", AddToZeros<ScatterForm::kTuples, 0, 1>},
    {"TensorScatterAdd", TensorScatter<Mode::kAdd>},
    {"TensorScatterSub", TensorScatter<Mode::kSubtract>},
    {"ResourceGather", ResourceGather},
    {"ScatterAdd", VariableScatter<Mode::kAdd>},
    {"ScatterSub", VariableScatter<Mode::kSubtract>},
    {"ScatterUpdate", VariableScatter<Mode::kUpdate>},
    {"ResourceScatterAdd", VariableScatter<Mode::kAdd>},
    {"ResourceScatterSub", VariableScatter<Mode::kSubtract>},
    {"ResourceScatterUpdate", VariableScatter<Mode::kUpdate>},
};

}  // namespace
}  // namespace stepscope
