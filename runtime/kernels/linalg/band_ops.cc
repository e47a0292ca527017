// Matrices that are zero outside a band, and the generalised diagonal of a
// tensor whose shape is the same list of dimensions twice.

#include <algorithm>
#include <cstring>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/linalg/matrix_shape.h"

namespace stepscope {
namespace {

// How many diagonals to keep on one side. A negative input means all.
absl::StatusOr<int64_t> ReadReach(const KernelContext& context, int index,
                                  int64_t side, std::string_view what) {
  RETURN_IF_ERROR(Operands(context).CheckScalar(index, what));
  ASSIGN_OR_RETURN(const int64_t reach, ToInteger(context.input(index), what));
  if (reach <= side) return reach < 0 ? side : reach;
  return InvalidArgument(what, " can be at most ", side, ", not ", reach);
}

absl::Status MatrixBandPart(KernelContext& context) {
  const Tensor& input = context.input(0);
  if (!IsPlainData(input.dtype())) return UnsupportedDType(input.dtype());
  ASSIGN_OR_RETURN(const MatrixShape matrices,
                   MatrixShape::Of(input.shape(), "the input"));
  const int64_t rows = matrices.rows;
  const int64_t columns = matrices.columns;
  ASSIGN_OR_RETURN(const int64_t below,
                   ReadReach(context, 1, rows, "num_lower"));
  ASSIGN_OR_RETURN(const int64_t above,
                   ReadReach(context, 2, columns, "num_upper"));
  ASSIGN_OR_RETURN(Tensor * output, context.ReuseInputOrAllocateOutput(
                                        {0}, 0, input.dtype(), input.shape()));
  if (input.num_elements() == 0) return absl::OkStatus();

  const int64_t size = DTypeSize(input.dtype());
  const int64_t row_bytes = columns * size;
  context.pool().ParallelFor(
      input.num_elements() / columns, kCopyCyclesPerByte * row_bytes + 10,
      [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          const int64_t row = i % rows;
          const int64_t first =
              std::clamp<int64_t>(row - below, 0, columns) * size;
          const int64_t last = std::min(row + above + 1, columns) * size;
          const std::byte* from = input.bytes() + i * row_bytes;
          std::byte* to = output->mutable_bytes() + i * row_bytes;
          std::memset(to, 0, first);
          if (to != from) std::memcpy(to + first, from + first, last - first);
          std::memset(to + last, 0, row_bytes - last);
        }
      });
  return absl::OkStatus();
}

// The diagonal of a square matrix with this side.
Region MainDiagonal(int64_t side) { return {.axes = {{side, side + 1}}}; }

absl::StatusOr<Shape> DoubledShape(const Operands& operands) {
  const Shape& diagonal = operands.shape(0);
  if (!diagonal.has_rank()) return diagonal;
  if (diagonal.rank() == 0)
    return InvalidArgument("the diagonal must have at least 1 dimension");
  Shape shape = diagonal;
  shape.Append(diagonal.dims());
  return shape;
}

absl::Status Diag(KernelContext& context) {
  const Tensor& diagonal = context.input(0);
  ASSIGN_OR_RETURN(const Shape shape, DoubledShape(Operands(context)));
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(0, diagonal.dtype(), shape));
  FillRegion(nullptr, *output, Region::Whole(shape), context.resources());
  const Region to = MainDiagonal(diagonal.num_elements());
  CopyRegion(diagonal, to.Packed(), *output, to, context.resources());
  return absl::OkStatus();
}

absl::StatusOr<Shape> HalvedShape(const Operands& operands) {
  const Shape& input = operands.shape(0);
  if (!input.has_rank()) return input;
  const int half = input.rank() / 2;
  absl::StatusOr<Shape> shape = MergeShapes(Shape(input.dims().first(half)),
                                            Shape(input.dims().subspan(half)));
  if (shape.ok()) return shape;
  return InvalidArgument("the halves of the input's shape must be equal, but ",
                         "it is ", input);
}

absl::Status DiagPart(KernelContext& context) {
  ASSIGN_OR_RETURN(const Shape shape, HalvedShape(Operands(context)));
  return SetOutputToRegion(context, 0, context.input(0),
                           MainDiagonal(shape.num_elements()), shape);
}

const OpRegistration kOps = {
    {.name = "MatrixBandPart",
     .signature =
         "(input: T, num_lower: Tindex, num_upper: Tindex) -> (band: T)",
     .attrs = "T: type; Tindex: type = int64",
     .shape = SameShapeAsInput,
     .cost = CopyCost,
     .cpu = FromFunction<MatrixBandPart>},
    {.name = "Diag",
     .signature = "(diagonal: T) -> (output: T)",
     .attrs = "T: type",
     .shape = ShapeFrom<DoubledShape>,
     .cost = CopyCost,
     .cpu = FromFunction<Diag>},
    {.name = "DiagPart",
     .signature = "(input: T) -> (diagonal: T)",
     .attrs = "T: type",
     .shape = ShapeFrom<HalvedShape>,
     .cost = CopyCost,
     .cpu = FromFunction<DiagPart>},
};

}  // namespace
}  // namespace stepscope
