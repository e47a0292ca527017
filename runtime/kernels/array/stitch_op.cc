// DynamicStitch: interleaves the rows of several tensors by index.

#include <algorithm>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/row_shape.h"
#include "runtime/kernels/array/strided_copy.h"

namespace stepscope {
namespace {

absl::StatusOr<Shape> StitchedShape(const Operands& operands) {
  const int parts = operands.size() / 2;
  Shape shape = Shape::UnknownRank();
  int64_t rows = 0;
  bool knows_rows = true;
  for (int part = 0; part < parts; ++part) {
    ASSIGN_OR_RETURN(const Integers indices, operands.Elements(part));
    knows_rows &= indices.known();
    for (int64_t i = 0; indices.known() && i < indices.size(); ++i) {
      if (indices[i] < 0) {
        return InvalidArgument("element ", i, " of indices[", part, "] is ",
                               indices[i], ", but must not be negative");
      }
      rows = std::max(rows, indices[i] + 1);
    }
    ASSIGN_OR_RETURN(const Shape row,
                     RowShape(operands.shape(part),
                              operands.shape(parts + part), "the indices"));
    const absl::StatusOr<Shape> merged = MergeShapes(shape, row);
    if (!merged.ok()) {
      return InvalidArgument("the rows of data[", part, "] have the shape ",
                             row, ", but earlier ones ", shape);
    }
    shape = *merged;
  }
  if (shape.has_rank()) shape.Insert(0, knows_rows ? rows : kUnknownDim);
  return shape;
}

// A row that several indices name gets the last value. A row that no index
// names is zero.
absl::Status DynamicStitch(KernelContext& context) {
  const Operands operands(context);
  const int parts = operands.size() / 2;
  ASSIGN_OR_RETURN(const Shape shape, StitchedShape(operands));
  ASSIGN_OR_RETURN(
      Tensor * output,
      context.AllocateOutput(0, context.input(parts).dtype(), shape));
  if (output->num_elements() == 0) return absl::OkStatus();
  FillRegion(nullptr, *output, Region::Whole(shape), context.resources());
  const int64_t run = shape.Product(1, shape.rank());
  for (int part = 0; part < parts; ++part) {
    const Tensor& data = context.input(parts + part);
    int64_t offset = 0;
    for (const int64_t row : context.input(part).values<int32_t>()) {
      CopyRuns(data, {offset}, run, *output, row * run);
      offset += run;
    }
  }
  return absl::OkStatus();
}

constexpr OpDefinition StitchOp(std::string_view name) {
  return {.name = name,
          .signature = "(indices: N * int32, data: N * T) -> (merged: T)",
          .attrs = "N: int >= 1; T: type",
          .shape = ShapeFrom<StitchedShape>,
          .cost = FlopsPerOutput<0>,
          .cpu = FromFunction<DynamicStitch>};
}

const OpRegistration kOps = {StitchOp("DynamicStitch"),
                             StitchOp("ParallelDynamicStitch")};

}  // namespace
}  // namespace stepscope
