#include "runtime/devices/simulated/reference_calls.h"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "absl/log/absl_check.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/simulated/reference_fft.h"
#include "runtime/devices/work/device_array.h"

namespace stepscope {
namespace {

using Position = std::array<int, 3>;

// A Value is double for a float64 call, and float for any other. TF32 keeps 10
// bits of a float's fraction.
template <typename Value>
Value LoadOperand(const DeviceArray& array, int64_t index, bool tf32) {
  const auto x = array.Load<Value>(index);
  if constexpr (std::is_same_v<Value, float>) {
    if (tf32)
      return std::bit_cast<float>(std::bit_cast<uint32_t>(x) &
                                  ~uint32_t{0x1FFF});
  }
  return x;
}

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

// An image in host memory, with its channels adjacent.
template <typename Value = float>
class Image {
 public:
  explicit Image(const ImageDescriptor& layout) : layout_(layout) {
    for (int axis = 2; axis < layout.rank; ++axis)
      size_[axis - 2] = layout.sizes[axis];
    values_.resize(int64_t{layout.sizes[0]} * pixels() * channels());
  }

  Image(const ImageDescriptor& layout, const void* address, bool tf32 = false)
      : Image(layout) {
    const DeviceArray array{address, layout.dtype};
    ForEach([&](Value& value, int64_t place) {
      value = LoadOperand<Value>(array, place, tf32);
    });
  }

  void WriteTo(const void* address) {
    const DeviceArray array{address, layout_.dtype};
    ForEach([&](Value value, int64_t place) { array.Store(place, value); });
  }

  int channels() const { return layout_.sizes[1]; }
  int64_t pixels() const { return int64_t{size_[0]} * size_[1] * size_[2]; }
  // Of all images.
  int64_t places() const { return layout_.sizes[0] * pixels(); }
  Value* At(int64_t place) { return &values_[place * channels()]; }

  // Calls visit(tap, place) for each place of this image that the window of the
  // place `output` of `y` covers.
  template <typename Visit>
  void UnderWindow(const WindowDescriptor& window, const Image& y,
                   int64_t output, const Visit& visit) const {
    const Position corner = Split(output % y.pixels(), y.size_);
    for (int tap = 0; tap < window.size[0] * window.size[1] * window.size[2];
         ++tap) {
      const Position step = Split(tap, window.size);
      int64_t place = output / y.pixels();
      bool is_inside = true;
      for (int axis = 0; axis < 3; ++axis) {
        const int at = corner[axis] * window.stride[axis] -
                       window.padding[axis] +
                       step[axis] * window.dilation[axis];
        is_inside &= at >= 0 && at < size_[axis];
        place = place * size_[axis] + at;
      }
      if (is_inside) visit(tap, place);
    }
  }

 private:
  static Position Split(int64_t index, const Position& size) {
    return {static_cast<int>(index / size[2] / size[1]),
            static_cast<int>(index / size[2] % size[1]),
            static_cast<int>(index % size[2])};
  }

  template <typename Visit>
  void ForEach(const Visit& visit) {
    for (int64_t place = 0; place < places(); ++place) {
      const Position position = Split(place % pixels(), size_);
      int64_t first = place / pixels() * layout_.strides[0];
      for (int axis = 2; axis < layout_.rank; ++axis)
        first += int64_t{position[axis - 2]} * layout_.strides[axis];
      for (int c = 0; c < channels(); ++c)
        visit(At(place)[c], first + int64_t{c} * layout_.strides[1]);
    }
  }

  const ImageDescriptor layout_;
  Position size_ = {1, 1, 1};
  std::vector<Value> values_;
};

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

template <typename Value>
void Convolve(const ConvolutionCall& call, const CallOperands& at) {
  using Image = Image<Value>;
  using Vector = Eigen::Map<Eigen::VectorX<Value>>;
  Image x = call.result == call.kX ? Image(call.x)
                                   : Image(call.x, at[call.kX], call.tf32);
  Image y = call.result == call.kY ? Image(call.y)
                                   : Image(call.y, at[call.kY], call.tf32);
  const int64_t taps =
      call.window.size[0] * call.window.size[1] * call.window.size[2];
  const int64_t depth = x.channels() / call.groups;
  const int64_t per_group = y.channels() / call.groups;
  // [outputs, taps, depth].
  std::vector<Value> w(y.channels() * taps * depth);
  const DeviceArray filter{at[call.kW], call.x.dtype};
  const auto stored_at = [&](int64_t i) {
    return call.channels_last ? i
                              : (i / depth / taps * depth + i % depth) * taps +
                                    i / depth % taps;
  };
  for (int64_t i = 0; call.result != call.kW && i < std::ssize(w); ++i)
    w[i] = LoadOperand<Value>(filter, stored_at(i), call.tf32);

  for (int64_t output = 0; output < y.places(); ++output) {
    x.UnderWindow(call.window, y, output, [&](int tap, int64_t place) {
      for (int64_t k = 0; k < y.channels(); ++k) {
        Vector inputs(x.At(place) + k / per_group * depth, depth);
        Vector weights(&w[(k * taps + tap) * depth], depth);
        Value& sum = y.At(output)[k];
        if (call.result == call.kY) sum += inputs.dot(weights);
        if (call.result == call.kX) inputs += sum * weights;
        if (call.result == call.kW) weights += sum * inputs;
      }
    });
  }
  if (call.result == call.kY) y.WriteTo(at[call.kY]);
  if (call.result == call.kX) x.WriteTo(at[call.kX]);
  for (int64_t i = 0; call.result == call.kW && i < std::ssize(w); ++i)
    filter.Store(stored_at(i), w[i]);
}

void Compute(const ConvolutionCall& call, const CallOperands& at) {
  call.x.dtype == DType::kFloat64 ? Convolve<double>(call, at)
                                  : Convolve<float>(call, at);
}

absl::Status Check(const PoolingCall& call) {
  for (int axis = 0; axis < 3; ++axis) {
    if (call.window.padding[axis] >= call.window.size[axis])
      return absl::InternalError("the padding must be smaller than the window");
  }
  return CheckWindow(call.x, call.y, call.window);
}

void Compute(const PoolingCall& call, const CallOperands& at) {
  Image x(call.x, at[call.kX]);
  Image y = call.is_gradient ? Image(call.y, at[call.kDy]) : Image(call.y);
  Image dx(call.x);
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
  Image x(call.x, at[call.kX]);
  Image y = call.pass == Pass::kGradient ? Image(call.x, at[call.kDy])
                                         : Image(call.x);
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
  return std::make_shared<ReferenceRoutine>(call);
}

void ReferenceRoutine::Run(const CallOperands& operands,
                           const void* workspace) const {
  for (const void* operand : operands)
    ABSL_CHECK_EQ(reinterpret_cast<uintptr_t>(operand) % kOperandAlignment, 0);
  std::memset(Resolve<void>(workspace), 0xFF, workspace_bytes());
  std::visit([&](const auto& own) { Compute(own, operands); }, call_);
}

}  // namespace stepscope
