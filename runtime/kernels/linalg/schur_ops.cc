// The eigenvalues and square roots of general matrices, by the Schur
// decomposition in complex128.

#include "Eigen/Eigenvalues"
#include "runtime/core/memory_charge.h"
#include "runtime/kernels/linalg/wide_matrices.h"
#include "runtime/ops/op.h"
#include "unsupported/Eigen/MatrixFunctions"

namespace stepscope {
namespace {

using Complex = std::complex<double>;
using Stored =
    Eigen::Matrix<Complex, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::MatrixXcd Load(const WideMatrices& a, int64_t index) {
  return Eigen::Map<const Stored>(a.At<Complex>(index), a.rows, a.rows);
}

Eigen::Map<Stored> MatrixOf(Tensor& batch, int64_t index, int64_t n) {
  return {batch.mutable_data<Complex>() + index * n * n, n, n};
}

// Charges for the solver's working copies of one matrix.
absl::StatusOr<WideMatrices> Squares(KernelContext& context,
                                     MemoryCharge& room) {
  constexpr double kWorkingCopies = 6;
  ASSIGN_OR_RETURN(WideMatrices a,
                   WideMatrices::Of(context, 0, /*as_complex=*/true));
  RETURN_IF_ERROR(a.CheckSquare());
  if (a.count() > 0)
    RETURN_IF_ERROR(
        room.Resize(context.resources().allocator,
                    kWorkingCopies * a.rows * a.rows * sizeof(Complex)));
  return a;
}

absl::Status Eig(KernelContext& context, const Attrs& attrs) {
  if (!kComplexTypes.Contains(attrs.Type("Tout")))
    return UnsupportedDType(attrs.Type("Tout"));
  MemoryCharge room;
  ASSIGN_OR_RETURN(const WideMatrices a, Squares(context, room));
  const bool with_vectors = attrs.Bool("compute_v");
  Shape shape = a.batch;
  shape.Append(a.rows);
  ASSIGN_OR_RETURN(Tensor values,
                   context.AllocateTemporary(DType::kComplex128, shape));
  ASSIGN_OR_RETURN(
      Tensor vectors,
      context.AllocateTemporary(DType::kComplex128,
                                with_vectors ? a.values.shape() : Shape{0}));
  for (int64_t i = 0; i < a.count(); ++i) {
    RETURN_IF_ERROR(context.resources().cancellation.status());
    const Eigen::ComplexEigenSolver<Eigen::MatrixXcd> solver(Load(a, i),
                                                             with_vectors);
    if (solver.info() != Eigen::Success)
      return InvalidArgument(
          "the eigenvalues do not converge; check that the matrix is finite");
    std::copy_n(solver.eigenvalues().data(), a.rows,
                values.mutable_data<Complex>() + i * a.rows);
    if (with_vectors) MatrixOf(vectors, i, a.rows) = solver.eigenvectors();
  }
  Composition op(context);
  return op.Return({op.Cast(values, attrs.Type("Tout")),
                    op.Cast(vectors, attrs.Type("Tout"))});
}

absl::Status SquareRoot(KernelContext& context) {
  MemoryCharge room;
  ASSIGN_OR_RETURN(const WideMatrices a, Squares(context, room));
  const DType dtype = context.input(0).dtype();
  ASSIGN_OR_RETURN(Tensor roots, context.AllocateTemporary(DType::kComplex128,
                                                           a.values.shape()));
  for (int64_t i = 0; i < a.count(); ++i) {
    RETURN_IF_ERROR(context.resources().cancellation.status());
    const Eigen::ComplexSchur<Eigen::MatrixXcd> schur(Load(a, i));
    Eigen::MatrixXcd root = Eigen::MatrixXcd::Zero(a.rows, a.rows);
    Eigen::matrix_sqrt_triangular(schur.matrixT(), root);
    root = schur.matrixU() * root * Eigen::MatrixXcd(schur.matrixU().adjoint());
    // A real matrix with a negative eigenvalue has no real principal root.
    constexpr double kNoise = 1e-8;
    if (!kComplexTypes.Contains(dtype) &&
        root.imag().norm() > kNoise * root.norm())
      root.setConstant(NAN);
    MatrixOf(roots, i, a.rows) = root;
  }
  Composition op(context);
  return op.Return({op.Cast(roots, dtype)});
}

const OpRegistration kOps = {
    PureOp("Eig", "(input: T) -> (e: Tout, v: Tout)",
           "compute_v: bool = true; T: type; Tout: type", WithAttrs<Eig>),
    PureOp("MatrixSquareRoot", "(input: T) -> (output: T)", "T: type",
           FromFunction<SquareRoot>, SameShapeAsInput),
};

}  // namespace
}  // namespace stepscope
