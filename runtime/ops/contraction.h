// The one description of a contraction: a convolution or a matmul, in which
// each output element is a sum of products. Passes, cost functions and the
// kernels of both devices all read a node through this descriptor.
//
// passes/fuse/fuse_contractions.h turns an op NAME into _NAMEWithEpilogue,
// which has the channels on its last axis and computes
//
//   activation(steps(contraction(input, weights)) + addend)

#ifndef STEPSCOPE_RUNTIME_OPS_CONTRACTION_H_
#define STEPSCOPE_RUNTIME_OPS_CONTRACTION_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/ops/compute_type.h"
#include "runtime/ops/contraction_method.h"
#include "runtime/ops/op.h"
#include "runtime/ops/scalar_expression.h"
#include "runtime/ops/shared_weights.h"

namespace stepscope {

inline constexpr std::string_view kEpilogueSignature =
    "(input: T, weights: T, operands: Tsum, addend: num_addends * T) -> "
    "(output: Tout)";

// Tout is an attribute of its own so that the epilogue still rounds to 16 bits
// when a GPU's library refuses T, and the node runs with T set to float32.
#define STEPSCOPE_EPILOGUE_ATTRS                         \
  "Tsum: type; Tout: type = float32; num_addends: int; " \
  "steps: string = '+'; unrounded_steps: int = 0; "      \
  "activation: string = ''; activation_attributes: list(float) = []"

// The work that a fused contraction does on its sums. It stands for nodes of
// the user's graph, and gives their results: no constants are merged, and in a
// 16-bit type each value is rounded wherever one of those nodes ends.
struct Epilogue {
  // The positions of the epilogue's tensors among the node's inputs.
  static constexpr int kOperandsInput = 2;
  static constexpr int kAddendInput = 3;

  static constexpr size_t kMaxSteps = 8;

  bool RoundsAfter(size_t step) const {
    return (unrounded_steps >> step & 1) == 0;
  }

  // Fails unless `operands` has a value for each step and each channel of
  // `sums`, which is the shape of the contraction's own result.
  absl::Status CheckOperands(const Tensor& operands, const Shape& sums) const;

  // An addend that broadcasts is added by an ordinary op, which runs between
  // these two parts of the epilogue.
  Epilogue StepsOnly() const { return {steps, unrounded_steps}; }
  Epilogue ActivationOnly() const { return {.activation = activation}; }

  // Sets the attributes from which ContractionDescriptor::Parse reads the
  // steps and the activation. `activation_op` is the activation's name.
  void WriteTo(Attrs& attrs, std::string_view activation_op) const;

  // One of '+', '*' and '/' for each step. A step applies one constant to each
  // channel: a bias is "+", and a batch norm is "+*+". The operands are one
  // vector of the sum type, with the first step's constants first.
  std::string steps;
  // Bit i is set if step i is not the last of its node, as the first two steps
  // of a batch norm are not. Such a step's result is not rounded.
  uint32_t unrounded_steps = 0;
  bool has_addend = false;
  // Any element-wise op with one input.
  std::optional<BoundExpression> activation;
};

// Whether a matmul transposes each of its operands. A batched matmul also
// conjugates what it transposes. Both are false for a convolution.
struct Transposes {
  static Transposes Of(const Attrs& attrs);

  bool input = false;
  bool weights = false;
};

struct ContractionDescriptor {
  // `attrs` have been checked against the op's schema.
  static absl::StatusOr<ContractionDescriptor> Parse(const Attrs& attrs);

  // Makes the node round its operands to `dtype`, which changes its answers.
  static void SetOperandType(DType dtype, Attrs& attrs);

  // The operands are rounded to this type before they are multiplied.
  DType operand_type = DType::kFloat32;
  // Whether float32 operands may also be rounded to TF32. Only a GPU sets it.
  bool allows_tf32 = false;
  // The products are added up in this type, and the epilogue computes in it.
  DType sum_type = DType::kFloat32;
  DType result_type = DType::kFloat32;
  Transposes transposes;
  // Only a fused node has an epilogue.
  std::optional<Epilogue> epilogue;
  // A GPU has no choice: matmuls run on cuBLASLt, and convolutions on cuDNN.
  ContractionMethod cpu_method = ContractionMethod::kOneDnn;
};

// Sets the output of a shape function. `sums` is the shape of the contraction's
// own result, which an addend may broadcast.
absl::Status SetContractionShape(const ShapeContext& context,
                                 const Shape& sums);

// `sums` is the number of elements in the contraction's own result, and `depth`
// is the number of products in each.
Cost ContractionCost(const CostContext& context, int64_t sums, int64_t depth);

// Where a kernel keeps the weights that it packs: in the session's store, or in
// a new one if the kernel runs outside a session.
std::shared_ptr<SharedWeights> WeightsStoreOf(const KernelSpec& spec);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_CONTRACTION_H_
