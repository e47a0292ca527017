// Ops on a sparse tensor: a matrix with the coordinates of one entry in each
// row, the entries' values, and the dense shape.

#include <algorithm>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/math/element.h"

namespace stepscope {
namespace {

constexpr double kCyclesPerCoordinate = 25;

// The sizes as they are given, which may be negative.
absl::StatusOr<Shape> GivenShape(const Integers& sizes) {
  ASSIGN_OR_RETURN(Shape shape, ShapeOfRank(sizes.size()));
  for (int axis = 0; sizes.known() && axis < shape.rank(); ++axis)
    shape[axis] = sizes[axis];
  return shape;
}

absl::StatusOr<Shape> DenseShape(const Integers& sizes) {
  ASSIGN_OR_RETURN(Shape shape, GivenShape(sizes));
  if (sizes.known()) RETURN_IF_ERROR(shape.Validate());
  return shape;
}

absl::Status BadCoordinate(int64_t entry, int axis, int64_t coordinate,
                           int64_t size) {
  return InvalidArgument("entry ", entry, " is at ", coordinate, " on axis ",
                         axis, ", which is outside the range [0, ", size, ")");
}

struct FillSizes {
  int64_t entries;
  int64_t rank;
  int64_t rows;
};

absl::StatusOr<FillSizes> PlanFill(const Operands& operands) {
  ASSIGN_OR_RETURN(const Shape indices,
                   WithRank(operands.shape(0), 2, "the indices"));
  ASSIGN_OR_RETURN(const Shape values,
                   WithRank(operands.shape(1), 1, "the values"));
  ASSIGN_OR_RETURN(const Integers dense,
                   operands.Vector(2, indices[1], "dense_shape"));
  RETURN_IF_ERROR(operands.CheckScalar(3, "default_value"));
  if (!DimsAgree(indices[0], values[0])) {
    return InvalidArgument("there are ", indices[0], " indices but ", values[0],
                           " values");
  }
  if (dense.size() == 0)
    return InvalidArgument("dense_shape must not be empty");
  if (dense.known() && dense[0] < 0)
    return InvalidArgument("dense_shape has ", dense[0], " rows");
  return FillSizes{.entries = std::max(indices[0], values[0]),
                   .rank = std::max(indices[1], dense.size()),
                   .rows = dense.known() ? dense[0] : kUnknownDim};
}

absl::Status FilledShapes(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const FillSizes sizes, PlanFill(Operands(context)));
  context.outputs[0] = {kUnknownDim, sizes.rank};
  context.outputs[1] = {kUnknownDim};
  context.outputs[2] = {sizes.rows};
  context.outputs[3] = {sizes.entries};
  return absl::OkStatus();
}

// Gives each empty row one entry. The result is sorted by row, and within a row
// keeps the given order.
absl::Status SparseFillEmptyRows(KernelContext& context) {
  ASSIGN_OR_RETURN(const FillSizes sizes, PlanFill(Operands(context)));
  const auto [entries, rank, rows] = sizes;
  const auto* indices = context.input(0).data<int64_t>();
  const Tensor& values = context.input(1);

  // First the number of entries in each row, then where its next one goes.
  ASSIGN_OR_RETURN(Tensor cursors,
                   context.AllocateTemporary(DType::kInt64, {rows}));
  const absl::Span<int64_t> next = cursors.mutable_values<int64_t>();
  std::ranges::fill(next, 0);
  for (int64_t entry = 0; entry < entries; ++entry) {
    const int64_t row = indices[entry * rank];
    if (row < 0 || row >= rows) return BadCoordinate(entry, 0, row, rows);
    ++next[row];
  }
  const int64_t total = entries + std::ranges::count(next, 0);

  ASSIGN_OR_RETURN(Tensor * new_indices,
                   context.AllocateOutput(0, DType::kInt64, {total, rank}));
  ASSIGN_OR_RETURN(Tensor * new_values,
                   context.AllocateOutput(1, values.dtype(), {total}));
  ASSIGN_OR_RETURN(Tensor * was_empty,
                   context.AllocateOutput(2, DType::kBool, {rows}));
  ASSIGN_OR_RETURN(Tensor * places,
                   context.AllocateOutput(3, DType::kInt64, {entries}));
  auto* coordinates = new_indices->mutable_data<int64_t>();
  int64_t place = 0;
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t count = std::exchange(next[row], place);
    was_empty->mutable_data<bool>()[row] = count == 0;
    if (count == 0) {
      std::fill_n(coordinates + place * rank, rank, 0);
      coordinates[place * rank] = row;
      CopyRuns(context.input(3), {0}, 1, *new_values, place);
    }
    place += std::max<int64_t>(count, 1);
  }
  for (int64_t entry = 0; entry < entries; ++entry) {
    place = next[indices[entry * rank]]++;
    places->mutable_data<int64_t>()[entry] = place;
    std::copy_n(indices + entry * rank, rank, coordinates + place * rank);
    CopyRuns(values, {entry}, 1, *new_values, place);
  }
  return absl::OkStatus();
}

// The shape of the new indices.
absl::StatusOr<Shape> ReshapedIndices(const Operands& operands) {
  ASSIGN_OR_RETURN(const Shape indices,
                   WithRank(operands.shape(0), 2, "input_indices"));
  RETURN_IF_ERROR(operands.Vector(1, indices[1], "input_shape").status());
  ASSIGN_OR_RETURN(const Integers sizes,
                   operands.Vector(2, kUnknownDim, "new_shape"));
  return Shape{indices[0], sizes.size()};
}

absl::Status ReshapedShapes(const ShapeContext& context) {
  ASSIGN_OR_RETURN(context.outputs[0], ReshapedIndices(Operands(context)));
  context.outputs[1] = {context.outputs[0][1]};
  return absl::OkStatus();
}

// `wanted`, with a size in place of its -1 if it has one.
absl::StatusOr<Shape> ResolveShape(const Shape& wanted, const Shape& from) {
  Shape shape = wanted;
  const auto open = static_cast<int>(
      std::ranges::find(wanted.dims(), kUnknownDim) - wanted.dims().begin());
  const bool has_open = open < wanted.rank();
  if (has_open) shape[open] = 1;
  RETURN_IF_ERROR(WithContext(shape.Validate(), "new_shape"));
  if (has_open) {
    if (shape.num_elements() == 0) {
      return InvalidArgument("the -1 in new_shape ", wanted,
                             " could be any size, as another size is 0");
    }
    shape[open] = from.num_elements() / shape.num_elements();
  }
  if (shape.num_elements() != from.num_elements()) {
    return InvalidArgument("a sparse tensor of the shape ", from,
                           " cannot take the shape ", wanted);
  }
  return shape;
}

absl::Status SparseReshape(KernelContext& context) {
  const Operands operands(context);
  const Tensor& indices = context.input(0);
  ASSIGN_OR_RETURN(const Shape indices_shape, ReshapedIndices(operands));
  ASSIGN_OR_RETURN(const Integers old_sizes, operands.Elements(1));
  ASSIGN_OR_RETURN(const Integers new_sizes, operands.Elements(2));
  ASSIGN_OR_RETURN(const Shape from, DenseShape(old_sizes));
  ASSIGN_OR_RETURN(const Shape wanted, GivenShape(new_sizes));
  ASSIGN_OR_RETURN(const Shape to, ResolveShape(wanted, from));
  ASSIGN_OR_RETURN(Tensor * sizes,
                   context.AllocateOutput(1, DType::kInt64, {to.rank()}));
  std::ranges::copy(to.dims(), sizes->mutable_data<int64_t>());
  if (to == from) {
    context.SetOutput(0, indices);
    return absl::OkStatus();
  }
  if (indices.dim(0) > 0 && from.num_elements() == 0) {
    return InvalidArgument("a sparse tensor of the shape ", from,
                           " cannot have entries");
  }
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(0, DType::kInt64, indices_shape));
  if (output->num_elements() == 0) return absl::OkStatus();

  // As in TensorFlow, the coordinates are not checked: nothing is read at them.
  const Dims old_strides = RowMajorStrides(from);
  const Dims new_strides = RowMajorStrides(to);
  context.pool().ParallelFor(
      indices.dim(0), kCyclesPerCoordinate * to.rank(),
      [&](int64_t begin, int64_t end) {
        const int64_t* x = indices.data<int64_t>() + begin * from.rank();
        int64_t* y = output->mutable_data<int64_t>() + begin * to.rank();
        for (int64_t entry = begin; entry < end; ++entry) {
          int64_t offset = 0;
          for (const int64_t stride : old_strides)
            offset = Plus(offset, Times(*x++, stride));
          for (const int64_t stride : new_strides) {
            *y++ = offset / stride;
            offset %= stride;
          }
        }
      });
  return absl::OkStatus();
}

class SparseToDenseKernel final : public Kernel {
 public:
  explicit SparseToDenseKernel(const KernelSpec& spec)
      : must_be_sorted_(spec.attrs.Bool("validate_indices")) {}

  static absl::StatusOr<Shape> OutputShape(const Operands& operands) {
    const Shape& values = operands.shape(2);
    ASSIGN_OR_RETURN(const Shape indices, AsMatrix(operands.shape(0)));
    ASSIGN_OR_RETURN(const Integers sizes,
                     operands.Vector(1, indices[1], "output_shape"));
    if (values.rank() > 1 ||
        (values.rank() == 1 && !DimsAgree(values[0], indices[0]))) {
      return InvalidArgument(
          "sparse_values must be a scalar or have the shape ",
          Shape{indices[0]}, ", not ", values);
    }
    RETURN_IF_ERROR(operands.CheckScalar(3, "default_value"));
    return DenseShape(sizes);
  }

  absl::Status Run(KernelContext& context) const override {
    const Operands operands(context);
    const Tensor& values = context.input(2);
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(operands));
    ASSIGN_OR_RETURN(const Shape matrix, AsMatrix(operands.shape(0)));
    ASSIGN_OR_RETURN(const Integers indices, operands.Elements(0));
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, values.dtype(), shape));
    FillRegion(&context.input(3), *output, Region::Whole(shape),
               context.resources());
    // With rank 0 the indices take no memory, so there may be any number of
    // entries. They all land on one element, so only the last two matter.
    const int64_t entries = matrix[0];
    const int64_t first =
        shape.rank() == 0 ? std::max<int64_t>(entries - 2, 0) : 0;
    int64_t previous = -1;
    for (int64_t entry = first; entry < entries; ++entry) {
      int64_t offset = 0;
      for (int axis = 0; axis < shape.rank(); ++axis) {
        const int64_t coordinate = indices[entry * shape.rank() + axis];
        if (coordinate < 0 || coordinate >= shape[axis])
          return BadCoordinate(entry, axis, coordinate, shape[axis]);
        offset = offset * shape[axis] + coordinate;
      }
      if (must_be_sorted_ && offset <= previous) {
        return InvalidArgument(
            "entry ", entry,
            offset == previous ? " is repeated" : " is out of order",
            "; reorder the sparse tensor, or turn validate_indices off");
      }
      previous = offset;
      CopyRuns(values, {values.rank() == 0 ? 0 : entry}, 1, *output, offset);
    }
    return absl::OkStatus();
  }

 private:
  // A scalar or a vector holds positions in a vector.
  static absl::StatusOr<Shape> AsMatrix(Shape indices) {
    while (indices.has_rank() && indices.rank() < 2) indices.Append(1);
    return WithRank(indices, 2, "sparse_indices");
  }

  const bool must_be_sorted_;
};

const OpRegistration kOps = {
    {.name = "SparseFillEmptyRows",
     .signature =
         "(indices: int64, values: T, dense_shape: int64, default_value: T) -> "
         "(output_indices: int64, output_values: T, empty_row_indicator: bool, "
         "reverse_index_map: int64)",
     .attrs = "T: type",
     .shape = FilledShapes,
     .cost = FlopsPerOutput<0>,
     .cpu = FromFunction<SparseFillEmptyRows>},
    {.name = "SparseReshape",
     .signature =
         "(input_indices: int64, input_shape: int64, new_shape: int64) -> "
         "(output_indices: int64, output_shape: int64)",
     .shape = ReshapedShapes,
     .cost = FlopsPerOutput<2>,
     .cpu = FromFunction<SparseReshape>},
    {.name = "SparseToDense",
     .signature = "(sparse_indices: Tindices, output_shape: Tindices, "
                  "sparse_values: T, default_value: T) -> (dense: T)",
     .attrs = "validate_indices: bool = true; T: type; Tindices: type",
     .shape = ShapeFrom<SparseToDenseKernel::OutputShape>,
     .cost = FlopsPerOutput<0>,
     .cpu = Construct<SparseToDenseKernel>},
};

}  // namespace
}  // namespace stepscope
