#include "runtime/devices/gpu/libraries/convolution_rewrite.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "runtime/devices/gpu/libraries/convolution_tensors.h"
#include "runtime/devices/gpu/libraries/library_group.h"
#include "runtime/devices/gpu/libraries/matmul_operand.h"
#include "runtime/devices/gpu/libraries/split_operand.h"

namespace stepscope {
namespace {

using enum gpu_op::Convolution::Result;

// Whether the value only rounds its operand, and so leaves zeros as they are.
bool OnlyRounds(const GpuValue& value) {
  const auto* map = value.As<gpu_op::Map>();
  return value.Is<gpu_op::Convert>() ||
         (map != nullptr && map->op == ScalarOp::kFlush);
}

// Whether the value is an image with zeros around it on its spatial axes.
bool IsZeroPadded(const GpuProgram& program, const GpuValue& value) {
  const auto* assemble = value.As<gpu_op::Assemble>();
  if (assemble == nullptr || assemble->pieces.size() != 1) return false;
  const auto* fill = program[value.operands[0]].As<gpu_op::Literal>();
  const Shape& inner = program[value.operands[1]].shape;
  return fill != nullptr && *fill == gpu_op::Literal{} &&
         std::ranges::count(assemble->pieces[0].step, 1) == inner.rank() &&
         inner[0] == value.shape[0] && inner.back() == value.shape.back();
}

// One convolution on its way into the new program.
class Draft {
 public:
  Draft(const GpuProgram& program, ValueId id, ProgramBuilder& builder,
        absl::Span<const ValueId> new_ids)
      : builder_(builder),
        op_(*program[id].As<gpu_op::Convolution>()),
        dtype_(program[id].dtype),
        shape_(program[id].shape) {
    const auto [x, w, y] = TensorsOf(program, id);
    x_ = new_ids[x];
    w_ = new_ids[w];
    y_ = new_ids[y];
  }

  void FoldPadding() {
    if (op_.result == kX) return;
    const GpuProgram& program = builder_.program();
    std::vector<ValueId> roundings;
    ValueId padded = x_;
    for (; OnlyRounds(program[padded]); padded = program[padded].operands[0])
      roundings.push_back(padded);
    if (!IsZeroPadded(program, program[padded])) return;
    const Dims start = program[padded].As<gpu_op::Assemble>()->pieces[0].start;
    for (size_t axis = 0; axis < op_.window.size(); ++axis)
      op_.window[axis].pad_before += start[axis + 1];
    x_ = program[padded].operands[1];
    for (const ValueId id : std::views::reverse(roundings))
      x_ = builder_.Add(program[id].operation, {x_}, program[id].dtype,
                        builder_.shape(x_));
  }

  bool IsBetterAsMatMul() const {
    return op_.groups == 1 && (op_.result == kW || !IsConstant(w_)) &&
           std::ranges::all_of(op_.window,
                               [](const gpu_op::WindowAxis& axis) {
                                 return axis.size == 1 && axis.stride == 1 &&
                                        axis.pad_before == 0;
                               }) &&
           Pixels(x_) == Pixels(y_);
  }

  ValueId AddAsMatMul() {
    const auto rows = [&](ValueId id) { return AllRows(builder_, id); };
    const auto columns = [&](ValueId id) {
      return TransposeMatrices(builder_, rows(id));
    };
    const ValueId a = op_.result == kY   ? rows(x_)
                      : op_.result == kX ? rows(y_)
                                         : columns(x_);
    const ValueId b = op_.result == kY   ? rows(w_)
                      : op_.result == kX ? columns(w_)
                                         : rows(y_);
    return builder_.Reshape(AddMatMul(builder_, {op_.allows_tf32}, a, b),
                            shape_);
  }

  ValueId AddForCudnn(const CompileOptions& options) {
    const Shape wanted = shape_;
    const bool splits = ShouldSplit(options);
    if (splits || op_.allows_tf32 || dtype_ != DType::kFloat32) PadChannels();
    if (splits) Split();
    const Dims order = CudnnFilterOrder(rank());
    if (op_.result == kW)
      return builder_.Slice(StoredAs(builder_, Add(), order), rank() - 2, 0,
                            wanted[rank() - 2]);
    w_ = StoredAs(builder_, w_, order);
    return Add();
  }

  ValueId Add() {
    return builder_.Add(
        op_, {op_.result == kX ? w_ : x_, op_.result == kY ? w_ : y_}, dtype_,
        shape_);
  }

 private:
  int rank() const { return shape_.rank(); }
  Shape ShapeOf(ValueId id) const {
    return id == kNoValue ? shape_ : builder_.shape(id);
  }
  int64_t Pixels(ValueId id) const {
    return ShapeOf(id).Product(0, rank() - 1);
  }
  bool IsConstant(ValueId id) const {
    return builder_.program()[id].is_constant;
  }

  bool ShouldSplit(const CompileOptions& options) const {
    if (dtype_ != DType::kFloat32 || op_.allows_tf32) return false;
    int64_t elements = 0;
    for (const ValueId id : {x_, w_, y_}) {
      if (id == kNoValue) continue;
      const int64_t own = ShapeOf(id).num_elements();
      if (own > kLargestDescribedSize / 3) return false;
      if (!IsConstant(id)) elements += own;
    }
    return GainsFromSplit(options,
                          static_cast<double>(Pixels(y_)) *
                              static_cast<double>(ShapeOf(w_).num_elements()),
                          elements);
  }

  // The tensor cores load whole aligned runs of channels. The new ones are zero
  // in the image and the filter alike.
  void PadChannels() {
    const int64_t channels = kOperandAlignment / DTypeSize(dtype_);
    if (op_.result == kX || op_.groups > 1 || ShapeOf(x_).back() >= channels)
      return;
    const auto padded = [&](ValueId id, int axis) {
      Shape shape = builder_.shape(id);
      shape[axis] = channels;
      return builder_.Add(
          gpu_op::Assemble{{{Dims(rank(), 0), Dims(rank(), 1)}}},
          {builder_.Literal(0, dtype_), id}, dtype_, shape);
    };
    x_ = padded(x_, rank() - 1);
    if (op_.result == kY) w_ = padded(w_, rank() - 2);
    if (op_.result == kW) shape_[rank() - 2] = channels;
  }

  // Splits each group of the last axis by itself.
  ValueId SplitInGroups(ValueId id, bool is_second) {
    Shape shape = builder_.shape(id);
    const ValueId groups = builder_.Reshape(
        id, {Pixels(id) * op_.groups, shape.back() / op_.groups});
    shape[rank() - 1] *= 3;
    return builder_.Reshape(SplitOperand(builder_, groups, 1, is_second),
                            shape);
  }

  // The three results sum over the inputs, the outputs and the batch.
  void Split() {
    op_.allows_tf32 = true;
    if (op_.result == kY) {
      x_ = SplitInGroups(x_, /*is_second=*/false);
      w_ = SplitOperand(builder_, w_, rank() - 2, /*is_second=*/true);
    } else if (op_.result == kX) {
      y_ = SplitInGroups(y_, /*is_second=*/false);
      w_ = SplitInGroups(w_, /*is_second=*/true);
    } else {
      x_ = SplitOperand(builder_, x_, 0, /*is_second=*/false);
      y_ = SplitOperand(builder_, y_, 0, /*is_second=*/true);
    }
  }

  ProgramBuilder& builder_;
  gpu_op::Convolution op_;
  const DType dtype_;
  // The result has this shape, and is kNoValue among the three tensors.
  Shape shape_;
  ValueId x_;
  ValueId w_;
  ValueId y_;
};

}  // namespace

GpuProgram RewriteConvolutions(const GpuProgram& program,
                               const CompileOptions& options) {
  return RewriteProgram(program, [&](ProgramBuilder& builder, ValueId id,
                                     absl::Span<const ValueId> new_ids) {
    const GpuValue& value = program[id];
    if (!value.Is<gpu_op::Convolution>() || value.is_constant) return kNoValue;
    Draft draft(program, id, builder, new_ids);
    draft.FoldPadding();
    if (draft.IsBetterAsMatMul()) return draft.AddAsMatMul();
    if (IsDepthwise(program, id) || value.dtype == DType::kFloat64)
      return draft.Add();
    return draft.AddForCudnn(options);
  });
}

}  // namespace stepscope
