#include "runtime/devices/simulated/reference_calls.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "absl/log/absl_check.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/simulated/host_convolution.h"
#include "runtime/devices/simulated/host_image.h"
#include "runtime/devices/simulated/reference_fft.h"

namespace stepscope {
namespace {

absl::Status Check(const MatMulCall& call) {
  const auto [m, k] = call.transpose_a ? std::pair(call.a.columns, call.a.rows)
                                       : std::pair(call.a.rows, call.a.columns);
  const auto [depth, n] = call.transpose_b
                              ? std::pair(call.b.columns, call.b.rows)
                              : std::pair(call.b.rows, call.b.columns);
  if (k != depth || m != call.d.rows || n != call.d.columns ||
      std::min({m, n, k, int64_t{call.batch}}) < 1)
    return absl::InternalError("the matrices do not fit together");
  if (call.result_type != call.operand_type &&
      call.result_type != DType::kFloat32)
    return absl::InternalError("there is no matmul of these types");
  return absl::OkStatus();
}

// Where element `i` of one matrix of a batch lies.
int64_t PlaceIn(const StoredMatrix& stored, int64_t matrix, int64_t i) {
  return matrix * stored.batch_stride + i + i / stored.rows * stored.gap;
}

template <typename Value>
void Multiply(const MatMulCall& call, const CallOperands& at) {
  using Matrix = Eigen::MatrixX<Value>;
  const auto read = [&](const void* address, const StoredMatrix& stored,
                        bool transpose, int64_t matrix) {
    const DeviceArray array{address, call.operand_type};
    Matrix values(stored.rows, stored.columns);
    for (int64_t i = 0; i < values.size(); ++i)
      values(i) =
          LoadOperand<Value>(array, PlaceIn(stored, matrix, i), call.tf32);
    if (transpose) values.transposeInPlace();
    return values;
  };
  const auto result = [&](int operand) {
    return DeviceArray{at[operand], call.result_type};
  };
  for (int64_t matrix = 0; matrix < call.batch; ++matrix) {
    const Matrix product = read(at[call.kA], call.a, call.transpose_a, matrix) *
                           read(at[call.kB], call.b, call.transpose_b, matrix);
    for (int64_t i = 0; i < product.size(); ++i) {
      const int64_t place = PlaceIn(call.d, matrix, i);
      Value value = product(i);
      if (call.has_bias)
        value += result(call.kBias).template Load<Value>(i % call.d.rows);
      result(call.kD).Store(place, value);
    }
  }
}

void Compute(const MatMulCall& call, const CallOperands& at) {
  call.result_type == DType::kFloat64 ? Multiply<double>(call, at)
                                      : Multiply<float>(call, at);
}

absl::Status CheckWindow(const ImageDescriptor& x, const ImageDescriptor& y,
                         const WindowDescriptor& window) {
  bool fits =
      x.rank == y.rank && x.dtype == y.dtype && x.sizes[0] == y.sizes[0];
  for (int axis = 0; axis < x.rank; ++axis)
    fits &= x.sizes[axis] > 0 && y.sizes[axis] > 0;
  for (int axis = 0; axis < x.rank - 2; ++axis) {
    const int room = x.sizes[axis + 2] + 2 * window.padding[axis] -
                     ((window.size[axis] - 1) * window.dilation[axis] + 1);
    fits &= room >= 0 && window.padding[axis] >= 0 &&
            y.sizes[axis + 2] == 1 + room / window.stride[axis];
  }
  return fits ? absl::OkStatus()
              : absl::InternalError("the window does not give this output");
}

absl::Status Check(const ConvolutionCall& call) {
  if (call.x.sizes[1] % call.groups != 0 || call.y.sizes[1] % call.groups != 0)
    return absl::InternalError("the groups do not divide the channels");
  if ((call.x.strides[1] != 1 || call.y.strides[1] != 1) && call.channels_last)
    return absl::InternalError("the filter's layout is not that of the images");
  return CheckWindow(call.x, call.y, call.window);
}

void Compute(const ConvolutionCall& call, const CallOperands& at) {
  ImageDescriptor w = {call.x.dtype,
                       call.x.rank,
                       {call.y.sizes[1], call.x.sizes[1] / call.groups}};
  std::ranges::copy(call.window.size, w.sizes.begin() + 2);
  int stride = 1;
  for (const int axis : call.channels_last ? std::array{1, 4, 3, 2, 0}
                                           : std::array{4, 3, 2, 1, 0}) {
    w.strides[axis] = stride;
    stride *= w.sizes[axis];
  }
  ConvolveOnHost({.result = call.result,
                  .x = call.x,
                  .w = w,
                  .y = call.y,
                  .padding_before = call.window.padding,
                  .padding_after = call.window.padding,
                  .stride = call.window.stride,
                  .dilation = call.window.dilation,
                  .tf32 = call.tf32},
                 at);
}

absl::Status Check(const PoolingCall& call) {
  for (int axis = 0; axis < 3; ++axis) {
    if (call.window.padding[axis] >= call.window.size[axis])
      return absl::InternalError("the padding must be smaller than the window");
  }
  return CheckWindow(call.x, call.y, call.window);
}

void Compute(const PoolingCall& call, const CallOperands& at) {
  HostImage x(call.x, at[call.kX]);
  HostImage y =
      call.is_gradient ? HostImage(call.y, at[call.kDy]) : HostImage(call.y);
  HostImage dx(call.x);
  std::vector<int64_t> covered;
  for (int64_t output = 0; output < y.places(); ++output) {
    covered.clear();
    x.UnderWindow(call.window, y, output, [&](int /*tap*/, int64_t place) {
      covered.push_back(place);
    });
    for (int c = 0; c < x.channels(); ++c) {
      float& pooled = y.At(output)[c];
      if (call.is_gradient) {
        for (const int64_t place : covered)
          dx.At(place)[c] += pooled / covered.size();
      } else {
        for (const int64_t place : covered) pooled += x.At(place)[c];
        pooled /= covered.size();
      }
    }
  }
  call.is_gradient ? dx.WriteTo(at[call.kDx]) : y.WriteTo(at[call.kY]);
}

absl::Status Check(const BatchNormCall& call) {
  return call.epsilon >= 0 ? CheckWindow(call.x, call.x, {})
                           : absl::InternalError("epsilon is negative");
}

void Compute(const BatchNormCall& call, const CallOperands& at) {
  using Pass = BatchNormCall::Pass;
  HostImage x(call.x, at[call.kX]);
  HostImage y = call.pass == Pass::kGradient ? HostImage(call.x, at[call.kDy])
                                             : HostImage(call.x);
  for (int c = 0; c < x.channels(); ++c) {
    const auto entry = [&](int operand) -> float& {
      return Resolve<float>(at[operand])[c];
    };
    const auto mean_of = [&](const auto& term) {
      double sum = 0;
      for (int64_t place = 0; place < x.places(); ++place) sum += term(place);
      return sum / x.places();
    };
    const auto centred = [&](int64_t place) -> double {
      return x.At(place)[c] - entry(call.kMean);
    };
    if (call.pass == Pass::kTraining) {
      entry(call.kMean) =
          mean_of([&](int64_t place) { return x.At(place)[c]; });
      entry(call.kSpread) =
          1 / std::sqrt(call.epsilon + mean_of([&](int64_t place) {
                          return centred(place) * centred(place);
                        }));
    }
    const double inverse =
        call.pass == Pass::kInference
            ? 1 / std::sqrt(entry(call.kSpread) + call.epsilon)
            : entry(call.kSpread);
    const double gain = entry(call.kScale) * inverse;
    if (call.pass != Pass::kGradient) {
      for (int64_t place = 0; place < x.places(); ++place)
        y.At(place)[c] = centred(place) * gain + entry(call.kOffset);
      continue;
    }
    const double shift = mean_of([&](int64_t place) { return y.At(place)[c]; });
    const double moment = inverse * mean_of([&](int64_t place) {
                            return y.At(place)[c] * centred(place);
                          });
    entry(call.kOffset) = shift * x.places();
    entry(call.kDScale) = moment * x.places();
    for (int64_t place = 0; place < x.places(); ++place)
      y.At(place)[c] =
          gain * (y.At(place)[c] - shift - centred(place) * inverse * moment);
  }
  y.WriteTo(at[call.kY]);
}

absl::Status Check(const FftCall& call) {
  if (call.rank >= 1 && call.rank <= 3 && call.batch > 0 &&
      std::ranges::min(call.sizes) > 0)
    return absl::OkStatus();
  return absl::InternalError("a transform has one to three axes, none empty");
}

void Compute(const FftCall& call, const CallOperands& at) {
  ComputeFft(call, at);
}

absl::Status Check(const SortCall& /*call*/) { return absl::OkStatus(); }

void Compute(const SortCall& call, const CallOperands& at) {
  auto* sorted = Resolve<uint64_t>(at[call.kSorted]);
  const auto* offsets = Resolve<int32_t>(at[call.kOffsets]);
  std::copy_n(Resolve<uint64_t>(at[call.kKeys]), call.rows * call.length,
              sorted);
  for (int row = 0; row < call.rows; ++row)
    std::sort(sorted + offsets[row], sorted + offsets[row + 1]);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Routine>> ReferenceRoutine::Create(
    const LibraryCall& call) {
  RETURN_IF_ERROR(std::visit([](const auto& own) { return Check(own); }, call));
  return std::make_shared<ReferenceRoutine>([call](const CallOperands& at) {
    std::visit([&](const auto& own) { Compute(own, at); }, call);
  });
}

void ReferenceRoutine::Run(const CallOperands& operands,
                           const void* workspace) const {
  for (const void* operand : operands)
    ABSL_CHECK_EQ(reinterpret_cast<uintptr_t>(operand) % kOperandAlignment, 0);
  std::memset(Resolve<void>(workspace), 0xFF, workspace_bytes());
  compute_(operands);
}

}  // namespace stepscope
