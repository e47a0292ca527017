// The one statement of what an element-wise op computes. The op's CPU loops,
// its GPU kernel, its cost, and its part in fused kernels and epilogues all
// derive from its expression. kernels/math/expression_op.h declares such ops.

#ifndef STEPSCOPE_RUNTIME_OPS_SCALAR_EXPRESSION_H_
#define STEPSCOPE_RUNTIME_OPS_SCALAR_EXPRESSION_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/graph/attrs.h"
#include "runtime/ops/portable/scalar_program.h"

namespace stepscope {

inline constexpr int kMaxExpressionAttributes = 4;

// Computes `count` elements of `z` on the CPU. A function of one input gets it
// as both `x` and `y`. `z` may be the very memory of an input, but never
// overlaps an input otherwise.
using ElementLoop = void (*)(const void* x, const void* y,
                             const float* attributes, void* z, int64_t count);

// A scalar operand is one element that stands for `count` equal ones.
enum class OperandForm { kVectorVector, kVectorScalar, kScalarVector };

// The loops of one function for one dtype.
struct ElementLoops {
  // Indexed by OperandForm. A function that broadcasts nothing has only the
  // first.
  std::array<ElementLoop, 3> by_form = {};
  double cycles_each = 0;
};

// How the shapes of an op's inputs must relate.
enum class OperandShapes {
  // They broadcast, as in NumPy.
  kBroadcast,
  // They are equal, like those of ReluGrad.
  kEqual,
  // They have the same number of elements, like those of TanhGrad.
  kEqualSizes,
  // The op's shape function has a rule of its own, like that of ClipByValue.
  kOwnRule,
};

struct BoundExpression;

class ScalarExpression {
 public:
  using AttributeNames = std::array<std::string_view, kMaxExpressionAttributes>;
  // Gives no loops for a dtype that the op lacks. 16-bit floats have none:
  // they use the loops of float32.
  using LoopFinder = ElementLoops (*)(DType);

  constexpr ScalarExpression(const ScalarProgram& program,
                             const AttributeNames& attributes, bool gives_truth,
                             OperandShapes shapes, LoopFinder cpu_loops)
      : program_(program),
        attributes_(attributes),
        gives_truth_(gives_truth),
        shapes_(shapes),
        cpu_loops_(cpu_loops) {}

  // The steps that read an attribute lack its value; see Bind.
  constexpr const ScalarProgram& program() const { return program_; }
  int num_inputs() const { return program_.num_inputs; }
  int num_attributes() const;
  // Whether the output is bool, and not of the inputs' dtype.
  bool gives_truth() const { return gives_truth_; }
  OperandShapes shapes() const { return shapes_; }

  // Whether a fused kernel can run the op on tensors of any float type. An op
  // that also has one input can be the activation of an epilogue.
  bool is_fusible() const {
    return shapes_ == OperandShapes::kBroadcast && !gives_truth_ &&
           cpu_loops_ != nullptr;
  }

  ElementLoops CpuLoops(DType dtype) const {
    return cpu_loops_ != nullptr ? cpu_loops_(dtype) : ElementLoops();
  }

  // Checks the rules kEqual and kEqualSizes, and passes every other.
  absl::Status CheckShapes(const Shape& first, const Shape& second) const;

  // `attrs` are those of a node of the op, with the defaults filled in.
  BoundExpression Bind(const Attrs& attrs) const;

 private:
  ScalarProgram program_;
  AttributeNames attributes_;
  bool gives_truth_;
  OperandShapes shapes_;
  // Null for an op with three inputs, whose kernel has loops of its own.
  LoopFinder cpu_loops_;
};

// An op's expression, with the values of one node's attributes.
struct BoundExpression {
  // A pass stores these and the op's name in the attributes of a fused node.
  // The fused kernel hands both to BindExpression.
  absl::Span<const float> attribute_values() const {
    return {attributes.data(),
            static_cast<size_t>(expression->num_attributes())};
  }

  // The program, with the attributes as constants.
  ScalarProgram Program() const;

  const ScalarExpression* expression = nullptr;
  std::array<float, kMaxExpressionAttributes> attributes = {};
};

// Takes as many of the first `values` as the expression has attributes. Fails
// if they are too few, or unless the op's expression is fusible.
absl::StatusOr<BoundExpression> BindExpression(std::string_view op,
                                               absl::Span<const float> values);

// Infinite where there is no bound.
struct ClampBounds {
  double low;
  double high;
};

// The bounds, if the program only keeps its one input between two constants
// and passes NaN on, as Relu and Relu6 do. A program without steps is a clamp.
std::optional<ClampBounds> AsClamp(const ScalarProgram& program);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_SCALAR_EXPRESSION_H_
