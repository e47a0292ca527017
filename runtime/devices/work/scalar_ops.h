// Runs the steps of a ScalarProgram inside a job. The arithmetic is that of
// ops/portable/scalar_arithmetic.h; this adds the CPU's treatment of denormals.

#ifndef STEPSCOPE_RUNTIME_DEVICES_WORK_SCALAR_OPS_H_
#define STEPSCOPE_RUNTIME_DEVICES_WORK_SCALAR_OPS_H_

#include <array>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "runtime/core/portable.h"
#include "runtime/devices/work/device_array.h"
#include "runtime/ops/portable/scalar_arithmetic.h"

namespace stepscope {

// Whether the primitive gives a tiny x back as it is.
STEPSCOPE_PORTABLE constexpr bool IsIdentityNearZero(ScalarOp op) {
  return op == ScalarOp::kSin || op == ScalarOp::kTan || op == ScalarOp::kLog1p;
}

// As on the CPU, these primitives may pass a denormal on. All others take a
// denormal for zero, and never give one.
STEPSCOPE_PORTABLE constexpr bool KeepsDenormals(ScalarOp op) {
  return op == ScalarOp::kIdentity || op == ScalarOp::kConjugate ||
         op == ScalarOp::kNeg || op == ScalarOp::kAbs ||
         op == ScalarOp::kSelect || IsIdentityNearZero(op);
}

inline constexpr uint32_t kFloatSign = 1U << 31;

// (bits & kept) ^ flipped. Integer arithmetic does the same to a denormal
// whether or not the processor flushes them.
STEPSCOPE_PORTABLE inline float WithBits(float x, uint32_t kept,
                                         uint32_t flipped = 0) {
  uint32_t bits = 0;
  memcpy(&bits, &x, sizeof(bits));
  bits = (bits & kept) ^ flipped;
  memcpy(&x, &bits, sizeof(bits));
  return x;
}

STEPSCOPE_PORTABLE inline float Flushed(float x) {
  return WithBits(x, std::abs(x) < FLT_MIN ? kFloatSign : ~0U);
}
STEPSCOPE_PORTABLE inline double Flushed(double x) {
  return std::abs(x) < DBL_MIN ? std::copysign(0.0, x) : x;
}

// Flushes a double. The processor does that for floats, but has no such mode
// for doubles.
template <typename Value>
STEPSCOPE_PORTABLE Value NoDenormal(Value x) {
  if constexpr (std::is_same_v<Value, double>) x = Flushed(x);
  return x;
}

// Value is float, double or int64_t.
template <typename Value>
STEPSCOPE_PORTABLE Value ApplyInJob(ScalarOp op, Value x, Value y,
                                    Value z = 0) {
  if constexpr (std::is_same_v<Value, float>) {
    if (op == ScalarOp::kNeg) return WithBits(x, ~0U, kFloatSign);
    if (op == ScalarOp::kAbs) return WithBits(x, ~kFloatSign);
  }
  if constexpr (std::is_floating_point_v<Value>) {
    if (IsIdentityNearZero(op) && Flushed(x) == 0) return x;
    // The processor flushes what it computes, but not what it merely picks.
    if (!KeepsDenormals(op)) {
      x = Flushed(x);
      y = Flushed(y);
    }
  }
  Value result = ApplyScalarOp(op, x, y, z);
  // A GPU has no mode in which it flushes doubles.
  if constexpr (std::is_same_v<Value, double>) {
    if (!KeepsDenormals(op)) result = Flushed(result);
  }
  return result;
}

// `values` starts with the inputs, and has room for each step's result. A step
// that rounds does so to `dtype`.
template <typename Value>
STEPSCOPE_PORTABLE Value RunSteps(const ScalarStep* steps, int num_steps,
                                  Value* values, int num_inputs, DType dtype) {
  Value result = values[0];
  for (int s = 0; s < num_steps; ++s) {
    const ScalarStep& step = steps[s];
    const auto operand = [&](int i) {
      return step.operands[i] == kImmediate ? static_cast<Value>(step.constant)
                                            : values[step.operands[i]];
    };
    result = ApplyInJob(step.op, operand(0), operand(1), operand(2));
    if constexpr (std::is_same_v<Value, float>) {
      if (step.rounds) result = DeviceArray::RoundedTo(dtype, result);
    }
    values[num_inputs + s] = result;
  }
  return result;
}

// For a program that has one input, such as an activation.
template <typename Value>
STEPSCOPE_PORTABLE Value RunProgram(const ScalarProgram& program, Value x) {
  std::array<Value, 1 + ScalarProgram::kMaxSteps> values;
  values[0] = x;
  return RunSteps(program.steps.data(), program.num_steps, values.data(), 1,
                  DType::kFloat32);
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_WORK_SCALAR_OPS_H_
