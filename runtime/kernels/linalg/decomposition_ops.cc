// Solves, inverts and factorises batches of dense matrices.
//
// Each op is a struct with the shapes of its results, the customary count of
// real operations for one matrix, and the call that does the work.

#include <algorithm>
#include <cmath>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/linalg/matrix_batch.h"
#include "runtime/kernels/linalg/matrix_shape.h"
#include "runtime/ops/composition.h"

namespace stepscope {
namespace {

struct Options {
  explicit Options(const Attrs& attrs) {
    const auto is_set = [&](std::string_view name) {
      return attrs.Find(name) != nullptr && attrs.Bool(name);
    };
    adjoint = is_set("adjoint");
    lower = is_set("lower");
    full = is_set("full_matrices");
    vectors = is_set("compute_uv") || is_set("compute_v");
  }

  bool adjoint, lower, full, vectors;
};

// The sizes of the first input's matrices.
struct Sizes {
  static Sizes Of(const Shape& first, const Shape& last) {
    const double rows = first[first.rank() - 2];
    const double columns = first.back();
    return {std::min(rows, columns), std::max(rows, columns), rows,
            static_cast<double>(last.back())};
  }

  // The shorter side.
  double n;
  double longer;
  double rows;
  // The columns of the last input.
  double right;
};

absl::StatusOr<MatrixShape> Squares(const Operands& operands) {
  ASSIGN_OR_RETURN(MatrixShape a,
                   MatrixShape::Of(operands.shape(0), "the input"));
  if (!DimsAgree(a.rows, a.columns)) {
    return InvalidArgument("the matrices must be square, not ", a.rows, " by ",
                           a.columns);
  }
  a.rows = a.columns = std::max(a.rows, a.columns);
  return a;
}

absl::StatusOr<MatrixBatch> SquareResult(const Operands& operands) {
  ASSIGN_OR_RETURN(const MatrixShape a, Squares(operands));
  return MatrixBatch{a.batch, {{a.rows, a.rows}}};
}

absl::StatusOr<MatrixBatch> Solutions(const Operands& operands,
                                      bool broadcasts) {
  ASSIGN_OR_RETURN(const MatrixShape a, Squares(operands));
  ASSIGN_OR_RETURN(const MatrixShape b,
                   MatrixShape::Of(operands.shape(1), "the right-hand side"));
  const absl::StatusOr<Shape> batch = broadcasts
                                          ? BroadcastShapes(a.batch, b.batch)
                                          : MergeShapes(a.batch, b.batch);
  if (!batch.ok() || !DimsAgree(a.rows, b.rows)) {
    return InvalidArgument("a right-hand side of shape ", operands.shape(1),
                           " does not fit matrices of shape ",
                           operands.shape(0));
  }
  return MatrixBatch{*batch, {{std::max(a.rows, b.rows), b.columns}}};
}

struct Cholesky {
  static auto Results(const Operands& operands, const Options& /*options*/) {
    return SquareResult(operands);
  }
  static double Flops(Sizes s, const Options& /*options*/) {
    return s.n * s.n * s.n / 3;
  }
  static absl::Status Run(const MatrixTask& task, const Options& /*options*/) {
    task.algebra.Cholesky(task.in[0], task.out[0]);
    return absl::OkStatus();
  }
};

struct Solve {
  static auto Results(const Operands& operands, const Options& /*options*/) {
    return operands.size() == 1 ? SquareResult(operands)
                                : Solutions(operands, /*broadcasts=*/false);
  }
  static double Flops(Sizes s, const Options& /*options*/) {
    return 2 * s.n * s.n * (s.n / 3 + s.right);
  }
  static absl::Status Run(const MatrixTask& task, const Options& options) {
    if (task.algebra.Solve(task.in[0], options.adjoint, task.in[1],
                           task.out[0])) {
      return absl::OkStatus();
    }
    return InvalidArgument("a matrix is not invertible");
  }
};

struct Inverse : Solve {
  static double Flops(Sizes s, const Options& /*options*/) {
    return 2 * s.n * s.n * s.n;
  }
};

struct TriangularSolve {
  static auto Results(const Operands& operands, const Options& /*options*/) {
    return Solutions(operands, /*broadcasts=*/true);
  }
  static double Flops(Sizes s, const Options& /*options*/) {
    return s.n * s.n * s.right;
  }
  static absl::Status Run(const MatrixTask& task, const Options& options) {
    task.algebra.SolveTriangular(task.in[0], options.lower, options.adjoint,
                                 task.in[1], task.out[0]);
    return absl::OkStatus();
  }
};

template <int kOutputs>
struct Determinant {
  static absl::StatusOr<MatrixBatch> Results(const Operands& operands,
                                             const Options& /*options*/) {
    ASSIGN_OR_RETURN(const MatrixShape a, Squares(operands));
    MatrixBatch scalars{a.batch};
    scalars.results.resize(kOutputs);
    return scalars;
  }
  static double Flops(Sizes s, const Options& /*options*/) {
    return 2 * s.n * s.n * s.n / 3;
  }
  static absl::Status Run(const MatrixTask& task, const Options& /*options*/) {
    task.algebra.Determinant(task.in[0], task.out[0], task.out[1]);
    return absl::OkStatus();
  }
};

struct Qr {
  static absl::StatusOr<MatrixBatch> Results(const Operands& operands,
                                             const Options& options) {
    ASSIGN_OR_RETURN(const MatrixShape a,
                     MatrixShape::Of(operands.shape(0), "the input"));
    // The smaller side is unknown if either is, as kUnknownDim is negative.
    const int64_t inner = options.full ? a.rows : std::min(a.rows, a.columns);
    return MatrixBatch{a.batch, {{a.rows, inner}, {inner, a.columns}}};
  }
  // Householder reflections give R, and are then multiplied out to give Q.
  static double Flops(Sizes s, const Options& options) {
    const double for_r = 2 * s.n * s.n * (s.longer - s.n / 3);
    const double for_q =
        options.full ? 4 * s.n * (s.rows * (s.rows - s.n) + s.n * s.n / 3)
                     : 2 * s.n * s.n * (s.rows - s.n / 3);
    return for_r + for_q;
  }
  static absl::Status Run(const MatrixTask& task, const Options& /*options*/) {
    task.algebra.Qr(task.in[0], task.out[0], task.out[1]);
    return absl::OkStatus();
  }
};

struct Svd {
  static absl::StatusOr<MatrixBatch> Results(const Operands& operands,
                                             const Options& options) {
    ASSIGN_OR_RETURN(const MatrixShape a,
                     MatrixShape::Of(operands.shape(0), "the input"));
    const int64_t count = std::min(a.rows, a.columns);
    MatrixBatch factors{a.batch, {Dims{count}}};
    if (!options.vectors) return factors;
    for (const int64_t side : {a.rows, a.columns})
      factors.results.push_back({side, options.full ? side : count});
    return factors;
  }
  // These are the counts of the Golub-Reinsch algorithm.
  static double Flops(Sizes s, const Options& options) {
    const double m = s.longer;
    if (!options.vectors) return 4 * s.n * s.n * (m - s.n / 3);
    return options.full ? s.n * (4 * m * m + 8 * m * s.n + 9 * s.n * s.n)
                        : s.n * s.n * (14 * m + 8 * s.n);
  }
  static absl::Status Run(const MatrixTask& task, const Options& /*options*/) {
    task.algebra.Svd(task.in[0], task.out[0], task.out[1], task.out[2]);
    return absl::OkStatus();
  }
};

struct SelfAdjointEig {
  static absl::StatusOr<MatrixBatch> Results(const Operands& operands,
                                             const Options& options) {
    ASSIGN_OR_RETURN(const MatrixShape a, Squares(operands));
    MatrixBatch factors{a.batch, {Dims{a.rows}}};
    if (options.vectors) factors.results.push_back({a.rows, a.rows});
    return factors;
  }
  static double Flops(Sizes s, const Options& options) {
    return s.n * s.n * s.n * (options.vectors ? 9 : 4.0 / 3);
  }
  static absl::Status Run(const MatrixTask& task, const Options& /*options*/) {
    if (task.algebra.SelfAdjointEig(task.in[0], task.out[0], task.out[1]))
      return absl::OkStatus();
    return InvalidArgument(
        "the eigenvalues do not converge; check that the matrix is finite");
  }
};

template <typename Method>
class MatrixKernel final : public Kernel {
 public:
  explicit MatrixKernel(const KernelSpec& spec) : options_(spec.attrs) {}

  static absl::Status Shapes(const ShapeContext& context) {
    ASSIGN_OR_RETURN(
        const MatrixBatch batch,
        Method::Results(Operands(context), Options(context.attrs)));
    for (int i = 0; i < std::ssize(context.outputs); ++i)
      context.outputs[i] = batch.OutputShape(i);
    return absl::OkStatus();
  }

  static Cost CostOf(const CostContext& context) {
    const Shape& first = context.inputs[0].shape;
    const Shape& last = context.inputs.back().shape;
    // A complex multiply-add is four real multiply-adds.
    const double flops =
        (kComplexTypes.Contains(context.inputs[0].dtype) ? 4 : 1) *
        Method::Flops(Sizes::Of(first, last), Options(context.attrs)) *
        BroadcastShapes(Shape(first.dims().first(first.rank() - 2)),
                        Shape(last.dims().first(last.rank() - 2)))
            ->num_elements();
    const bool is_empty = context.outputs[0].shape.num_elements() == 0;
    return {is_empty ? 0 : std::llround(flops), context.TotalBytes()};
  }

  absl::Status Run(KernelContext& context) const override {
    const Operands operands(context);
    ASSIGN_OR_RETURN(const MatrixBatch batch,
                     Method::Results(operands, options_));
    const Sizes sizes =
        Sizes::Of(operands.shape(0), operands.shape(operands.size() - 1));
    return ForEachMatrix(
        context, batch, Method::Flops(sizes, options_),
        [&](const MatrixTask& task) { return Method::Run(task, options_); });
  }

 private:
  const Options options_;
};

template <typename Method>
constexpr OpDefinition MatrixOp(std::string_view name,
                                std::string_view signature,
                                std::string_view attrs) {
  return {.name = name,
          .signature = signature,
          .attrs = attrs,
          .shape = MatrixKernel<Method>::Shapes,
          .cost = MatrixKernel<Method>::CostOf,
          .cpu = Construct<MatrixKernel<Method>>};
}

// The first row holds the eigenvalues, and the eigenvectors are the columns
// below.
absl::Status JoinedEig(KernelContext& context) {
  ASSIGN_OR_RETURN(const std::vector<Tensor> parts,
                   Evaluate("SelfAdjointEigV2", {}, {context.input(0)},
                            context.resources()));
  Composition op(context);
  const Tensor rows = Tensor::Scalar(-2);
  return op.Return(
      {op("ConcatV2", {op("ExpandDims", {parts[0], rows}), parts[1], rows})});
}

const OpRegistration kOps = {
    PureOp("SelfAdjointEig", "(input: T) -> (output: T)", "T: type",
           FromFunction<JoinedEig>),
    MatrixOp<Cholesky>("Cholesky", "(input: T) -> (output: T)", "T: type"),
    MatrixOp<Inverse>("MatrixInverse", "(input: T) -> (output: T)",
                      "adjoint: bool = false; T: type"),
    MatrixOp<Solve>("MatrixSolve", "(matrix: T, rhs: T) -> (output: T)",
                    "adjoint: bool = false; T: type"),
    MatrixOp<TriangularSolve>(
        "MatrixTriangularSolve", "(matrix: T, rhs: T) -> (output: T)",
        "lower: bool = true; adjoint: bool = false; T: type"),
    MatrixOp<Determinant<1>>("MatrixDeterminant", "(input: T) -> (output: T)",
                             "T: type"),
    MatrixOp<Determinant<2>>("LogMatrixDeterminant",
                             "(input: T) -> (sign: T, log_abs_determinant: T)",
                             "T: type"),
    MatrixOp<Qr>("Qr", "(input: T) -> (q: T, r: T)",
                 "full_matrices: bool = false; T: type"),
    MatrixOp<Svd>(
        "Svd", "(input: T) -> (s: T, u: T, v: T)",
        "compute_uv: bool = true; full_matrices: bool = false; T: type"),
    MatrixOp<SelfAdjointEig>("SelfAdjointEigV2", "(input: T) -> (e: T, v: T)",
                             "compute_v: bool = true; T: type"),
};

}  // namespace
}  // namespace stepscope
