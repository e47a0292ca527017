// Arithmetic on two operands, other than addition.

#include "runtime/kernels/math/expression_op.h"

namespace stepscope {
namespace {

constexpr auto kSub = [](Number x, Number y) { return x - y; };
constexpr auto kMul = [](Number x, Number y) { return x * y; };
constexpr auto kMulNoNan = [](Number x, Number y) {
  return Select(y == 0, 0, x * y);
};
constexpr auto kMaximum = [](Number x, Number y) { return Maximum(x, y); };
constexpr auto kMinimum = [](Number x, Number y) { return Minimum(x, y); };
constexpr auto kSquaredDifference = [](Number x, Number y) {
  const Number difference = x - y;
  return difference * Conjugate(difference);
};
constexpr auto kPow = [](Number x, Number y) { return Pow(x, y); };
constexpr auto kAtan2 = [](Number y, Number x) { return Atan2(y, x); };
constexpr auto kXlogy = [](Number x, Number y) {
  return Select(x == 0, x, x * Log(y));
};
constexpr auto kXlog1py = [](Number x, Number y) {
  return Select(x == 0, x, x * Log1p(y));
};

// The quotient of integers is rounded towards zero.
constexpr auto kDiv = [](Number x, Number y) { return x / y; };
constexpr auto kDivNoNan = [](Number x, Number y) {
  return Select(y == 0, 0, x / y);
};
constexpr auto kXdivy = [](Number x, Number y) {
  return Select(x == 0, x, x / y);
};
constexpr auto kTruncateDiv = [](Number x, Number y) {
  return Truncate(x / y);
};
constexpr auto kFloorDiv = [](Number x, Number y) { return FloorDiv(x, y); };
constexpr auto kMod = [](Number x, Number y) { return Mod(x, y); };

// The remainder that has the sign of y.
constexpr auto kFloorMod = [](Number x, Number y) {
  const Number remainder = Mod(x, y);
  const Truth signs_differ = AsNumber(remainder > 0) != AsNumber(y > 0);
  return Select(remainder != 0 && signs_differ, remainder + y, remainder);
};

const OpRegistration kOps = {
    ExpressionOp<kSub, kWideNumbers>(
        {.name = "Sub", .traits = op_traits::kSubtraction}),
    ExpressionOp<kMul, kWideNumbers>(
        {.name = "Mul", .traits = op_traits::kMultiplication}),
    ExpressionOp<kMulNoNan, kWideFields>({.name = "MulNoNan"}),
    ExpressionOp<kMaximum, kWideReals>({.name = "Maximum"}),
    ExpressionOp<kMinimum, kWideReals>({.name = "Minimum"}),
    ExpressionOp<kSquaredDifference, kWideFields + kIndexTypes>(
        {.name = "SquaredDifference"}),
    ExpressionOp<kPow, kWideFields + kSignedTypes>({.name = "Pow"}),
    ExpressionOp<kAtan2>(
        {.name = "Atan2", .signature = "(y: T, x: T) -> (z: T)"}),
    ExpressionOp<kXlogy, kWideFields>({.name = "Xlogy"}),
    ExpressionOp<kXlog1py, kWideFields>({.name = "Xlog1py"}),
    ExpressionOp<kDiv, kWideNumbers>(
        {.name = "Div", .traits = op_traits::kDivision}),
    ExpressionOp<kDiv, kWideFields>(
        {.name = "RealDiv", .traits = op_traits::kDivision}),
    ExpressionOp<kDivNoNan, kWideFields>({.name = "DivNoNan"}),
    ExpressionOp<kXdivy, kWideFields>({.name = "Xdivy"}),
    ExpressionOp<kTruncateDiv, kWideReals>({.name = "TruncateDiv"}),
    ExpressionOp<kFloorDiv, kWideReals>({.name = "FloorDiv"}),
    ExpressionOp<kMod, kWideFloats + kIndexTypes>({.name = "Mod"}),
    ExpressionOp<kMod, kWideFloats + kIndexTypes>({.name = "TruncateMod"}),
    ExpressionOp<kFloorMod, kWideReals>({.name = "FloorMod"}),
};

}  // namespace
}  // namespace stepscope
