// The operations of a GPU program; see program.h. They are few and have no
// options of TensorFlow's, so that fusion, the code generator and the simple
// kernels each handle a short list.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_OPERATIONS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_OPERATIONS_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "runtime/core/tensor.h"
#include "runtime/ops/portable/scalar_program.h"

namespace stepscope {

class JobLauncher;
struct GpuProgram;

namespace gpu_op {

// ---- Without operands ----

// A buffer that the caller binds: a feed, a variable or a random state.
struct Parameter {
  bool operator==(const Parameter&) const = default;

  int index = 0;
};

// A tensor in main memory, which is copied to the GPU once.
struct Constant {
  bool operator==(const Constant& other) const {
    return value.bytes() == other.value.bytes();
  }

  Tensor value;
};

// Every element is this number. A generated kernel has it in its text.
struct Literal {
  // NaN equals itself here, and -0 differs from 0.
  bool operator==(const Literal& other) const;

  // The first is for a float dtype, and the second for an integer or a bool.
  double real = 0;
  int64_t integer = 0;
};

// Each element is its own row-major position, as an int64.
struct Iota {
  bool operator==(const Iota&) const = default;
};

// ---- Layout ----

// The element at the coordinates (i, j, ...) is the operand's element at the
// row-major position offset + i * strides[0] + j * strides[1] + ... A view is a
// reshape, a transpose, a slice, a broadcast or a reversal.
struct View {
  bool operator==(const View&) const = default;

  int64_t offset = 0;
  Dims strides;
};

// The operand's elements, in a buffer of their own. Views do not merge across a
// Store, so View(Store(View(x))) keeps x in memory in another order of axes.
struct Store {
  bool operator==(const Store&) const = default;
};

// A concatenation or a padding. Operand 0 is a scalar that fills the result,
// and operand i + 1 is then written to piece i, in order. The pieces have the
// result's rank.
struct Assemble {
  // The piece's coordinate c lands on start + c * step, for each axis.
  struct Piece {
    bool operator==(const Piece&) const = default;

    Dims start;
    // Each is at least 1.
    Dims step;
  };

  bool operator==(const Assemble&) const = default;

  std::vector<Piece> pieces;
};

// The operands are a source [batch, outer, rows, width] and int32 or int64
// indices [batch, tuples, depth]. The result is [batch, outer, tuples, width].
// A tuple with an index out of range gives zeros.
struct Gather {
  bool operator==(const Gather&) const = default;

  // One size for each index of a tuple. Their product is `rows`.
  Dims sizes;
};

// ---- Arithmetic ----

// Applies one primitive to each element, as ApplyInJob in work/scalar_ops.h
// does. The operands have the result's shape and dtype, which is float32,
// float64 or int64. Other dtypes are converted before and after.
struct Map {
  bool operator==(const Map&) const = default;

  ScalarOp op = ScalarOp::kIdentity;
};

// Changes the dtype, as DeviceArray's Load and Store do.
struct Convert {
  bool operator==(const Convert&) const = default;
};

// The high part of a float32: the nearest TF32 number, which has 10 bits after
// the point. It rounds towards zero where rounding up would give infinity, and
// NaN and the infinities stay as they are.
struct RoundToTf32 {
  bool operator==(const RoundToTf32&) const = default;
};

// Takes the operand's elements as [outer, length, inner], and joins them along
// the middle axis. The result has outer * inner elements, in any shape. The
// dtype is float32, float64 or int64.
struct Reduce {
  bool operator==(const Reduce&) const = default;

  // One of kAdd, kMul, kMaximum and kMinimum.
  ScalarOp join = ScalarOp::kAdd;
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
};

// float32 samples, the same as RandomJob's. The operand is int64[3]: the key
// and the counter's low and high halves, as a Philox holds them.
struct Random {
  enum class Distribution { kUniform, kNormal, kTruncatedNormal };

  bool operator==(const Random&) const = default;

  Distribution distribution = Distribution::kUniform;
};

// ---- Contractions and windows ----

// [batch..., M, K] times [batch..., K, N] gives [batch..., M, N]. Views do the
// transposing and broadcasting, so the batch axes are equal. All three have the
// same float dtype, and 16-bit products are summed in float32.
struct MatMul {
  bool operator==(const MatMul&) const = default;

  bool allows_tf32 = false;
};

// How a window slides along one spatial axis. The sizes of the two images imply
// the padding at the axis's end.
struct WindowAxis {
  bool operator==(const WindowAxis&) const = default;

  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
};

// The images x and y are [batch, spatial..., channels], with two or three
// spatial axes, and the filter w is [window..., channels of a group, outputs].
// A depthwise convolution has one channel in each group. The dtypes are as for
// MatMul.
struct Convolution {
  // The operands are (x, w) for kY, (w, dy) for kX and (x, dy) for kW.
  enum class Result { kY, kX, kW };

  bool operator==(const Convolution&) const = default;

  Result result = Result::kY;
  std::vector<WindowAxis> window;
  int64_t groups = 1;
  bool allows_tf32 = false;
};

// Pools float32 images [batch, spatial..., channels]. An average leaves the
// padding out, and a maximum treats NaN and ties as WindowMaxJob does.
struct Pool {
  // The operands are (x), or (x, dy) for kMaxGradient and (dy) for
  // kAverageGradient.
  enum class Kind { kMax, kAverage, kMaxGradient, kAverageGradient };

  bool operator==(const Pool&) const = default;

  Kind kind = Kind::kMax;
  std::vector<WindowAxis> window;
};

// ---- Work that is never fused ----

// Runs simple jobs or library calls on stored operands, for an op such as TopK
// or a scatter that the operations above cannot express.
struct Jobs {
  bool operator==(const Jobs& other) const { return launch == other.launch; }

  // It gets the addresses of the operands and then of the results, and may be
  // called again for other addresses. See job_launcher.h.
  using Launch =
      std::function<absl::Status(JobLauncher&, absl::Span<const void* const>)>;
  std::shared_ptr<const Launch> launch;
  // Whether the result starts as operand 0, which the jobs then change.
  bool updates_operand = false;
};

// Operand 0 is a scalar int32 that chooses a branch, the last if it is out of
// range. The other operands are the branch's parameters.
struct If {
  bool operator==(const If&) const = default;

  std::vector<std::shared_ptr<const GpuProgram>> branches;
};

// Operand 0 is a scalar bool, and the other operands are the body's parameters.
// The body runs while the bool is true. Its outputs are the next bool and the
// next values of its first parameters, whose last values are the results.
struct While {
  bool operator==(const While&) const = default;

  std::shared_ptr<const GpuProgram> body;
};

// A loop of a fixed count, such as a recurrent layer. The operands are the
// body's parameters in three runs: carried values, sequences, and values that
// never change. A sequence has an extra first axis of size `steps`, of which
// each iteration sees one slice. The body's outputs are the next carried values
// and then slices of sequences. The results are the last carried values and
// those sequences.
struct Scan {
  bool operator==(const Scan&) const = default;

  std::shared_ptr<const GpuProgram> body;
  int64_t steps = 0;
  int num_carried = 0;
  int num_sequences = 0;
};

// One result of an operation that has several: If, While, Scan, or Jobs. Such
// an operation's own value has the dtype kInvalid, and its Results follow it
// directly, in order, whether or not they are used.
struct Result {
  bool operator==(const Result&) const = default;

  int index = 0;
};

}  // namespace gpu_op

using GpuOperation = std::variant<
    gpu_op::Parameter, gpu_op::Constant, gpu_op::Literal, gpu_op::Iota,
    gpu_op::View, gpu_op::Store, gpu_op::Assemble, gpu_op::Gather, gpu_op::Map,
    gpu_op::Convert, gpu_op::RoundToTf32, gpu_op::Reduce, gpu_op::Random,
    gpu_op::MatMul, gpu_op::Convolution, gpu_op::Pool, gpu_op::Jobs, gpu_op::If,
    gpu_op::While, gpu_op::Scan, gpu_op::Result>;

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_OPERATIONS_H_
