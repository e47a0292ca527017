#include "runtime/devices/gpu/codegen/arithmetic.h"

#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/substitute.h"

namespace stepscope {
namespace {

// What the text must do about denormals. The processor flushes them in float32
// arithmetic and comparisons, but never in float64.
enum class Denormals {
  // The primitive passes them on.
  kKept,
  kCompared,
  kComputed,
  // The result is one of the operands, so float32 needs only that flushed.
  kPicked,
  // A library function may look at the bits of its operands.
  kInspected,
};

// $0, $1 and $2 are the operands, and $3 is the suffix of a math function.
struct Primitive {
  ScalarOp op;
  Denormals denormals;
  std::string_view real;
  std::string_view integer;
};

using enum ScalarOp;
using enum Denormals;

constexpr auto kPrimitives = std::to_array<Primitive>({
    {kIdentity, kKept, "$0", "$0"},
    {kConjugate, kKept, "$0", "$0"},
    {kFlush, kKept, "Flush($0)", "$0"},
    {kNot, kCompared, "$0 == 0", "$0 == 0"},
    {kNeg, kKept, "Negate($0)", "Subtract(0, $0)"},
    {kAbs, kKept, "Magnitude($0)", "$0 < 0 ? Subtract(0, $0) : $0"},
    {kSign, kCompared, "$0 != $0 ? $0 : ($0 > 0) - ($0 < 0)",
     "($0 > 0) - ($0 < 0)"},
    {kFloor, kInspected, "floor$3($0)", "$0"},
    {kCeil, kInspected, "ceil$3($0)", "$0"},
    {kRound, kInspected, "rint$3($0)", "$0"},
    {kTruncate, kInspected, "trunc$3($0)", "$0"},
    {kSqrt, kInspected, "sqrt$3($0)"},
    {kExp, kComputed, "exp$3($0)"},
    {kExpm1, kInspected, "expm1$3($0)"},
    {kLog, kInspected, "log$3($0)"},
    {kLog1p, kKept, "Flush($0) == 0 ? $0 : log1p$3($0)"},
    {kSin, kKept, "Flush($0) == 0 ? $0 : sin$3($0)"},
    {kCos, kComputed, "cos$3($0)"},
    {kTan, kKept, "Flush($0) == 0 ? $0 : tan$3($0)"},
    {kTanh, kInspected, "tanh$3($0)"},
    {kSigmoid, kComputed, "Logistic($0 >= 0, exp$3(-fabs$3($0)))"},
    {kErf, kInspected, "erf$3($0)"},
    {kErfc, kComputed, "erfc$3($0)"},
    {kAsin, kInspected, "asin$3($0)"},
    {kAcos, kComputed, "acos$3($0)"},
    {kAtan, kInspected, "atan$3($0)"},
    {kSinh, kInspected, "sinh$3($0)"},
    {kCosh, kComputed, "cosh$3($0)"},
    {kAsinh, kInspected, "asinh$3($0)"},
    {kAcosh, kComputed, "acosh$3($0)"},
    {kAtanh, kInspected, "atanh$3($0)"},
    {kAtan2, kInspected, "atan2$3($0, $1)"},
    {kDiv, kComputed, "$0 / $1", "Quotient($0, $1)"},
    {kFloorDiv, kComputed, "floor$3(Flush($0 / $1))",
     "Quotient($0, $1) - (Remainder($0, $1) != 0 && ($0 > 0) != ($1 > 0))"},
    {kMod, kInspected, "fmod$3($0, $1)", "Remainder($0, $1)"},
    {kPow, kInspected, "pow$3($0, $1)", "Power($0, $1)"},
    {kAdd, kComputed, "$0 + $1", "Add($0, $1)"},
    {kSub, kComputed, "$0 - $1", "Subtract($0, $1)"},
    {kMul, kComputed, "$0 * $1", "Multiply($0, $1)"},
    {kMaximum, kPicked, "$0 < $1 || $1 != $1 ? $1 : $0", "$0 < $1 ? $1 : $0"},
    {kMinimum, kPicked, "$1 < $0 || $1 != $1 ? $1 : $0", "$1 < $0 ? $1 : $0"},
    {kAtLeast, kPicked, "$0 < $1 ? $1 : $0", "$0 < $1 ? $1 : $0"},
    {kAtMost, kPicked, "$1 < $0 ? $1 : $0", "$1 < $0 ? $1 : $0"},
    {kLess, kCompared, "$0 < $1", "$0 < $1"},
    {kLessEqual, kCompared, "$0 <= $1", "$0 <= $1"},
    {kEqual, kCompared, "$0 == $1", "$0 == $1"},
    {kNotEqual, kCompared, "$0 != $1", "$0 != $1"},
    {kAnd, kCompared, "$0 != 0 && $1 != 0", "$0 != 0 && $1 != 0"},
    {kOr, kCompared, "$0 != 0 || $1 != 0", "$0 != 0 || $1 != 0"},
    {kSelect, kKept, "$0 != 0 ? $1 : $2", "$0 != 0 ? $1 : $2"},
});

constexpr bool ListsEveryPrimitiveInOrder() {
  for (size_t i = 0; i < kPrimitives.size(); ++i) {
    if (static_cast<size_t>(kPrimitives[i].op) != i) return false;
  }
  return kPrimitives.back().op == kSelect;
}
static_assert(ListsEveryPrimitiveInOrder());

std::string Call(std::string_view function, std::string_view argument) {
  return absl::StrCat(function, "(", argument, ")");
}

std::string Cast(DType to, std::string_view operand) {
  return absl::StrCat("(", TypeText(to), ")", operand);
}

// Digits cannot spell NaN or infinity, and may lose a denormal.
std::string RealText(float number) {
  if (std::isnormal(number) || std::bit_cast<uint32_t>(number) == 0)
    return absl::StrFormat("(%.8ef)", number);
  return absl::StrFormat("__uint_as_float(%#xu)",
                         std::bit_cast<uint32_t>(number));
}

std::string RealText(double number) {
  if (std::isnormal(number) || std::bit_cast<uint64_t>(number) == 0)
    return absl::StrFormat("(%.16e)", number);
  return absl::StrFormat("__longlong_as_double((long long)%#xull)",
                         std::bit_cast<uint64_t>(number));
}

}  // namespace

std::string_view TypeText(DType dtype) {
  switch (dtype) {
    case DType::kFloat32:
      return "float";
    case DType::kFloat64:
      return "double";
    case DType::kFloat16:
    case DType::kBFloat16:
      return "unsigned short";
    case DType::kInt32:
      return "int";
    case DType::kInt64:
      return "long long";
    case DType::kUint64:
      return "unsigned long long";
    case DType::kUint8:
    case DType::kBool:
      return "unsigned char";
    default:
      return "";
  }
}

std::string LiteralText(const gpu_op::Literal& literal, DType dtype) {
  const auto single = static_cast<float>(literal.real);
  int64_t integer = literal.integer;
  if (dtype == DType::kFloat32) return RealText(single);
  if (dtype == DType::kFloat64) return RealText(literal.real);
  if (dtype == DType::kFloat16)
    integer = std::bit_cast<uint16_t>(static_cast<Float16>(single));
  if (dtype == DType::kBFloat16)
    integer = std::bit_cast<uint16_t>(static_cast<BFloat16>(single));
  if (dtype == DType::kBool) integer = integer != 0 ? 1 : 0;
  // The lowest integer has no digits of its own.
  if (integer == std::numeric_limits<int64_t>::min())
    return Call("", Cast(dtype, "0x8000000000000000ull"));
  return Call("", Cast(dtype, absl::StrCat(integer)));
}

std::string PrimitiveText(ScalarOp op, DType dtype,
                          absl::Span<const std::string> operands) {
  const Primitive& primitive = kPrimitives[static_cast<size_t>(op)];
  std::array<std::string, 3> x;
  std::ranges::copy(operands, x.begin());
  if (dtype == DType::kInt64)
    return absl::Substitute(primitive.integer, x[0], x[1], x[2]);
  if (dtype != DType::kFloat32 && dtype != DType::kFloat64) return "";

  const Denormals denormals = primitive.denormals;
  const bool is_double = dtype == DType::kFloat64;
  if (is_double ? denormals != kKept : denormals == kInspected) {
    for (std::string& operand : x) operand = Call("Flush", operand);
  }
  const std::string text =
      absl::Substitute(primitive.real, x[0], x[1], x[2], is_double ? "" : "f");
  const bool flushes_result =
      is_double ? denormals == kComputed || denormals == kInspected
                : denormals == kPicked;
  return flushes_result ? Call("Flush", text) : text;
}

std::string ConvertText(std::string_view operand, DType from, DType to) {
  if (from == to) return std::string(operand);
  if (from == DType::kFloat16 || from == DType::kBFloat16)
    return ConvertText(
        Call(from == DType::kFloat16 ? "FromFloat16" : "FromBFloat16", operand),
        DType::kFloat32, to);
  if (to == DType::kFloat16 || to == DType::kBFloat16)
    return Call(to == DType::kFloat16 ? "ToFloat16" : "ToBFloat16",
                ConvertText(operand, from, DType::kFloat32));
  if (to == DType::kBool) return absl::StrCat(operand, " != 0");
  if (to == DType::kUint8)
    return Cast(to, ConvertText(operand, from, DType::kInt32));
  if ((from == DType::kFloat32 || from == DType::kFloat64) &&
      (to == DType::kInt32 || to == DType::kInt64))
    return Call(to == DType::kInt32 ? "ToInt32" : "ToInt64", operand);
  return Cast(to, operand);
}

std::string JoinText(ScalarOp join, DType dtype, const std::string& x,
                     const std::string& y) {
  if (dtype != DType::kFloat32 || (join != kMaximum && join != kMinimum))
    return PrimitiveText(join, dtype, {x, y});
  return Call(join == kMaximum ? "JoinLarger" : "JoinSmaller",
              absl::StrCat(x, ", ", y));
}

std::string IdentityText(ScalarOp join, DType dtype) {
  using Integer = std::numeric_limits<int64_t>;
  if (join == kMaximum) return LiteralText({-INFINITY, Integer::min()}, dtype);
  if (join == kMinimum) return LiteralText({INFINITY, Integer::max()}, dtype);
  return join == kMul ? LiteralText({1, 1}, dtype) : LiteralText({}, dtype);
}

}  // namespace stepscope
