// Calls of cuBLASLt, cuDNN, cuFFT and CUB, with their arguments just as the
// libraries take them. The plug-in only passes these on, so the way from an op
// to them can be tested without a GPU.

#ifndef STEPSCOPE_RUNTIME_DEVICES_WORK_LIBRARY_CALLS_H_
#define STEPSCOPE_RUNTIME_DEVICES_WORK_LIBRARY_CALLS_H_

#include <array>
#include <compare>
#include <cstdint>
#include <variant>

#include "runtime/core/dtype.h"

namespace stepscope {

// A column-major matrix.
struct StoredMatrix {
  auto operator<=>(const StoredMatrix&) const = default;

  int64_t leading_dimension() const { return rows + gap; }

  int64_t rows = 0;
  int64_t columns = 0;
  // In elements; 0 uses one matrix for the whole batch.
  int64_t batch_stride = 0;
  // The elements between the end of a column and the start of the next.
  int64_t gap = 0;
};

// cublasLtMatmul: D = op(A) op(B) + bias, summed in float32. The bias has an
// element for each of D's rows.
struct MatMulCall {
  enum Operand { kA, kB, kD, kBias };

  auto operator<=>(const MatMulCall&) const = default;

  StoredMatrix a;
  StoredMatrix b;
  StoredMatrix d;
  bool transpose_a = false;
  bool transpose_b = false;
  int batch = 1;
  // Of A and B, and of the rest.
  DType operand_type = DType::kFloat32;
  DType result_type = DType::kFloat32;
  bool tf32 = false;
  bool has_bias = false;
};

// cudnnSetTensorNdDescriptor. The axes are the batch, the channels and two or
// three spatial ones; the strides alone give the layout.
struct ImageDescriptor {
  auto operator<=>(const ImageDescriptor&) const = default;

  DType dtype = DType::kFloat32;
  int rank = 4;
  std::array<int, 5> sizes = {};
  std::array<int, 5> strides = {};
};

// For each spatial axis. The padding is the same on both sides.
struct WindowDescriptor {
  auto operator<=>(const WindowDescriptor&) const = default;

  std::array<int, 3> size = {1, 1, 1};
  std::array<int, 3> padding = {};
  std::array<int, 3> stride = {1, 1, 1};
  std::array<int, 3> dilation = {1, 1, 1};
};

// A cross-correlation y = x * w, or the gradient of x or of w from that of y.
// The filter is [outputs, channels of a group, window...], or with
// `channels_last` [outputs, window..., channels of a group].
struct ConvolutionCall {
  enum Operand { kX, kW, kY };

  auto operator<=>(const ConvolutionCall&) const = default;

  // The one that is written.
  Operand result = kY;
  ImageDescriptor x;
  ImageDescriptor y;
  WindowDescriptor window;
  int groups = 1;
  bool channels_last = true;
  bool tf32 = false;
};

// An average, which leaves the padding out. A gradient reads kX, kY and kDy.
struct PoolingCall {
  enum Operand { kX, kY, kDx, kDy };

  auto operator<=>(const PoolingCall&) const = default;

  bool is_gradient = false;
  ImageDescriptor x;
  ImageDescriptor y;
  WindowDescriptor window;
};

// Spatial batch normalisation; its vectors are float32.
struct BatchNormCall {
  // kSpread is the variance for inference, and otherwise 1 / sqrt(variance +
  // epsilon). Training writes it and kMean. The gradient writes kY and kOffset
  // as those of x and of the offset, and kDScale.
  enum Operand { kX, kY, kScale, kOffset, kMean, kSpread, kDy, kDScale };
  enum class Pass { kInference, kTraining, kGradient };

  auto operator<=>(const BatchNormCall&) const = default;

  Pass pass = Pass::kInference;
  ImageDescriptor x;
  float epsilon = 0;
};

// Sorts each row of uint64 keys, lowest first. `kOffsets` has rows + 1 int32
// elements: where each row begins, and the end.
struct SortCall {
  enum Operand { kKeys, kSorted, kOffsets };

  auto operator<=>(const SortCall&) const = default;

  int rows = 0;
  int length = 0;
};

// cufftMakePlanMany64: a batch of dense transforms of float32 or complex64
// signals, none of which is scaled. The spectrum of a real signal has only
// size / 2 + 1 bins on its last axis. The call may overwrite its input.
struct FftCall {
  enum Operand { kInput, kOutput };
  enum class Kind { kForward, kInverse, kFromReal, kToReal };

  auto operator<=>(const FftCall&) const = default;

  Kind kind = Kind::kForward;
  int64_t batch = 1;
  // The signal's axes are the last `rank` of these sizes. The others are 1.
  int rank = 1;
  std::array<int64_t, 3> sizes = {1, 1, 1};
};

using LibraryCall = std::variant<MatMulCall, ConvolutionCall, PoolingCall,
                                 BatchNormCall, SortCall, FftCall>;

// By the call's Operand. Each is aligned to kOperandAlignment.
using CallOperands = std::array<const void*, 12>;
inline constexpr int kOperandAlignment = 16;

// A call whose algorithm has been chosen, for one stream. Thread-safe.
class Routine {
 public:
  virtual ~Routine() = default;

  virtual const char* name() const = 0;
  virtual int64_t workspace_bytes() const = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_WORK_LIBRARY_CALLS_H_
