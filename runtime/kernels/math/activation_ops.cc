// The activation functions of neural networks, and their gradients. Each
// activation passes NaN on.

#include "runtime/kernels/math/expression_op.h"

namespace stepscope {
namespace {

// The constants that make SELU self-normalising (Klambauer et al., 2017).
constexpr double kSeluScale = 1.0507009873554805;
constexpr double kSeluFloor = kSeluScale * 1.6732632423543772;

constexpr std::string_view kSlope = "alpha: float = 0.2; T: type = float32";

constexpr auto kRelu = [](Number x) { return Maximum(x, 0); };
constexpr auto kRelu6 = [](Number x) { return Minimum(kRelu(x), 6); };
constexpr auto kLeakyRelu = [](Number x, Attribute<"alpha"> alpha) {
  return Select(x > 0, x, x * alpha);
};
constexpr auto kElu = [](Number x) { return Select(x < 0, Expm1(x), x); };
constexpr auto kSelu = [](Number x) {
  return Select(x < 0, kSeluFloor * Expm1(x), kSeluScale * x);
};
constexpr auto kSoftplus = [](Number x) {
  return kRelu(x) + Log1p(Exp(-Abs(x)));
};

// In the gradients, g is the incoming gradient, x the activation's input and y
// its output.

// These two multiply and do not select, so that a gradient of NaN is never
// hidden.
constexpr auto kReluGrad = [](Number g, Number x) {
  return g * AsNumber(x > 0);
};
constexpr auto kRelu6Grad = [](Number g, Number x) {
  return g * AsNumber(x > 0 && x < 6);
};
constexpr auto kLeakyReluGrad = [](Number g, Number x,
                                   Attribute<"alpha"> alpha) {
  return Select(x > 0, g, g * alpha);
};
constexpr auto kEluGrad = [](Number g, Number y) {
  return Select(y < 0, g * (y + 1), g);
};
constexpr auto kSeluGrad = [](Number g, Number y) {
  return g * Select(y < 0, y + kSeluFloor, kSeluScale);
};
constexpr auto kSoftplusGrad = [](Number g, Number x) {
  return g / (Exp(-x) + 1);
};
constexpr auto kSoftsignGrad = [](Number g, Number x) {
  const Number root = Abs(x) + 1;
  return g / (root * root);
};

constexpr std::string_view kFromFeatures =
    "(gradients: T, features: T) -> (backprops: T)";
constexpr std::string_view kFromOutputs =
    "(gradients: T, outputs: T) -> (backprops: T)";

template <auto kFormula, auto kTypes = kWideFloats>
constexpr OpDefinition GradientOp(std::string_view name,
                                  std::string_view signature,
                                  std::string_view attrs = "T: type") {
  return ExpressionOp<kFormula, kTypes, OperandShapes::kEqual>(
      {.name = name, .signature = signature, .attrs = attrs});
}

const OpRegistration kOps = {
    ActivationOp<kRelu, kWideReals>("Relu"),
    ActivationOp<kRelu6, kWideReals>("Relu6"),
    ActivationOp<kLeakyRelu>("LeakyRelu", kSlope),
    ActivationOp<kElu>("Elu"),
    ActivationOp<kSelu>("Selu"),
    ActivationOp<kSoftplus>("Softplus"),
    ActivationOp<[](Number x) { return x / (Abs(x) + 1); }>("Softsign"),
    GradientOp<kReluGrad, kWideReals>("ReluGrad", kFromFeatures),
    GradientOp<kRelu6Grad, kWideReals>("Relu6Grad", kFromFeatures),
    GradientOp<kLeakyReluGrad>("LeakyReluGrad", kFromFeatures, kSlope),
    GradientOp<kEluGrad>("EluGrad", kFromOutputs),
    GradientOp<kSeluGrad>("SeluGrad", kFromOutputs),
    GradientOp<kSoftplusGrad>("SoftplusGrad", kFromFeatures),
    GradientOp<kSoftsignGrad>("SoftsignGrad", kFromFeatures),
};

}  // namespace
}  // namespace stepscope
