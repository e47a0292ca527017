// Writes a ScalarProgram in ordinary notation. A formula is a lambda:
//
//   [](Number x, Attribute<"alpha"> alpha) {
//     return Select(x > 0, x, x * alpha);
//   }
//
// Its parameters are the op's inputs, each a Number or a Truth, and then any
// float attributes of the node. Calling the lambda computes nothing: each
// operator and function appends one step to the program.

#ifndef STEPSCOPE_RUNTIME_OPS_FORMULA_H_
#define STEPSCOPE_RUNTIME_OPS_FORMULA_H_

#include <algorithm>
#include <array>
#include <cstdlib>
#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <utility>

#include "runtime/ops/scalar_expression.h"

namespace stepscope {
namespace formula {

// One element of the op's dtype, or a literal.
struct Number {
  // NOLINTNEXTLINE(google-explicit-constructor): lets a formula say `x + 1`.
  constexpr Number(double literal) : constant(literal) {}
  constexpr Number(ScalarProgram& owner, int value)
      : program(&owner), operand(static_cast<uint8_t>(value)) {}

  // Null for a literal.
  ScalarProgram* program = nullptr;
  // These three are as in a ScalarStep.
  uint8_t operand = kImmediate;
  int8_t attribute = -1;
  double constant = 0;
};

// The result of a comparison, or an element of a bool tensor.
struct Truth {
  constexpr explicit Truth(Number zero_or_one) : number(zero_or_one) {}
  constexpr Truth(ScalarProgram& owner, int value) : number(owner, value) {}

  Number number;
};

// Lets a string literal be a template argument.
struct AttributeName {
  // NOLINTNEXTLINE(google-explicit-constructor): as above.
  constexpr AttributeName(const char* name) {
    std::ranges::copy(std::string_view(name), text.begin());
  }

  std::array<char, 32> text = {};
};

// The node's float attribute of that name.
template <AttributeName kName>
struct Attribute : Number {
  constexpr Attribute(ScalarProgram& owner, int position)
      : Number(owner, kImmediate) {
    attribute = static_cast<int8_t>(position - owner.num_inputs);
  }
};

// Empty for a parameter that is an input.
template <typename Parameter>
inline constexpr std::string_view kAttributeNameOf;
template <AttributeName kName>
inline constexpr std::string_view kAttributeNameOf<Attribute<kName>> =
    kName.text.data();

// Appends a step to `program`, and returns the step's result.
constexpr Number Append(ScalarProgram& program, ScalarOp op,
                        std::initializer_list<Number> operands) {
  ScalarStep step{.op = op, .operands = {}};
  bool has_constant = false;
  int position = 0;
  for (Number operand : operands) {
    // A step holds one constant, so a second needs a step of its own.
    if (operand.operand == kImmediate && std::exchange(has_constant, true))
      operand = Append(program, ScalarOp::kIdentity, {operand});
    if (operand.operand == kImmediate) {
      step.attribute = operand.attribute;
      step.constant = operand.constant;
    }
    step.operands[position++] = operand.operand;
  }
  // For an op's formula, this stops the compiler.
  if (program.num_steps == ScalarProgram::kMaxSteps) std::abort();
  program.steps[program.num_steps] = step;
  return {program, program.num_inputs + program.num_steps++};
}

// At least one operand is no literal.
constexpr Number Call(ScalarOp op, Number x) {
  return Append(*x.program, op, {x});
}
constexpr Number Call(ScalarOp op, Number x, Number y) {
  return Append(*(x.program != nullptr ? x : y).program, op, {x, y});
}

using enum ScalarOp;

constexpr Number operator-(Number x) { return Call(kNeg, x); }
constexpr Number operator+(Number x, Number y) { return Call(kAdd, x, y); }
constexpr Number operator-(Number x, Number y) { return Call(kSub, x, y); }
constexpr Number operator*(Number x, Number y) { return Call(kMul, x, y); }
constexpr Number operator/(Number x, Number y) { return Call(kDiv, x, y); }

constexpr Number Conjugate(Number x) { return Call(kConjugate, x); }
constexpr Number Abs(Number x) { return Call(kAbs, x); }
constexpr Number Sign(Number x) { return Call(kSign, x); }
constexpr Number Floor(Number x) { return Call(kFloor, x); }
constexpr Number Ceil(Number x) { return Call(kCeil, x); }
constexpr Number Round(Number x) { return Call(kRound, x); }
constexpr Number Truncate(Number x) { return Call(kTruncate, x); }
constexpr Number Sqrt(Number x) { return Call(kSqrt, x); }
constexpr Number Exp(Number x) { return Call(kExp, x); }
constexpr Number Expm1(Number x) { return Call(kExpm1, x); }
constexpr Number Log(Number x) { return Call(kLog, x); }
constexpr Number Log1p(Number x) { return Call(kLog1p, x); }
constexpr Number Sin(Number x) { return Call(kSin, x); }
constexpr Number Cos(Number x) { return Call(kCos, x); }
constexpr Number Tan(Number x) { return Call(kTan, x); }
constexpr Number Tanh(Number x) { return Call(kTanh, x); }
constexpr Number Sigmoid(Number x) { return Call(kSigmoid, x); }
constexpr Number Erf(Number x) { return Call(kErf, x); }
constexpr Number Erfc(Number x) { return Call(kErfc, x); }
constexpr Number Asin(Number x) { return Call(kAsin, x); }
constexpr Number Acos(Number x) { return Call(kAcos, x); }
constexpr Number Atan(Number x) { return Call(kAtan, x); }
constexpr Number Sinh(Number x) { return Call(kSinh, x); }
constexpr Number Cosh(Number x) { return Call(kCosh, x); }
constexpr Number Asinh(Number x) { return Call(kAsinh, x); }
constexpr Number Acosh(Number x) { return Call(kAcosh, x); }
constexpr Number Atanh(Number x) { return Call(kAtanh, x); }

constexpr Number Atan2(Number y, Number x) { return Call(kAtan2, y, x); }
constexpr Number FloorDiv(Number x, Number y) { return Call(kFloorDiv, x, y); }
constexpr Number Mod(Number x, Number y) { return Call(kMod, x, y); }
constexpr Number Pow(Number x, Number y) { return Call(kPow, x, y); }
constexpr Number Maximum(Number x, Number y) { return Call(kMaximum, x, y); }
constexpr Number Minimum(Number x, Number y) { return Call(kMinimum, x, y); }
constexpr Number AtLeast(Number x, Number y) { return Call(kAtLeast, x, y); }
constexpr Number AtMost(Number x, Number y) { return Call(kAtMost, x, y); }

constexpr Truth operator<(Number x, Number y) {
  return Truth(Call(kLess, x, y));
}
constexpr Truth operator<=(Number x, Number y) {
  return Truth(Call(kLessEqual, x, y));
}
constexpr Truth operator==(Number x, Number y) {
  return Truth(Call(kEqual, x, y));
}
constexpr Truth operator!=(Number x, Number y) {
  return Truth(Call(kNotEqual, x, y));
}
constexpr Truth operator>(Number x, Number y) { return y < x; }
constexpr Truth operator>=(Number x, Number y) { return y <= x; }

constexpr Truth operator!(Truth x) { return Truth(Call(kNot, x.number)); }
constexpr Truth operator&&(Truth x, Truth y) {
  return Truth(Call(kAnd, x.number, y.number));
}
constexpr Truth operator||(Truth x, Truth y) {
  return Truth(Call(kOr, x.number, y.number));
}

// 1 or 0.
constexpr Number AsNumber(Truth x) { return x.number; }
constexpr Number AsNumber(Number x) { return x; }

// Both branches may be computed, so neither can guard against an error.
constexpr Number Select(Truth condition, Number if_true, Number if_false) {
  return Append(*condition.number.program, kSelect,
                {condition.number, if_true, if_false});
}

// What the parameters and the result of a formula's lambda tell.
template <typename Formula, typename Method = decltype(&Formula::operator())>
struct Signature;

template <typename Formula, typename Lambda, typename Result,
          typename... Parameters>
struct Signature<Formula, Result (Lambda::*)(Parameters...) const> {
  static constexpr bool kGivesTruth = std::is_same_v<Result, Truth>;
  static constexpr int kNumInputs =
      (0 + ... + int{kAttributeNameOf<Parameters>.empty()});
  static constexpr std::array<std::string_view, sizeof...(Parameters)> kNames =
      {kAttributeNameOf<Parameters>...};

  static constexpr Result CallOn(const Formula& formula,
                                 ScalarProgram& program) {
    return [&]<size_t... kPositions>(std::index_sequence<kPositions...>) {
      return formula(Parameters(program, kPositions)...);
    }(std::index_sequence_for<Parameters...>());
  }
};

}  // namespace formula

using formula::Attribute;
using formula::Number;
using formula::Truth;

// This allocates nothing, so a kernel may call it during a step, with a lambda
// that captures constants.
template <typename Formula>
constexpr ScalarProgram ProgramOf(const Formula& lambda) {
  using Signature = formula::Signature<Formula>;
  ScalarProgram program{.num_inputs = Signature::kNumInputs};
  const Number result = AsNumber(Signature::CallOn(lambda, program));
  if (program.num_steps == 0 ||
      result.operand != program.num_inputs + program.num_steps - 1)
    formula::Append(program, ScalarOp::kIdentity, {result});
  return program;
}

template <auto kFormula>
inline constexpr ScalarProgram kProgramOf = ProgramOf(kFormula);

template <typename Formula>
constexpr ScalarExpression ExpressionOf(
    const Formula& lambda, OperandShapes shapes,
    ScalarExpression::LoopFinder cpu_loops = nullptr) {
  using Signature = formula::Signature<Formula>;
  ScalarExpression::AttributeNames attributes;
  std::copy(Signature::kNames.begin() + Signature::kNumInputs,
            Signature::kNames.end(), attributes.begin());
  return {ProgramOf(lambda), attributes, Signature::kGivesTruth, shapes,
          cpu_loops};
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_FORMULA_H_
