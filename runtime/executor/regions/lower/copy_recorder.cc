#include "runtime/executor/regions/lower/copy_recorder.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/executor/regions/lower/program_edits.h"

namespace stepscope {
namespace {

struct Box {
  gpu_op::Assemble::Piece piece;
  Shape shape;
};

// Describes a region by the axes of the tensor that it lies in. One axis of the
// region may walk several of those, as the rows of a concatenation do.
std::optional<Box> BoxOf(const Region& region, const Shape& whole) {
  const Dims strides = RowMajorStrides(whole);
  Box box = {{.step = Dims(whole.rank(), 1)}, Shape(Dims(whole.rank(), 1))};
  for (int axis = 0; axis < whole.rank(); ++axis)
    box.piece.start.push_back(region.first / strides[axis] % whole[axis]);
  int axis = whole.rank() - 1;
  for (auto [size, stride] : std::views::reverse(region.axes)) {
    for (; size > 1; --axis) {
      while (axis >= 0 && stride >= strides[axis] * whole[axis]) --axis;
      if (axis < 0 || stride <= 0 || stride % strides[axis] != 0)
        return std::nullopt;
      const int64_t step = stride / strides[axis];
      const int64_t room = (whole[axis] - 1 - box.piece.start[axis]) / step + 1;
      if (size > room && (room * step != whole[axis] || size % room != 0))
        return std::nullopt;
      box.piece.step[axis] = step;
      box.shape[axis] = std::min(size, room);
      stride *= box.shape[axis];
      size /= box.shape[axis];
    }
  }
  return box;
}

}  // namespace

void CopyRecorder::Copy(const Tensor* source, const Region& from,
                        Tensor& target, const Region& to) {
  if (!status_.ok() || std::ranges::count(to.axes, 0, &Region::Axis::size) > 0)
    return;
  Target& entry = targets_[target.bytes()];
  entry.tensor = target;
  status_ = Record(source, from, entry, to);
}

absl::Status CopyRecorder::Finish() {
  RETURN_IF_ERROR(status_);
  for (const auto& [address, target] : targets_)
    tensors_.Define(target.tensor, ValueSoFar(target));
  return absl::OkStatus();
}

absl::Status CopyRecorder::Record(const Tensor* source, const Region& from,
                                  Target& target, const Region& to) {
  ProgramBuilder& builder = tensors_.builder();
  ValueId value = kNoValue;
  if (source == nullptr) {
    value = builder.Literal(0, target.tensor.dtype());
  } else if (source->bytes() == target.tensor.bytes()) {
    value = ValueSoFar(target);
  } else {
    ASSIGN_OR_RETURN(value, tensors_.ValueOf(*source));
  }
  Shape sizes;
  Dims strides;
  for (const auto [size, stride] : from.axes) {
    sizes.Append(size);
    strides.push_back(stride);
  }
  if (std::ranges::count(strides, 0) == std::ssize(strides)) {
    const ValueId scalar = builder.View(value, {}, {}, from.first);
    if (target.background == kNoValue) target.background = scalar;
    if (target.background == scalar) return absl::OkStatus();
  }

  const Shape& whole = target.tensor.shape();
  std::optional<Box> box = BoxOf(
      sizes.num_elements() == whole.num_elements() ? Region::Whole(whole) : to,
      whole);
  if (!box) return Unimplemented("it writes a part that is no box");
  target.pieces.push_back(std::move(box->piece));
  target.values.push_back(builder.Reshape(
      builder.View(value, sizes, strides, from.first), box->shape));
  return absl::OkStatus();
}

ValueId CopyRecorder::ValueSoFar(const Target& target) {
  ProgramBuilder& builder = tensors_.builder();
  const Shape& whole = target.tensor.shape();
  if (target.values.empty()) return builder.Broadcast(target.background, whole);
  if (builder.shape(target.values.back()) == whole) return target.values.back();

  Shape row = whole;
  row[0] = 1;
  bool is_stack = std::ssize(target.values) == whole[0];
  for (int64_t i = 0; is_stack && i < whole[0]; ++i)
    is_stack = target.pieces[i].start[0] == i &&
               builder.shape(target.values[i]) == row;
  if (is_stack) {
    row.Erase(0);
    std::vector<ValueId> rows;
    rows.reserve(target.values.size());
    for (const ValueId value : target.values)
      rows.push_back(builder.Reshape(value, row));
    return StackValues(builder, rows);
  }

  std::vector<ValueId> operands = {
      target.background != kNoValue
          ? target.background
          : builder.Literal(0, target.tensor.dtype())};
  operands.insert(operands.end(), target.values.begin(), target.values.end());
  return builder.Add(gpu_op::Assemble{target.pieces}, operands,
                     target.tensor.dtype(), whole);
}

}  // namespace stepscope
