// What happens to one element, as plain data: a short list of steps, each of
// which applies one primitive to earlier values. A program crosses to a GPU
// plug-in as it is. formula.h writes programs, and scalar_arithmetic.h says
// what each primitive computes.

#ifndef STEPSCOPE_RUNTIME_OPS_PORTABLE_SCALAR_PROGRAM_H_
#define STEPSCOPE_RUNTIME_OPS_PORTABLE_SCALAR_PROGRAM_H_

#include <array>
#include <cstddef>
#include <cstdint>

namespace stepscope {

// The primitives. A truth value is the number 0 or 1.
enum class ScalarOp : uint8_t {
  // With one operand.
  kIdentity,
  kConjugate,
  // Gives zero for a denormal, and otherwise its operand. Only for a GPU.
  kFlush,
  kNot,
  kNeg,
  kAbs,
  kSign,
  kFloor,
  kCeil,
  // Ties go to the even neighbour.
  kRound,
  kTruncate,
  // With one operand, which is no integer.
  kSqrt,
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kSin,
  kCos,
  kTan,
  kTanh,
  kSigmoid,
  kErf,
  kErfc,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kAsinh,
  kAcosh,
  kAtanh,
  // With two operands, which are no integers.
  kAtan2,
  // With two operands. An integer divisor must not be zero, nor an integer
  // exponent negative.
  kDiv,
  kFloorDiv,
  // The remainder, which has the sign of the dividend.
  kMod,
  kPow,
  // With any two operands. Integers wrap around.
  kAdd,
  kSub,
  kMul,
  // These two give NaN if either operand is NaN.
  kMaximum,
  kMinimum,
  // These two pass on a NaN in the first operand, but ignore a NaN bound.
  kAtLeast,
  kAtMost,
  kLess,
  kLessEqual,
  kEqual,
  kNotEqual,
  kAnd,
  kOr,
  // condition ? second : third.
  kSelect,
};

constexpr int NumOperands(ScalarOp op) {
  if (op == ScalarOp::kSelect) return 3;
  return op >= ScalarOp::kAtan2 ? 2 : 1;
}

// Whether the primitive has a result for all integer operands.
constexpr bool TakesAnyIntegers(ScalarOp op) {
  return op < ScalarOp::kSqrt || op > ScalarOp::kPow;
}

// An operand that is the step's own `constant`.
inline constexpr uint8_t kImmediate = 255;

struct ScalarStep {
  ScalarOp op = ScalarOp::kIdentity;
  // Each is kImmediate or a value's number. The program's inputs are numbered
  // first, and then the results of its steps.
  std::array<uint8_t, 3> operands = {0, 1, 2};
  // Which of the node's attributes gives `constant`, or -1 for a literal.
  int8_t attribute = -1;
  // Whether the result is rounded to the tensor's dtype. A fused kernel does
  // that where one of the user's nodes ends, if it computes in a wider type.
  bool rounds = false;
  double constant = 0;
};

// The result of a program is the result of its last step.
struct ScalarProgram {
  static constexpr int kMaxSteps = 16;

  // These make a program a range of its steps, which converts to a Span.
  constexpr const ScalarStep* data() const { return steps.data(); }
  constexpr size_t size() const { return num_steps; }
  constexpr const ScalarStep* begin() const { return data(); }
  constexpr const ScalarStep* end() const { return data() + num_steps; }

  // The arithmetic operations for each element. Every primitive counts as one,
  // however it is approximated, and copies count as none.
  constexpr int num_operations() const {
    int count = 0;
    for (const ScalarStep& step : *this) count += step.op > ScalarOp::kFlush;
    return count;
  }

  int num_inputs = 1;
  // Without steps, a program gives its first input.
  int num_steps = 0;
  std::array<ScalarStep, kMaxSteps> steps = {};
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_PORTABLE_SCALAR_PROGRAM_H_
