// Exponentials, logarithms, and trigonometric, hyperbolic and error functions.

#include "runtime/kernels/math/expression_op.h"

namespace stepscope {
namespace {

// The formula of an op that is one primitive.
template <ScalarOp kOp>
struct Primitive {
  constexpr Number operator()(Number x) const { return formula::Call(kOp, x); }
};

template <ScalarOp kOp, auto kTypes = kWideFields>
constexpr OpDefinition PrimitiveOp(std::string_view name) {
  return ExpressionOp<Primitive<kOp>{}, kTypes>({.name = name});
}

// y is the function's output, which the graph has conjugated already if it is
// complex. g is the incoming gradient.
constexpr auto kTanhGrad = [](Number y, Number g) { return g * (1 - y * y); };
constexpr auto kSigmoidGrad = [](Number y, Number g) {
  return g * (y * (1 - y));
};

const OpRegistration kOps = {
    PrimitiveOp<ScalarOp::kExp>("Exp"),
    PrimitiveOp<ScalarOp::kExpm1>("Expm1"),
    PrimitiveOp<ScalarOp::kLog>("Log"),
    PrimitiveOp<ScalarOp::kLog1p>("Log1p"),
    PrimitiveOp<ScalarOp::kSin>("Sin"),
    PrimitiveOp<ScalarOp::kCos>("Cos"),
    PrimitiveOp<ScalarOp::kTan>("Tan"),
    PrimitiveOp<ScalarOp::kAsin>("Asin"),
    PrimitiveOp<ScalarOp::kAcos>("Acos"),
    PrimitiveOp<ScalarOp::kAtan>("Atan"),
    PrimitiveOp<ScalarOp::kSinh>("Sinh"),
    PrimitiveOp<ScalarOp::kCosh>("Cosh"),
    PrimitiveOp<ScalarOp::kAsinh>("Asinh"),
    PrimitiveOp<ScalarOp::kAcosh>("Acosh"),
    PrimitiveOp<ScalarOp::kAtanh>("Atanh"),
    PrimitiveOp<ScalarOp::kErf, kWideFloats>("Erf"),
    PrimitiveOp<ScalarOp::kErfc, kWideFloats>("Erfc"),
    PrimitiveOp<ScalarOp::kTanh>("Tanh").With(op_traits::kActivation),
    PrimitiveOp<ScalarOp::kSigmoid>("Sigmoid").With(op_traits::kActivation),
    OutputGradientOp<kTanhGrad>("TanhGrad"),
    OutputGradientOp<kSigmoidGrad>("SigmoidGrad"),
};

}  // namespace
}  // namespace stepscope
