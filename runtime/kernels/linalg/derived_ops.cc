// Linear algebra that is made of the other decompositions.

#include <cfloat>
#include <numeric>

#include "runtime/core/memory_charge.h"
#include "runtime/kernels/linalg/dense_algebra.h"
#include "runtime/kernels/linalg/wide_matrices.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

Tensor Product(Composition& op, const Tensor& x, bool adjoint_x,
               const Tensor& y, bool adjoint_y = false) {
  return op("BatchMatMulV2", {x, y},
            {{"adj_x", adjoint_x}, {"adj_y", adjoint_y}});
}

Tensor ChangeDiagonal(Composition& op, const Tensor& x, std::string_view change,
                      const Tensor& by) {
  return op(
      "MatrixSetDiag",
      {x, op(change, {op("MatrixDiagPart", {x}), op.Cast(by, x.dtype())})});
}

Tensor LowerTriangle(Composition& op, const Tensor& x) {
  return op("MatrixBandPart", {x, Tensor::Scalar(-1), Tensor::Scalar(0)});
}

Tensor Transposed(Composition& op, const Tensor& x) {
  if (!op.status().ok()) return {};
  Dims axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes[x.rank() - 1], axes[x.rank() - 2]);
  return op("Transpose", {x, op.Integers(axes)});
}

// Murray, "Differentiation of the Cholesky decomposition" (2016).
absl::Status CholeskyGradient(KernelContext& context) {
  ASSIGN_OR_RETURN(const WideMatrices factor, WideMatrices::Of(context, 0));
  ASSIGN_OR_RETURN(const WideMatrices gradient, WideMatrices::Of(context, 1));
  const DType dtype = context.input(0).dtype();
  if (kComplexTypes.Contains(dtype)) return UnsupportedDType(dtype);
  RETURN_IF_ERROR(CheckShape(gradient.values.shape(), factor.values.shape(),
                             "the gradient"));
  Composition op(context);
  const Tensor l = LowerTriangle(op, factor.values);
  Tensor x = LowerTriangle(
      op, Product(op, l, true, LowerTriangle(op, gradient.values)));
  const Tensor half = Tensor::Scalar(0.5);
  x = ChangeDiagonal(op, x, "Mul", half);
  for (int side = 0; side < 2; ++side)
    x = Transposed(op,
                   op("MatrixTriangularSolve", {l, x}, {{"adjoint", true}}));
  return op.Return(
      {op.Cast(op("Mul", {op("AddV2", {x, Transposed(op, x)}), half}), dtype)});
}

// The solution of least norm, through the singular values that are not noise.
absl::StatusOr<Tensor> ByPseudoInverse(KernelContext& context,
                                       const WideMatrices& a, const Tensor& b) {
  ASSIGN_OR_RETURN(const std::vector<Tensor> svd,
                   Evaluate("Svd", {}, {a.values}, context.resources()));
  const DType given = context.input(0).dtype();
  const double epsilon = given == DType::kFloat32 || given == DType::kComplex64
                             ? FLT_EPSILON
                             : DBL_EPSILON;
  Composition op(context);
  const Tensor last = Tensor::Scalar(-1);
  const Tensor values = op.Cast(svd[0], DType::kFloat64);
  const Tensor noise = op(
      "Mul", {op("Max", {values, last}, {{"keep_dims", true}}),
              Tensor::Scalar(
                  epsilon * static_cast<double>(std::min(a.rows, a.columns)))});
  const Tensor inverses =
      op("DivNoNan",
         {op.Cast(op("Greater", {values, noise}), DType::kFloat64), values});
  const Tensor scales = op.Cast(op("ExpandDims", {inverses, last}), b.dtype());
  Tensor x = Product(op, svd[2], false,
                     op("Mul", {scales, Product(op, svd[1], true, b)}));
  RETURN_IF_ERROR(op.status());
  return x;
}

absl::Status LeastSquares(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const WideMatrices a, WideMatrices::Of(context, 0));
  ASSIGN_OR_RETURN(const WideMatrices b, WideMatrices::Of(context, 1));
  ASSIGN_OR_RETURN(const double penalty,
                   ScalarOf<double>(context.input(2), "l2_regularizer"));
  if (a.batch != b.batch || a.rows != b.rows || !(penalty >= 0))
    return InvalidArgument(
        "the right-hand side must have the matrices' batch and rows, and "
        "l2_regularizer must not be negative");
  Composition op(context);
  Tensor x;
  if (attrs.Bool("fast")) {
    const bool is_tall = a.rows >= a.columns;
    const Tensor factor = op(
        "Cholesky",
        {ChangeDiagonal(op, Product(op, a.values, is_tall, a.values, !is_tall),
                        "AddV2", context.input(2))});
    x = is_tall ? Product(op, a.values, true, b.values) : b.values;
    for (const bool adjoint : {false, true})
      x = op("MatrixTriangularSolve", {factor, x}, {{"adjoint", adjoint}});
    if (!is_tall) x = Product(op, a.values, true, x);
    RETURN_IF_ERROR(op.status());
    if (factor.num_elements() > 0 &&
        std::ranges::any_of(
            absl::MakeConstSpan(factor.data<double>(),
                                factor.num_bytes() / sizeof(double)),
            [](double each) { return std::isnan(each); }))
      return InvalidArgument(
          "a matrix has too low a rank; raise l2_regularizer, or set fast to "
          "false");
  } else {
    ASSIGN_OR_RETURN(x, ByPseudoInverse(context, a, b.values));
  }
  return op.Return({op.Cast(x, context.input(0).dtype())});
}

absl::Status Lu(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const WideMatrices a, WideMatrices::Of(context, 0));
  RETURN_IF_ERROR(a.CheckSquare());
  const DType index_type = attrs.Type("output_idx_type");
  if (!kIndexTypes.Contains(index_type)) return UnsupportedDType(index_type);
  Shape shape = a.batch;
  shape.Append(a.rows);
  ASSIGN_OR_RETURN(Tensor order,
                   context.AllocateTemporary(DType::kInt64, shape));
  ASSIGN_OR_RETURN(Tensor factors, context.AllocateTemporary(a.values.dtype(),
                                                             a.values.shape()));
  const DenseAlgebra& algebra =
      factors.dtype() == DType::kFloat64 ? RealAlgebra() : ComplexAlgebra();
  const int64_t each = static_cast<int64_t>(factors.num_bytes()) /
                       std::max<int64_t>(a.count(), 1);
  MemoryCharge room;
  RETURN_IF_ERROR(room.Resize(context.resources().allocator,
                              1.0 * DenseAlgebra::kWorkingCopies * each));
  for (int64_t i = 0; i < a.count(); ++i) {
    if (!algebra.Lu({a.values.bytes() + i * each, a.rows, a.rows},
                    {factors.mutable_bytes() + i * each, a.rows, a.rows},
                    order.mutable_data<int64_t>() + i * a.rows))
      return InvalidArgument("a matrix is not invertible");
  }
  Composition op(context);
  return op.Return(
      {op.Cast(factors, context.input(0).dtype()), op.Cast(order, index_type)});
}

absl::Status Norm(KernelContext& context, const Attrs& attrs) {
  const DType dtype = context.input(0).dtype();
  if (dtype == DType::kBool) return UnsupportedDType(dtype);
  Composition op(context);
  const Tensor sizes =
      kComplexTypes.Contains(dtype)
          ? op("ComplexAbs", {op.Cast(context.input(0), DType::kComplex128)},
               {{"Tout", DType::kFloat64}})
          : op.Cast(context.input(0), DType::kFloat64);
  const Tensor sums = op("Sum", {op("Square", {sizes}), context.input(1)},
                         {{"keep_dims", attrs.Bool("keep_dims")}});
  return op.Return({op.Cast(op("Sqrt", {sums}), dtype)});
}

const OpRegistration kOps = {
    PureOp("CholeskyGrad", "(l: T, grad: T) -> (output: T)", "T: type",
           FromFunction<CholeskyGradient>, SameShapeAsInput),
    PureOp("MatrixSolveLs",
           "(matrix: T, rhs: T, l2_regularizer: float64) -> (output: T)",
           "T: type; fast: bool = true", WithAttrs<LeastSquares>),
    PureOp("Lu", "(input: T) -> (lu: T, p: output_idx_type)",
           "T: type; output_idx_type: type = int32", WithAttrs<Lu>),
    PureOp("EuclideanNorm",
           "(input: T, reduction_indices: Tidx) -> (output: T)",
           "keep_dims: bool = false; T: type; Tidx: type = int32",
           WithAttrs<Norm>),
};

}  // namespace
}  // namespace stepscope
