#include "runtime/devices/gpu/checks/tolerances.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <limits>

#include "runtime/devices/gpu/commands/group_facts.h"
#include "runtime/ops/portable/gpu_types.h"

namespace stepscope {
namespace {

using enum ScalarOp;

// TF32 has the precision of float16. Both tolerances are eight last places.
constexpr double kFloat16Tolerance = 0x1p-7;
constexpr double kBFloat16Tolerance = 0x1p-4;
constexpr double kLowPartTolerance = 0x1p-10;
// A tipped rounding stands out by this factor once the terms after it cancel.
constexpr double kTippedRounding = 8;

// About eight last places of the type in which a value is computed. Summing n
// terms in two orders gives differences of up to a third of this times sqrt(n).
double UnitOf(DType dtype) { return dtype == DType::kFloat64 ? 2e-15 : 1e-6; }

bool IsInteger(DType dtype) { return kGpuIntegerTypes.Contains(dtype); }

// How a value may differ between two right ways to compute it.
struct Error {
  void Join(const Error& other) {
    size = std::max(size, other.size);
    follows_rounding |= other.follows_rounding;
    follows_jump |= other.follows_jump;
    matmuls = std::max(matmuls, other.matmuls);
  }

  // This is 0 if every way gives the same bits.
  double size = 0;
  bool follows_rounding = false;
  bool follows_jump = false;
  int matmuls = 0;
};

double ErrorOfSum(const GpuProgram& program, ValueId id, bool allows_tf32) {
  const DType dtype = program[id].dtype;
  if (allows_tf32 && dtype == DType::kFloat32) return kFloat16Tolerance;
  return UnitOf(dtype) *
         (20 + std::sqrt(static_cast<double>(TermsOf(program, id))));
}

double OwnError(const GpuProgram& program, ValueId id) {
  const GpuValue& value = program[id];
  if (IsInteger(value.dtype)) return 0;
  if (const auto* matmul = value.As<gpu_op::MatMul>())
    return ErrorOfSum(program, id, matmul->allows_tf32);
  if (const auto* convolution = value.As<gpu_op::Convolution>())
    return ErrorOfSum(program, id, convolution->allows_tf32);
  const auto* reduce = value.As<gpu_op::Reduce>();
  const auto* pool = value.As<gpu_op::Pool>();
  if ((reduce != nullptr && (reduce->join == kAdd || reduce->join == kMul)) ||
      (pool != nullptr && pool->kind != gpu_op::Pool::Kind::kMax))
    return ErrorOfSum(program, id, /*allows_tf32=*/false);
  const auto* map = value.As<gpu_op::Map>();
  const auto* random = value.As<gpu_op::Random>();
  const bool is_approximated =
      (map != nullptr &&
       ((map->op >= kExp && map->op <= kAtan2) || map->op == kPow)) ||
      (random != nullptr &&
       random->distribution != gpu_op::Random::Distribution::kUniform);
  return is_approximated ? 10 * UnitOf(value.dtype) : 0;
}

// Whether the last bit of an operand may change the value altogether. The low
// part of a split float32 changes so when its high part is rounded otherwise.
bool Jumps(const GpuValue& value) {
  if (const auto* map = value.As<gpu_op::Map>()) {
    return (map->op >= kSign && map->op <= kTruncate) || map->op == kFloorDiv ||
           map->op == kMod || (map->op >= kLess && map->op <= kOr);
  }
  return value.Is<gpu_op::RoundToTf32>() || IsInteger(value.dtype);
}

double LeastErrorOfInexact(const GpuValue& value) {
  // A low part is far smaller than the number whose last bits it holds.
  if (value.Is<gpu_op::RoundToTf32>()) return kLowPartTolerance;
  if (value.dtype == DType::kFloat16) return kFloat16Tolerance;
  if (value.dtype == DType::kBFloat16) return kBFloat16Tolerance;
  return UnitOf(value.dtype);
}

// Returns the error of each of the program's values. Each parameter has the
// error `given`.
std::vector<Error> ErrorsOf(const GpuProgram& program, const Error& given) {
  std::vector<Error> errors(program.size());
  for (ValueId id = 0; id < program.size(); ++id) {
    const GpuValue& value = program[id];
    Error& error = errors[id];
    if (value.Is<gpu_op::Parameter>()) error = given;
    for (const ValueId operand : value.operands) {
      error.Join(errors[operand]);
      error.follows_rounding |=
          errors[operand].size > 0 && !value.Is<gpu_op::Result>() &&
          DTypeSize(program[operand].dtype) == 2 && DTypeSize(value.dtype) != 2;
    }
    if (const auto* scan = value.As<gpu_op::Scan>()) {
      // From the second iteration on, the carried values have errors too.
      for (int iteration = 0; iteration < 2; ++iteration) {
        const std::vector<Error> inner = ErrorsOf(*scan->body, error);
        for (const ProgramOutput& output : scan->body->outputs)
          error.Join(inner[output.value]);
      }
      continue;
    }
    error.follows_jump |= error.size > 0 && Jumps(value);
    error.matmuls += value.Is<gpu_op::MatMul>();
    error.size += OwnError(program, id);
    if (error.size == 0) continue;
    error.size = std::max(error.size, LeastErrorOfInexact(value));
  }
  return errors;
}

}  // namespace

std::vector<Tolerance> TolerancesFor(const GpuProgram& program) {
  const std::vector<Error> errors = ErrorsOf(program, {});
  std::vector<Tolerance> tolerances;
  for (const ProgramOutput& output : program.outputs) {
    const DType dtype = program[output.value].dtype;
    const Error& error = errors[output.value];
    const double usual =
        IsInteger(dtype) ? 0 : std::max(error.size, UnitOf(dtype));
    tolerances.push_back({
        .usual = usual,
        .rare = error.follows_jump ? std::numeric_limits<double>::infinity()
                : error.follows_rounding ? kTippedRounding * usual
                                         : usual,
        .least_error = dtype == DType::kFloat16   ? 0x1p-23
                       : dtype == DType::kFloat64 ? DBL_MIN
                                                  : FLT_MIN,
        // Attention and recurrences may rescale an infinity on its way.
        .tells_nan_from_infinity = error.matmuls < 2,
    });
  }
  return tolerances;
}

}  // namespace stepscope
