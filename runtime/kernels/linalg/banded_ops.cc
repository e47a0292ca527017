// Products and solutions with matrices that are stored by their diagonals.

#include <complex>

#include "runtime/kernels/linalg/wide_matrices.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr Types<double, std::complex<double>> kWideTypes;

absl::Status Multiply(KernelContext& context) {
  ASSIGN_OR_RETURN(const WideMatrices x, WideMatrices::Of(context, 3));
  Shape row = x.batch;
  row.Append({1, x.rows});
  std::array<Tensor, 3> diagonals;
  for (int i = 0; i < 3; ++i) {
    RETURN_IF_ERROR(CheckShape(context.input(i).shape(), row, "each diagonal"));
    ASSIGN_OR_RETURN(const WideMatrices diagonal, WideMatrices::Of(context, i));
    diagonals[i] = diagonal.values;
  }
  ASSIGN_OR_RETURN(Tensor product, context.AllocateTemporary(x.values.dtype(),
                                                             x.values.shape()));
  RETURN_IF_ERROR(VisitDType(kWideTypes, product.dtype(), [&]<typename T>() {
    const T* in = x.At<T>(0);
    for (int64_t i = 0; i < product.num_elements(); ++i) {
      const int64_t line = i / x.columns;
      T sum = diagonals[1].data<T>()[line] * in[i];
      if (line % x.rows > 0)
        sum += diagonals[2].data<T>()[line] * in[i - x.columns];
      if (line % x.rows < x.rows - 1)
        sum += diagonals[0].data<T>()[line] * in[i + x.columns];
      product.mutable_data<T>()[i] = sum;
    }
    return absl::OkStatus();
  }));
  Composition op(context);
  return op.Return({op.Cast(product, context.input(3).dtype())});
}

// Gaussian elimination. `x` holds the right-hand sides, and gets the solution.
// `upper` has room for three entries of each row. False at a zero pivot.
template <typename T>
bool Eliminate(const T* diagonals, int64_t n, int64_t width, bool pivots,
               T* upper, T* x) {
  const auto load = [&](int64_t i) {
    return std::array{diagonals[2 * n + i], diagonals[n + i],
                      i + 1 < n ? diagonals[i] : T()};
  };
  std::array<T, 3> row = {load(0)[1], load(0)[2], T()};
  for (int64_t i = 0; i < n; ++i) {
    std::array<T, 3> next = i + 1 < n ? load(i + 1) : std::array<T, 3>();
    T* right = x + i * width;
    if (pivots && std::abs(next[0]) > std::abs(row[0])) {
      std::swap(row, next);
      std::swap_ranges(right, right + width, right + width);
    }
    if (row[0] == T()) return false;
    std::ranges::copy(row, upper + 3 * i);
    const T factor = next[0] / row[0];
    for (int64_t j = 0; j < width && i + 1 < n; ++j)
      right[width + j] -= factor * right[j];
    row = {next[1] - factor * row[1], next[2] - factor * row[2], T()};
  }
  for (int64_t at = n * width - 1; at >= 0; --at) {
    const int64_t i = at / width;
    for (int64_t k = 1; k < std::min<int64_t>(3, n - i); ++k)
      x[at] -= upper[3 * i + k] * x[at + k * width];
    x[at] /= upper[3 * i];
  }
  return true;
}

absl::Status SolveTridiagonal(KernelContext& context, const Attrs& attrs) {
  if (attrs.Bool("perturb_singular"))
    return absl::UnimplementedError("perturb_singular is not supported");
  ASSIGN_OR_RETURN(const WideMatrices a, WideMatrices::Of(context, 0));
  ASSIGN_OR_RETURN(const WideMatrices b, WideMatrices::Of(context, 1));
  if (a.rows != 3 || a.columns != b.rows || a.batch != b.batch)
    return InvalidArgument("diagonals of shape ", a.values.shape(),
                           " do not fit a right-hand side of shape ",
                           b.values.shape());
  const DType wide = a.values.dtype();
  ASSIGN_OR_RETURN(Tensor x, context.AllocateTemporary(wide, b.values.shape()));
  ASSIGN_OR_RETURN(Tensor upper, context.AllocateTemporary(
                                     wide, {b.count() > 0 ? b.rows : 0, 3}));
  RETURN_IF_ERROR(VisitDType(kWideTypes, wide, [&]<typename T>() {
    std::ranges::copy(b.values.values<T>(), x.mutable_data<T>());
    const int64_t size = b.rows * b.columns;
    for (int64_t i = 0; i < b.count(); ++i) {
      T* solution = x.mutable_data<T>() + i * size;
      if (!Eliminate(a.At<T>(i), b.rows, b.columns,
                     attrs.Bool("partial_pivoting"), upper.mutable_data<T>(),
                     solution))
        std::fill_n(solution, size, T(NAN));
    }
    return absl::OkStatus();
  }));
  Composition op(context);
  return op.Return({op.Cast(x, context.input(1).dtype())});
}

// Each band's entry in row i of the matrix is in column i of `bands`, whose
// first row is the highest diagonal.
template <typename T>
void Substitute(const T* bands, const MatrixShape& a, int64_t width, bool lower,
                bool adjoint, T* x) {
  const int64_t n = a.columns;
  const auto entry = [&](int64_t i, int64_t j) {
    if (adjoint) std::swap(i, j);
    return bands[(lower ? i - j : a.rows - 1 + i - j) * n + i];
  };
  const int64_t direction = lower != adjoint ? 1 : -1;
  for (int64_t done = 0; done < n; ++done) {
    const int64_t i = direction > 0 ? done : n - 1 - done;
    for (int64_t column = 0; column < width; ++column) {
      T& unknown = x[i * width + column];
      for (int64_t k = 1; k < std::min(a.rows, done + 1); ++k)
        unknown -= entry(i, i - direction * k) *
                   x[(i - direction * k) * width + column];
      unknown /= entry(i, i);
    }
  }
}

absl::Status SolveBanded(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const WideMatrices a, WideMatrices::Of(context, 0));
  ASSIGN_OR_RETURN(const WideMatrices b, WideMatrices::Of(context, 1));
  if (a.rows < 1 || a.rows > a.columns || a.columns != b.rows)
    return InvalidArgument("bands of shape ", a.values.shape(),
                           " do not fit a right-hand side of shape ",
                           b.values.shape());
  ASSIGN_OR_RETURN(const Shape batch, BroadcastShapes(a.batch, b.batch));
  Composition op(context);
  const auto spread = [&](const WideMatrices& each) {
    Shape shape = batch;
    shape.Append({each.rows, each.columns});
    return op("BroadcastTo", {each.values, op.Integers(shape.dims())});
  };
  Tensor bands = spread(a);
  if (attrs.Bool("adjoint") && bands.dtype() == DType::kComplex128)
    bands = op("Conj", {bands});
  const Tensor right = spread(b);
  RETURN_IF_ERROR(op.status());
  ASSIGN_OR_RETURN(Tensor x,
                   context.AllocateTemporary(right.dtype(), right.shape()));
  RETURN_IF_ERROR(VisitDType(kWideTypes, x.dtype(), [&]<typename T>() {
    std::ranges::copy(right.values<T>(), x.mutable_data<T>());
    for (int64_t i = 0; i * b.rows * b.columns < x.num_elements(); ++i)
      Substitute(bands.data<T>() + i * a.rows * a.columns, a, b.columns,
                 attrs.Bool("lower"), attrs.Bool("adjoint"),
                 x.mutable_data<T>() + i * b.rows * b.columns);
    return absl::OkStatus();
  }));
  return op.Return({op.Cast(x, context.input(1).dtype())});
}

const OpRegistration kOps = {
    PureOp("TridiagonalMatMul",
           "(superdiag: T, maindiag: T, subdiag: T, rhs: T) -> (output: T)",
           "T: type", FromFunction<Multiply>),
    PureOp("TridiagonalSolve", "(diagonals: T, rhs: T) -> (output: T)",
           "partial_pivoting: bool = true; perturb_singular: bool = false; T: "
           "type",
           WithAttrs<SolveTridiagonal>),
    PureOp("BandedTriangularSolve", "(matrix: T, rhs: T) -> (output: T)",
           "lower: bool = true; adjoint: bool = false; T: type",
           WithAttrs<SolveBanded>),
};

}  // namespace
}  // namespace stepscope
