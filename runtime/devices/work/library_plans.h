// The library calls of a compiled program. Unlike those of library_calls.h,
// each has several algorithms to choose from, and is checked before it is used.

#ifndef STEPSCOPE_RUNTIME_DEVICES_WORK_LIBRARY_PLANS_H_
#define STEPSCOPE_RUNTIME_DEVICES_WORK_LIBRARY_PLANS_H_

#include <array>
#include <compare>
#include <limits>
#include <variant>
#include <vector>

#include "runtime/devices/work/library_calls.h"

namespace stepscope {

// One pointwise operation that cuDNN applies to a convolution's float32 sums.
struct EpilogueStep {
  enum class Kind {
    // The operand of these three has one element for each channel.
    kAdd,
    kMultiply,
    kDivide,
    // The operand has the layout of y.
    kAddResidual,
    // cuDNN's ReLU, which has no operand.
    kClamp,
  };

  auto operator<=>(const EpilogueStep&) const = default;

  Kind kind = Kind::kAdd;
  // The bounds of a kClamp.
  float lower = 0;
  float upper = std::numeric_limits<float>::infinity();
};

// A cross-correlation y = x * w in cuDNN's graph API, or the gradient of x or
// of w from that of y. It is summed in float32, and never by Winograd's method
// or by FFTs.
struct ConvolutionPlan {
  // The first three operands are those of a ConvolutionCall. Step i of the
  // epilogue reads the operand kFirstStep + i.
  using Operand = ConvolutionCall::Operand;
  static constexpr int kFirstStep = 3;
  static constexpr int kMaxSteps = std::tuple_size_v<CallOperands> - kFirstStep;

  auto operator<=>(const ConvolutionPlan&) const = default;

  int groups() const { return x.sizes[1] / w.sizes[1]; }

  // The one that is written.
  Operand result = Operand::kY;
  // The images have their channels last. The filter's axes are [outputs,
  // channels of a group, window...], and cuDNN likes its channels last too.
  ImageDescriptor x;
  ImageDescriptor w;
  ImageDescriptor y;
  // These have an element for each spatial axis.
  std::array<int, 3> padding_before = {};
  std::array<int, 3> padding_after = {};
  std::array<int, 3> stride = {1, 1, 1};
  std::array<int, 3> dilation = {1, 1, 1};
  // Without this, float32 stays off the tensor cores.
  bool tf32 = false;
  // Only a float32 kY has steps. They run in this order.
  std::vector<EpilogueStep> epilogue;
};

// cuDNN's attention: out = softmax(scale * q k') v, for each batch and head.
// The dtype is float16 or bfloat16, and the scores stay in float32.
struct AttentionPlan {
  enum Operand { kQ, kK, kV, kOut };

  auto operator<=>(const AttentionPlan&) const = default;

  // By Operand. The axes are [batch, head, token, width], and the last has the
  // stride 1.
  std::array<ImageDescriptor, 4> tensors;
  float scale = 1;
};

struct LibraryPlan {
  auto operator<=>(const LibraryPlan&) const = default;

  std::variant<MatMulCall, ConvolutionPlan, AttentionPlan> what;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_WORK_LIBRARY_PLANS_H_
