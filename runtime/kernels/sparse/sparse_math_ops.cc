// Ops that order a sparse tensor's entries, or combine it with a dense tensor.

#include <algorithm>
#include <numeric>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/scatter.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/math/conjugate.h"
#include "runtime/kernels/math/element.h"
#include "runtime/kernels/math/halves.h"
#include "runtime/ops/evaluate.h"

namespace stepscope {
namespace {

enum Input { kIndices, kValues, kDenseShape, kDense };

// Checks that the three parts fit together, and gives the dense shape's sizes.
absl::StatusOr<Integers> CheckParts(const Operands& operands) {
  ASSIGN_OR_RETURN(const Shape indices,
                   WithRank(operands.shape(kIndices), 2, "the indices"));
  ASSIGN_OR_RETURN(const Shape values,
                   WithRank(operands.shape(kValues), 1, "the values"));
  if (!DimsAgree(indices[0], values[0]))
    return InvalidArgument("there are ", indices[0], " indices but ", values[0],
                           " values");
  return operands.Vector(kDenseShape, indices[1], "the dense shape");
}

absl::Status ReorderedShapes(const ShapeContext& context) {
  RETURN_IF_ERROR(CheckParts(Operands(context)).status());
  std::copy_n(context.inputs.begin(), 2, context.outputs.begin());
  return absl::OkStatus();
}

absl::Status Reorder(KernelContext& context) {
  RETURN_IF_ERROR(CheckParts(Operands(context)).status());
  const Tensor& indices = context.input(kIndices);
  const Tensor& values = context.input(kValues);
  const int64_t rank = indices.dim(1);
  ASSIGN_OR_RETURN(Tensor permutation,
                   context.AllocateTemporary(DType::kInt64, values.shape()));
  const absl::Span<int64_t> order = permutation.mutable_values<int64_t>();
  std::iota(order.begin(), order.end(), 0);
  const auto place = [&](int64_t entry) {
    return indices.values<int64_t>().subspan(entry * rank, rank);
  };
  std::ranges::sort(order, [&](int64_t a, int64_t b) {
    return place(a) == place(b) ? a < b : place(a) < place(b);
  });
  ASSIGN_OR_RETURN(Tensor * new_indices,
                   context.AllocateOutput(0, DType::kInt64, indices.shape()));
  ASSIGN_OR_RETURN(Tensor * new_values,
                   context.AllocateOutput(1, values.dtype(), values.shape()));
  CopyRuns(values, order, 1, *new_values, 0);
  for (int64_t& entry : order) entry *= rank;
  CopyRuns(indices, order, rank, *new_indices, 0);
  return absl::OkStatus();
}

absl::StatusOr<Shape> SumShape(const Operands& operands) {
  ASSIGN_OR_RETURN(const Integers sizes, CheckParts(operands));
  const Shape& dense = operands.shape(kDense);
  if (!sizes.known() || !dense.has_rank()) return dense;
  bool agree = sizes.size() == dense.rank();
  for (int axis = 0; agree && axis < dense.rank(); ++axis)
    agree = dense[axis] == kUnknownDim || dense[axis] == sizes[axis];
  if (!agree)
    return InvalidArgument(
        "the sparse tensor must have the dense one's shape, ", dense);
  return dense;
}

absl::Status AddToDense(KernelContext& context) {
  RETURN_IF_ERROR(SumShape(Operands(context)).status());
  const Tensor& dense = context.input(kDense);
  ASSIGN_OR_RETURN(const NdScatter scatter,
                   NdScatter::Create(Fold::kAdd, {{"T", dense.dtype()},
                                                  {"bad_indices_policy", ""}}));
  ASSIGN_OR_RETURN(Tensor sum, dense.Copy(context.resources().allocator));
  RETURN_IF_ERROR(scatter.Apply(context, kIndices, sum));
  context.SetOutput(0, std::move(sum));
  return absl::OkStatus();
}

class Product final : public Kernel {
 public:
  explicit Product(const KernelSpec& spec)
      : row_axis_(spec.attrs.Bool("adjoint_a") ? 1 : 0),
        adjoint_b_(spec.attrs.Bool("adjoint_b")) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    RETURN_IF_ERROR(CheckParts(operands).status());
    ASSIGN_OR_RETURN(const Integers a,
                     operands.Vector(kDenseShape, 2, "a_shape"));
    ASSIGN_OR_RETURN(const Shape b, WithRank(operands.shape(kDense), 2, "b"));
    const int64_t depth = b[adjoint_b_ ? 1 : 0];
    if (a.known() && (a[row_axis_] < 0 ||
                      (depth != kUnknownDim && a[1 - row_axis_] != depth)))
      return InvalidArgument("matrices of the shapes [", a[0], ",", a[1],
                             "] and ", b, " cannot be multiplied");
    return Shape{a.known() ? a[row_axis_] : kUnknownDim, b[adjoint_b_ ? 0 : 1]};
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    ASSIGN_OR_RETURN(const Integers indices,
                     Operands(context).Elements(kIndices));
    std::vector<Tensor> b = {context.input(kDense)};
    if (adjoint_b_) {
      ASSIGN_OR_RETURN(b, Evaluate("ConjugateTranspose", {},
                                   {b[0], Tensor::Vector<int32_t>({1, 0})},
                                   context.resources()));
    }
    const Tensor& values = context.input(kValues);
    ASSIGN_OR_RETURN(Tensor * product,
                     context.AllocateOutput(0, values.dtype(), shape));
    FillRegion(nullptr, *product, Region::Whole(shape), context.resources());
    if (product->num_elements() == 0 || b[0].num_elements() == 0)
      return absl::OkStatus();
    const auto row_of = [&](int64_t entry) {
      return indices[2 * entry + row_axis_];
    };
    const auto depth_of = [&](int64_t entry) {
      return indices[2 * entry + 1 - row_axis_];
    };
    for (int64_t i = 0; i < values.num_elements(); ++i) {
      if (row_of(i) < 0 || row_of(i) >= shape[0] || depth_of(i) < 0 ||
          depth_of(i) >= b[0].dim(0))
        return InvalidArgument("entry ", i, " lies outside a_shape");
    }
    return VisitDType(
        kWideFields + kIndexTypes, values.dtype(), [&]<typename T>() {
          // Threads take columns, since entries in any order may share a row.
          context.pool().ParallelFor(
              shape[1], static_cast<double>(values.num_elements()),
              [&](int64_t begin, int64_t end) {
                for (int64_t i = 0; i < values.num_elements(); ++i) {
                  const T factor = row_axis_ == 1
                                       ? Conjugate(values.data<T>()[i])
                                       : values.data<T>()[i];
                  const T* terms = b[0].data<T>() + depth_of(i) * shape[1];
                  T* sums = product->mutable_data<T>() + row_of(i) * shape[1];
                  for (int64_t c = begin; c < end; ++c)
                    sums[c] = Plus(sums[c], Times(factor, terms[c]));
                }
              });
          return absl::OkStatus();
        });
  }

 private:
  // Which of a's two coordinates is the row of the result.
  const int row_axis_;
  const bool adjoint_b_;
};

Cost MatMulCost(const CostContext& context) {
  return {2 * context.inputs[kValues].shape[0] * context.outputs[0].shape[1],
          context.TotalBytes()};
}

const OpRegistration kOps = {
    {.name = "SparseReorder",
     .signature = "(input_indices: int64, input_values: T, input_shape: int64) "
                  "-> (output_indices: int64, output_values: T)",
     .attrs = "T: type",
     .shape = ReorderedShapes,
     .cost = FlopsPerOutput<0>,
     .cpu = FromFunction<Reorder>},
    {.name = "SparseTensorDenseAdd",
     .signature = "(a_indices: Tindices, a_values: T, a_shape: Tindices, b: T) "
                  "-> (output: T)",
     .attrs = "T: type; Tindices: type",
     .shape = ShapeFrom<SumShape>,
     .cost = FlopsPerInput<1>,
     .cpu = FromFunction<AddToDense>},
    {.name = "SparseTensorDenseMatMul",
     .signature = "(a_indices: Tindices, a_values: T, a_shape: int64, b: T) -> "
                  "(product: T)",
     .attrs = "T: type; Tindices: type = int64; adjoint_a: bool = false; "
              "adjoint_b: bool = false",
     .shape = ShapeFromKernel<Product>,
     .cost = MatMulCost,
     .cpu = WithHalves<Construct<Product>>},
};

}  // namespace
}  // namespace stepscope
