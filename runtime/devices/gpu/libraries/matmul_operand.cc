#include "runtime/devices/gpu/libraries/matmul_operand.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "runtime/devices/gpu/program/merge_views.h"

namespace stepscope {
namespace {

// Returns the strides at which `view` lays out the axes of `shape`, if the view
// only permutes those axes.
std::optional<Dims> PermutedStrides(const Shape& shape,
                                    const StridedValue& view) {
  if (view.shape.num_elements() != shape.num_elements()) return std::nullopt;
  const Dims from = RowMajorStrides(shape);
  const Dims to = RowMajorStrides(view.shape);
  Dims strides(shape.rank(), 0);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    for (int place = 0; place < view.shape.rank(); ++place) {
      if (view.shape[place] == shape[axis] && view.strides[place] == from[axis])
        strides[axis] = to[place];
    }
    if (shape[axis] > 1 && strides[axis] == 0) return std::nullopt;
  }
  return strides;
}

}  // namespace

std::optional<MatrixLayout> LayoutOf(const StridedValue& matrices,
                                     DType dtype) {
  const auto& [base, offset, shape, strides] = matrices;
  const int row_axis = shape.rank() - 2;
  const int64_t batch = shape.Product(0, row_axis);
  const Shape stack = {batch, shape[row_axis], shape.back()};
  const std::optional<gpu_op::View> flat =
      MergeViews(stack, {0, RowMajorStrides(stack)}, shape, {offset, strides});
  const auto is_aligned = [&](int64_t elements) {
    return elements * DTypeSize(dtype) % kOperandAlignment == 0;
  };
  if (!flat || !is_aligned(offset) || flat->strides[0] < 0) return std::nullopt;
  for (const bool is_column_major : {false, true}) {
    const int dense = is_column_major ? 1 : 2;
    const int other = 3 - dense;
    const int64_t leading =
        stack[other] > 1 ? flat->strides[other] : stack[dense];
    const int64_t batch_stride = flat->strides[0];
    // The library judges the alignment of a batch by the leading dimension.
    const bool is_batch_aligned =
        is_aligned(batch_stride) ||
        batch_stride % std::max<int64_t>(leading, 1) == 0;
    if ((stack[dense] == 1 || flat->strides[dense] == 1) &&
        leading >= stack[dense] && is_batch_aligned &&
        std::max({batch, leading, stack[other]}) <=
            std::numeric_limits<int>::max())
      return MatrixLayout{
          {stack[dense], stack[other], batch_stride, leading - stack[dense]},
          is_column_major};
  }
  return std::nullopt;
}

ValueId WithoutRepeats(ProgramBuilder& builder, ValueId matrices) {
  const StridedValue strided = StridesOf(builder.program(), matrices);
  Shape shape = strided.shape;
  for (int axis = 0; axis < shape.rank() - 2; ++axis) {
    if (strided.strides[axis] == 0) shape[axis] = 1;
  }
  return builder.View(matrices, shape, RowMajorStrides(strided.shape));
}

ValueId AllRows(ProgramBuilder& builder, ValueId x) {
  const Shape shape = builder.shape(x);
  return builder.Reshape(x,
                         {shape.num_elements() / shape.back(), shape.back()});
}

ValueId StoredAs(ProgramBuilder& builder, ValueId x, const Dims& order) {
  Dims inverse(order.size());
  for (size_t i = 0; i < order.size(); ++i)
    inverse[order[i]] = static_cast<int64_t>(i);
  return builder.Transpose(builder.Store(builder.Transpose(x, order)), inverse);
}

ValueId TransposeMatrices(ProgramBuilder& builder, ValueId matrices) {
  Dims order(builder.shape(matrices).rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[order.size() - 2], order.back());
  return builder.Transpose(matrices, order);
}

ValueId AddMatMul(ProgramBuilder& builder, const gpu_op::MatMul& matmul,
                  ValueId a, ValueId b) {
  Shape result = builder.shape(a);
  const int last = result.rank() - 1;
  Shape weights = result;
  weights[last - 1] = result[last];
  weights[last] = result[last] = builder.shape(b).back();
  return builder.Add(matmul, {a, builder.Broadcast(b, weights)},
                     builder.dtype(a), result);
}

std::optional<Reordering> FindReordering(
    const GpuProgram& program, absl::Span<const std::vector<ValueId>> readers,
    ValueId id, const Shape& shape) {
  const ValueId view = SoleReader(readers, id);
  if (view == kNoValue || !program[view].Is<gpu_op::View>())
    return std::nullopt;
  const ValueId store = SoleReader(readers, view);
  if (store == kNoValue || !program[store].Is<gpu_op::Store>())
    return std::nullopt;
  const std::optional<Dims> strides =
      PermutedStrides(shape, StridesOf(program, view));
  if (!strides) return std::nullopt;
  return Reordering{view, store, *strides};
}

bool RepeatsOneRow(const StridedValue& value, int64_t columns) {
  const Shape matrix = {value.shape.num_elements() / columns, columns};
  const std::optional<gpu_op::View> flat = MergeViews(
      matrix, {0, {columns, 1}}, value.shape, {value.offset, value.strides});
  return flat && flat->strides[0] == 0 &&
         (columns == 1 || flat->strides[1] == 1);
}

std::optional<BiasedMatMul> FindBias(
    const GpuProgram& program, absl::Span<const std::vector<ValueId>> readers,
    ValueId matmul) {
  ValueId product = matmul;
  ValueId sum = SoleReader(readers, product);
  if (sum != kNoValue && IsReshape(program, sum))
    sum = SoleReader(readers, product = sum);
  if (sum == kNoValue || program[sum].dtype != DType::kFloat32 ||
      !program[sum].Is<gpu_op::Map>() ||
      program[sum].As<gpu_op::Map>()->op != ScalarOp::kAdd)
    return std::nullopt;
  const auto& operands = program[sum].operands;
  const ValueId broadcast = operands[operands[0] == product ? 1 : 0];
  const StridedValue bias = StridesOf(program, broadcast);
  if (broadcast == product ||
      !RepeatsOneRow(bias, program[matmul].shape.back()))
    return std::nullopt;
  return BiasedMatMul{sum, broadcast, bias.base, bias.offset};
}

std::vector<std::vector<ValueId>> ReadersAndOutputs(const GpuProgram& program) {
  std::vector<std::vector<ValueId>> readers = program.Readers();
  for (const ProgramOutput& output : program.outputs)
    readers[output.value].push_back(kNoValue);
  return readers;
}

}  // namespace stepscope
