#include "runtime/devices/gpu/jobs/library_forms.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/jobs/library_arguments.h"

namespace stepscope {
namespace {

Dims AxesInOrder(int rank) {
  Dims order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

StridedArray PackedWithShape(JobLauncher& jobs, const StridedArray& array) {
  return StridedArray::Dense(Packed(jobs, array), array.shape);
}

// Makes the call that `call_in` gives for a dtype. The operands are dense, and
// the call writes the operand number `written`.
template <typename CallIn>
absl::Status CallOrWiden(JobLauncher& jobs, const CallIn& call_in,
                         const std::array<StridedArray, 3>& operands,
                         int written) {
  const auto call = [&](const std::array<StridedArray, 3>& arrays) {
    return jobs.Call(call_in(arrays[0].array.dtype),
                     {arrays[0].array.address, arrays[1].array.address,
                      arrays[2].array.address});
  };
  absl::Status status = call(operands);
  if (!absl::IsUnimplemented(status) || DTypeSize(operands[0].array.dtype) != 2)
    return status;
  std::array<StridedArray, 3> wide;
  for (int i = 0; i < 3; ++i) {
    wide[i] = NewScratch(jobs, DType::kFloat32, operands[i].shape);
    if (i != written) LaunchConvert(jobs, operands[i], wide[i].array);
  }
  RETURN_IF_ERROR(call(wide));
  LaunchConvert(jobs, wide[written], operands[written].array);
  return absl::OkStatus();
}

struct Matrices {
  // Dense, with one matrix or with a whole batch.
  StridedArray stored;
  bool is_transposed = false;
};

Matrices MatricesOf(JobLauncher& jobs, StridedArray operand) {
  const int rank = operand.shape.rank();
  bool repeats = true;
  for (int axis = 0; axis < rank - 2; ++axis)
    repeats &= operand.shape[axis] == 1 || operand.strides[axis] == 0;
  if (repeats) operand = operand.Transposed({rank - 2, rank - 1});
  Dims order = AxesInOrder(operand.shape.rank());
  std::swap(order[order.size() - 2], order.back());
  const StridedArray transposed = operand.Transposed(order);
  const bool is_transposed =
      !operand.IsContiguous() && transposed.IsContiguous();
  return {PackedWithShape(jobs, is_transposed ? transposed : operand),
          is_transposed};
}

absl::StatusOr<ImageDescriptor> ImageOf(const Shape& shape, DType dtype) {
  RETURN_IF_ERROR(CheckFitsInt({shape.num_elements()}));
  ImageDescriptor image{.dtype = dtype, .rank = shape.rank()};
  Dims order = AxesInOrder(shape.rank());
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  const StridedArray listed = StridedArray::Dense({}, shape).Transposed(order);
  std::ranges::copy(listed.shape.dims(), image.sizes.begin());
  std::ranges::copy(listed.strides, image.strides.begin());
  return image;
}

// A window as cuDNN takes it, and the border that the image x needs for that.
struct BorderedWindow {
  static absl::StatusOr<BorderedWindow> Of(
      absl::Span<const gpu_op::WindowAxis> axes, const Shape& x, const Shape& y,
      DType dtype) {
    BorderedWindow slid = {.image = x, .bordered = x, .corner = Dims(x.rank())};
    for (int i = 0; i < std::ssize(axes); ++i) {
      const gpu_op::WindowAxis& axis = axes[i];
      const int64_t reach = (y[i + 1] - 1) * axis.stride +
                            (axis.size - 1) * axis.dilation + 1 -
                            axis.pad_before;
      if (x[i + 1] - reach >= axis.stride)
        return Unimplemented("the window stops short of the image's end");
      ASSIGN_OR_RETURN(
          const Border border,
          SetWindowAxis(axis, std::max<int64_t>(reach - x[i + 1], 0), x[i + 1],
                        y[i + 1], i, slid.window));
      slid.corner[i + 1] = border.before;
      slid.bordered[i + 1] += border.before + border.after;
    }
    ASSIGN_OR_RETURN(slid.x, ImageOf(slid.bordered, dtype));
    ASSIGN_OR_RETURN(slid.y, ImageOf(y, dtype));
    return slid;
  }

  bool has_border() const { return bordered != image; }

  StridedArray Interior(StridedArray whole) const {
    whole.shape = image;
    for (int axis = 0; axis < image.rank(); ++axis)
      whole.offset += corner[axis] * whole.strides[axis];
    return whole;
  }

  StridedArray WithBorder(JobLauncher& jobs, const StridedArray& given) const {
    if (!has_border()) return PackedWithShape(jobs, given);
    StridedArray whole = NewScratch(jobs, x.dtype, bordered);
    LaunchZeros(jobs, whole);
    LaunchCopy(jobs, given, Interior(whole));
    return whole;
  }

  // Where a call writes the gradient of x, for TakeBorderOff.
  StridedArray RoomFor(JobLauncher& jobs, const StridedArray& result) const {
    return has_border() ? NewScratch(jobs, x.dtype, bordered) : result;
  }

  void TakeBorderOff(JobLauncher& jobs, const StridedArray& whole,
                     const StridedArray& result) const {
    if (has_border()) LaunchCopy(jobs, Interior(whole), result);
  }

  Shape image;
  Shape bordered;
  Dims corner;
  ImageDescriptor x;
  ImageDescriptor y;
  WindowDescriptor window;
};

// cuDNN counts a border of zeros in an average. Dividing by the average of an
// image of ones takes it out again.
absl::Status DivideByCoverage(JobLauncher& jobs, const gpu_op::Pool& pool,
                              Shape x, const StridedArray& pooled,
                              DeviceArray result) {
  Shape y = pooled.shape;
  x[0] = y[0] = x[x.rank() - 1] = y[y.rank() - 1] = 1;
  ASSIGN_OR_RETURN(const BorderedWindow slid,
                   BorderedWindow::Of(pool.window, x, y, DType::kFloat32));
  const StridedArray ones = NewScratch(jobs, DType::kFloat32, x);
  jobs.Launch(WorkOf(SequenceJob{x.num_elements(), 1, 0, ones.array}));
  StridedArray covered = NewScratch(jobs, DType::kFloat32, y);
  RETURN_IF_ERROR(jobs.Call(
      PoolingCall{/*is_gradient=*/false, slid.x, slid.y, slid.window},
      {slid.WithBorder(jobs, ones).array.address, covered.array.address}));
  covered.shape = pooled.shape;
  covered.strides.front() = covered.strides.back() = 0;
  LaunchMap(jobs, pooled.shape, {{ScalarOp::kDiv}}, {pooled, covered}, result);
  return absl::OkStatus();
}

}  // namespace

absl::Status CallMatMul(JobLauncher& jobs, const gpu_op::MatMul& matmul,
                        const StridedArray& a, const StridedArray& b,
                        const StridedArray& result) {
  const Matrices left = MatricesOf(jobs, a);
  Matrices right = MatricesOf(jobs, b);
  const int64_t batch = result.shape.Product(0, result.shape.rank() - 2);
  // One of the two must have the whole batch.
  if (batch > 1 && left.stored.shape.rank() == 2 &&
      right.stored.shape.rank() == 2)
    right = {PackedWithShape(jobs, b)};
  ASSIGN_OR_RETURN(
      MatMulCall call,
      MatMulCallOf(left.stored.shape, right.stored.shape, left.is_transposed,
                   right.is_transposed, batch, result.array.dtype));
  call.tf32 = matmul.allows_tf32 && result.array.dtype == DType::kFloat32;
  const auto call_in = [&](DType dtype) {
    call.operand_type = call.result_type = dtype;
    return call;
  };
  return CallOrWiden(jobs, call_in, {right.stored, left.stored, result},
                     MatMulCall::kD);
}

absl::Status CallConvolution(JobLauncher& jobs,
                             const gpu_op::Convolution& convolution,
                             const StridedArray& first,
                             const StridedArray& second,
                             const StridedArray& result) {
  using enum ConvolutionCall::Operand;
  using Result = gpu_op::Convolution::Result;
  const ConvolutionCall::Operand written = convolution.result == Result::kY ? kY
                                           : convolution.result == Result::kX
                                               ? kX
                                               : kW;
  const StridedArray& x = written == kX ? result : first;
  const StridedArray& y = written == kY ? result : second;
  const StridedArray& filter = written == kW   ? result
                               : written == kX ? first
                                               : second;
  // cuDNN wants the filter's outputs first.
  Dims order = AxesInOrder(filter.shape.rank());
  std::rotate(order.begin(), order.end() - 1, order.end());
  const StridedArray w = filter.Transposed(order);
  const DType type = result.array.dtype;
  ASSIGN_OR_RETURN(
      const BorderedWindow slid,
      BorderedWindow::Of(convolution.window, x.shape, y.shape, type));
  const std::array<StridedArray, 3> operands = {
      written == kX ? slid.RoomFor(jobs, x) : slid.WithBorder(jobs, x),
      written == kW ? NewScratch(jobs, type, w.shape)
                    : PackedWithShape(jobs, w),
      PackedWithShape(jobs, y)};
  ConvolutionCall call = {
      .result = written,
      .x = slid.x,
      .y = slid.y,
      .window = slid.window,
      .groups = static_cast<int>(convolution.groups),
      .tf32 = convolution.allows_tf32 && type == DType::kFloat32};
  const auto call_in = [&](DType dtype) {
    call.x.dtype = call.y.dtype = dtype;
    return call;
  };
  RETURN_IF_ERROR(CallOrWiden(jobs, call_in, operands, written));
  if (written == kX) slid.TakeBorderOff(jobs, operands[kX], x);
  if (written == kW) LaunchCopy(jobs, operands[kW], w);
  return absl::OkStatus();
}

absl::Status CallAveragePool(JobLauncher& jobs, const gpu_op::Pool& pool,
                             const StridedArray& operand,
                             const StridedArray& result) {
  const bool is_gradient = pool.kind == gpu_op::Pool::Kind::kAverageGradient;
  const Shape& x = (is_gradient ? result : operand).shape;
  const Shape& y = (is_gradient ? operand : result).shape;
  ASSIGN_OR_RETURN(const BorderedWindow slid,
                   BorderedWindow::Of(pool.window, x, y, DType::kFloat32));
  const PoolingCall call = {is_gradient, slid.x, slid.y, slid.window};
  // cuDNN keeps denormals, which a generated kernel and the CPU flush.
  const auto flush = [&] {
    LaunchMap(jobs, result.shape, {{ScalarOp::kFlush}}, {result}, result.array);
    return absl::OkStatus();
  };
  if (!is_gradient) {
    RETURN_IF_ERROR(jobs.Call(
        call,
        {slid.WithBorder(jobs, operand).array.address, result.array.address}));
    return slid.has_border()
               ? DivideByCoverage(jobs, pool, x, result, result.array)
               : flush();
  }
  const DeviceArray dy = slid.has_border()
                             ? NewScratch(jobs, DType::kFloat32, y).array
                             : Packed(jobs, operand);
  if (slid.has_border())
    RETURN_IF_ERROR(DivideByCoverage(jobs, pool, x, operand, dy));
  // The gradient depends on neither image, but cuDNN wants to be given both.
  const StridedArray zeros =
      NewScratch(jobs, DType::kFloat32,
                 {std::max(slid.bordered.num_elements(), y.num_elements())});
  LaunchZeros(jobs, zeros);
  const StridedArray dx = slid.RoomFor(jobs, result);
  RETURN_IF_ERROR(jobs.Call(call, {zeros.array.address, zeros.array.address,
                                   dx.array.address, dy.address}));
  slid.TakeBorderOff(jobs, dx, result);
  return flush();
}

}  // namespace stepscope
