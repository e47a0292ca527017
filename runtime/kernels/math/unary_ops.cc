// Signs, roots, rounding and classification of one operand, and the gradients
// of the roots.

#include "runtime/kernels/math/expression_op.h"

namespace stepscope {
namespace {

constexpr auto kNeg = [](Number x) { return -x; };
constexpr auto kAbs = [](Number x) { return Abs(x); };
constexpr auto kSign = [](Number x) { return Sign(x); };
constexpr auto kSquare = [](Number x) { return x * x; };
constexpr auto kSqrt = [](Number x) { return Sqrt(x); };
constexpr auto kRsqrt = [](Number x) { return 1 / Sqrt(x); };
constexpr auto kReciprocal = [](Number x) { return 1 / x; };
constexpr auto kFloor = [](Number x) { return Floor(x); };
constexpr auto kCeil = [](Number x) { return Ceil(x); };
constexpr auto kRound = [](Number x) { return Round(x); };

// NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself.
constexpr auto kIsNan = [](Number x) { return x != x; };
constexpr auto kIsInf = [](Number x) { return Abs(x) == kHighest<double>; };
constexpr auto kIsFinite = [](Number x) { return Abs(x) < kHighest<double>; };

// y is the function's output, and g the incoming gradient. Each function has a
// pole, at which a gradient of zero stays zero.
constexpr auto kSqrtGrad = [](Number y, Number g) {
  return Select(g == 0, 0, 0.5 * g / Conjugate(y));
};
constexpr auto kRsqrtGrad = [](Number y, Number g) {
  y = Conjugate(y);
  return Select(g == 0, 0, -0.5 * (g * y) * (y * y));
};
constexpr auto kReciprocalGrad = [](Number y, Number g) {
  return Select(g == 0, 0, -Conjugate(y * y) * g);
};

constexpr std::string_view kPredicate = "(x: T) -> (y: bool)";

const OpRegistration kOps = {
    ExpressionOp<kNeg, kWideFields + kSignedTypes>(
        {.name = "Neg", .traits = op_traits::kSelfInverse}),
    ExpressionOp<kAbs, kWideFloats + kSignedTypes>({.name = "Abs"}),
    ExpressionOp<kSign, kWideFields + kSignedTypes>({.name = "Sign"}),
    ExpressionOp<kSquare, kWideNumbers>({.name = "Square"}),
    ExpressionOp<kSqrt, kWideFields>({.name = "Sqrt"}),
    ExpressionOp<kRsqrt, kWideFields>({.name = "Rsqrt"}),
    ExpressionOp<kReciprocal, kWideFields>({.name = "Reciprocal"}),
    ExpressionOp<kReciprocal, kWideFields>({.name = "Inv"}),
    ExpressionOp<kFloor>({.name = "Floor"}),
    ExpressionOp<kCeil>({.name = "Ceil"}),
    ExpressionOp<kRound, kWideFloats + kIndexTypes>({.name = "Round"}),
    ExpressionOp<kRound, kWideFloats + kIndexTypes>({.name = "Rint"}),
    ExpressionOp<kIsNan>({.name = "IsNan", .signature = kPredicate}),
    ExpressionOp<kIsInf>({.name = "IsInf", .signature = kPredicate}),
    ExpressionOp<kIsFinite>({.name = "IsFinite", .signature = kPredicate}),
    OutputGradientOp<kSqrtGrad>("SqrtGrad"),
    OutputGradientOp<kRsqrtGrad>("RsqrtGrad"),
    OutputGradientOp<kReciprocalGrad>("ReciprocalGrad"),
    OutputGradientOp<kReciprocalGrad>("InvGrad"),
};

}  // namespace
}  // namespace stepscope
