// Matmuls and Einsum. Each batch axis stays an axis of its own, and nothing is
// copied: the program's rewrites choose the layouts.

#include <algorithm>
#include <numeric>

#include "runtime/kernels/gpu/lowering/epilogue.h"
#include "runtime/ops/contraction.h"
#include "runtime/ops/einsum_equation.h"

namespace stepscope {
namespace {

// Broadcasts the batch axes.
absl::StatusOr<Symbolic> Multiplied(const RuleContext& node, Symbolic a,
                                    Symbolic b) {
  const Shape left = a.shape();
  const Shape right = b.shape();
  ASSIGN_OR_RETURN(
      const Shape batch,
      BroadcastShapes(Shape(left.dims().first(left.rank() - 2)),
                      Shape(right.dims().first(right.rank() - 2))));
  const auto stack = [&](int64_t rows, int64_t columns) {
    Shape shape = batch;
    shape.Append({rows, columns});
    return shape;
  };
  const int64_t rows = left[left.rank() - 2];
  const int64_t depth = left.back();
  if (right[right.rank() - 2] != depth)
    return InvalidArgument("the shapes ", left, " and ", right, " do not fit");
  return a.With(
      a.builder().Add(gpu_op::MatMul{AllowsTf32(node, a.dtype())},
                      {a.BroadcastTo(stack(rows, depth)).id(),
                       b.BroadcastTo(stack(depth, right.back())).id()},
                      a.dtype(), stack(rows, right.back())));
}

absl::StatusOr<Symbolic> Matrices(RuleContext& node, int index,
                                  bool transposes) {
  ASSIGN_OR_RETURN(const Symbolic x, InputOf(node, index));
  Dims order(x.shape().rank());
  std::iota(order.begin(), order.end(), 0);
  if (transposes) std::reverse(order.end() - 2, order.end());
  return x.Transposed(order);
}

absl::Status MatMul(RuleContext& node) {
  const Transposes transposes = Transposes::Of(node.attrs());
  ASSIGN_OR_RETURN(const Symbolic a, Matrices(node, 0, transposes.input));
  ASSIGN_OR_RETURN(const Symbolic b, Matrices(node, 1, transposes.weights));
  ASSIGN_OR_RETURN(const Symbolic product, Multiplied(node, a, b));
  return SetContractionResult(node, product);
}

using Label = EinsumEquation::Label;
using Role = EinsumEquation::Role;

// A value with a label for each axis.
struct Labelled {
  // Returns the size of the label's axis, or 1 if there is none.
  int64_t SizeOf(Label label) const {
    const auto* found = std::ranges::find(labels, label);
    return found != labels.end()
               ? value.shape()[static_cast<int>(found - labels.begin())]
               : 1;
  }

  // Returns the distinct labels that have the role, in order.
  Dims WithRole(const EinsumEquation& equation, Role role) const {
    Dims chosen;
    for (const Label label : labels) {
      if (equation.RoleOf(label) == role &&
          std::ranges::count(chosen, label) == 0)
        chosen.push_back(label);
    }
    return chosen;
  }

  // Returns a view with an axis for each of the `wanted` labels. It takes the
  // diagonal of a label that the value has twice.
  Labelled Arranged(const Dims& wanted) const {
    const Dims own = RowMajorStrides(value.shape());
    Shape shape;
    Dims strides;
    for (const Label label : wanted) {
      shape.Append(SizeOf(label));
      int64_t& stride = strides.emplace_back(0);
      for (size_t axis = 0; axis < labels.size(); ++axis)
        stride += labels[axis] == label ? own[axis] : 0;
    }
    return {value.With(value.builder().View(value.id(), shape, strides)),
            wanted};
  }

  Symbolic value;
  Dims labels;
};

Dims Joined(std::initializer_list<Dims> lists) {
  Dims all;
  for (const Dims& list : lists)
    all.insert(all.end(), list.begin(), list.end());
  return all;
}

// Sums over the labels that nothing else has.
absl::StatusOr<Labelled> EinsumOperand(RuleContext& node,
                                       const EinsumEquation& equation,
                                       int index) {
  ASSIGN_OR_RETURN(const Symbolic x, InputOf(node, index));
  Labelled operand = {x, equation.OperandLabels(index, x.shape().rank())};
  const Dims summed = operand.WithRole(equation, Role::kSummed);
  if (summed.empty()) return operand;
  operand = operand.Arranged(
      Joined({operand.WithRole(equation, Role::kBroadcast),
              operand.WithRole(equation, Role::kBatch),
              operand.WithRole(equation, Role::kFree),
              operand.WithRole(equation, Role::kContracted), summed}));
  Dims axes(summed.size());
  std::iota(axes.begin(), axes.end(), operand.labels.size() - summed.size());
  operand.value =
      operand.value.Widened().Reduced(ScalarOp::kAdd, axes).As(x.dtype());
  return operand;
}

// Returns the operand as [batch..., all of rows, all of columns].
Symbolic Stacked(const Labelled& operand, const Dims& batch, const Dims& rows,
                 const Dims& columns) {
  const Symbolic x = operand.Arranged(Joined({batch, rows, columns})).value;
  const Shape apart = x.shape();
  const int first_row = static_cast<int>(batch.size());
  const int first_column = first_row + static_cast<int>(rows.size());
  Shape shape(apart.dims().first(first_row));
  shape.Append({apart.Product(first_row, first_column),
                apart.Product(first_column, apart.rank())});
  return x.Reshaped(shape);
}

absl::Status Einsum(RuleContext& node) {
  ASSIGN_OR_RETURN(const Shape shape, OutputShapeOf(node));
  ASSIGN_OR_RETURN(const EinsumEquation equation,
                   EinsumEquation::Parse(node.attrs().String("equation"),
                                         node.num_inputs()));
  const Dims output = equation.OutputLabels(shape.rank());
  Dims batch;
  for (const Label label : output) {
    if (std::ranges::count(output, label) > 1)
      return Unimplemented("a label repeats in its output");
    const Role role = equation.RoleOf(label);
    if (role == Role::kBatch || role == Role::kBroadcast)
      batch.push_back(label);
  }
  ASSIGN_OR_RETURN(const Labelled a, EinsumOperand(node, equation, 0));
  if (node.num_inputs() == 1) return SetResult(node, a.Arranged(output).value);

  ASSIGN_OR_RETURN(const Labelled b, EinsumOperand(node, equation, 1));
  const Dims rows = a.WithRole(equation, Role::kFree);
  const Dims depth = b.WithRole(equation, Role::kContracted);
  const Dims columns = b.WithRole(equation, Role::kFree);
  ASSIGN_OR_RETURN(const Symbolic product,
                   Multiplied(node, Stacked(a, batch, rows, depth),
                              Stacked(b, batch, depth, columns)));
  Shape apart(product.shape().dims().first(batch.size()));
  for (const Label label : rows) apart.Append(a.SizeOf(label));
  for (const Label label : columns) apart.Append(b.SizeOf(label));
  const Labelled result = {product.Reshaped(apart),
                           Joined({batch, rows, columns})};
  return SetResult(node, result.Arranged(output).value);
}

const RuleRegistration kRules = {
    {"MatMul", MatMul},        {"BatchMatMul", MatMul},
    {"BatchMatMulV2", MatMul}, {"_MatMulWithEpilogue", MatMul},
    {"Einsum", Einsum},
};

}  // namespace
}  // namespace stepscope
