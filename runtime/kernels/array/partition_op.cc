// DynamicPartition: deals the rows of a tensor out to several outputs.

#include <algorithm>
#include <numeric>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/row_shape.h"
#include "runtime/kernels/array/strided_copy.h"

namespace stepscope {
namespace {

absl::StatusOr<Shape> PartShape(const Operands& operands) {
  ASSIGN_OR_RETURN(Shape shape, RowShape(operands.shape(1), operands.shape(0),
                                         "the partitions"));
  if (shape.has_rank()) shape.Insert(0, kUnknownDim);
  return shape;
}

absl::Status PartShapes(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Shape shape, PartShape(Operands(context)));
  std::ranges::fill(context.outputs, shape);
  return absl::OkStatus();
}

absl::Status DynamicPartition(KernelContext& context) {
  const Tensor& data = context.input(0);
  const absl::Span<const int32_t> parts = context.input(1).values<int32_t>();
  const int num_parts = context.num_outputs();
  ASSIGN_OR_RETURN(Shape shape, PartShape(Operands(context)));
  const int64_t run = shape.Product(1, shape.rank());

  // A counting sort of the rows. A part's cursor moves from its start to its
  // end.
  Dims cursors(num_parts + 1, 0);
  for (size_t row = 0; row < parts.size(); ++row) {
    if (parts[row] < 0 || parts[row] >= num_parts) {
      return InvalidArgument("element ", row, " of the partitions is ",
                             parts[row], ", but num_partitions is ", num_parts);
    }
    ++cursors[parts[row] + 1];
  }
  std::partial_sum(cursors.begin(), cursors.end(), cursors.begin());
  ASSIGN_OR_RETURN(Tensor sorted, context.AllocateTemporary(
                                      DType::kInt64, {std::ssize(parts)}));
  const absl::Span<int64_t> offsets = sorted.mutable_values<int64_t>();
  for (int64_t row = 0; row < std::ssize(parts); ++row)
    offsets[cursors[parts[row]]++] = row * run;

  for (int part = 0; part < num_parts; ++part) {
    const int64_t first = part == 0 ? 0 : cursors[part - 1];
    shape[0] = cursors[part] - first;
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(part, data.dtype(), shape));
    if (output->num_elements() == 0) continue;
    context.pool().ParallelFor(
        shape[0],
        kCopyCyclesPerByte * static_cast<double>(run * DTypeSize(data.dtype())),
        [&](int64_t begin, int64_t end) {
          CopyRuns(data, offsets.subspan(first + begin, end - begin), run,
                   *output, begin * run);
        });
  }
  return absl::OkStatus();
}

const OpRegistration kOps = {
    {.name = "DynamicPartition",
     .signature =
         "(data: T, partitions: int32) -> (outputs: num_partitions * T)",
     .attrs = "num_partitions: int >= 1; T: type",
     .shape = PartShapes,
     .cost = FlopsPerInput<0>,
     .cpu = FromFunction<DynamicPartition>},
};

}  // namespace
}  // namespace stepscope
