#include "runtime/devices/gpu/libraries/convolution_epilogue.h"

#include <cmath>
#include <optional>
#include <utility>

#include "runtime/devices/gpu/libraries/library_group.h"
#include "runtime/devices/gpu/libraries/matmul_operand.h"

namespace stepscope {
namespace {

using enum ScalarOp;
using Kind = EpilogueStep::Kind;

// A Map of two operands, of which one is the epilogue's value so far.
struct Link {
  ValueId id;
  ScalarOp op;
  ValueId other;
};

std::optional<Link> LinkAfter(const GpuProgram& program,
                              absl::Span<const std::vector<ValueId>> readers,
                              ValueId last) {
  const ValueId id = SoleReader(readers, last);
  if (id == kNoValue || !program[id].Is<gpu_op::Map>()) return std::nullopt;
  const ScalarOp op = program[id].As<gpu_op::Map>()->op;
  const auto& operands = program[id].operands;
  if (operands.size() != 2 || operands[0] == operands[1]) return std::nullopt;
  if (operands[0] == last) return Link{id, op, operands[1]};
  if (op == kAdd || op == kMul || op == kMaximum || op == kMinimum)
    return Link{id, op, operands[0]};
  return std::nullopt;
}

std::optional<float> FiniteLiteral(const GpuValue& value) {
  const auto* literal = value.As<gpu_op::Literal>();
  if (literal == nullptr || !std::isfinite(literal->real)) return std::nullopt;
  return static_cast<float>(literal->real);
}

// A lower bound, with the upper bound that may follow it.
std::optional<FoundStep> AsClamp(const GpuProgram& program,
                                 absl::Span<const std::vector<ValueId>> readers,
                                 const Link& link) {
  const std::optional<float> lower = FiniteLiteral(program[link.other]);
  if (!lower) return std::nullopt;
  FoundStep found = {{Kind::kClamp, *lower}, {}, {link.other, link.id}};
  const std::optional<Link> next = LinkAfter(program, readers, link.id);
  if (!next || (next->op != kMinimum && next->op != kAtMost)) return found;
  const std::optional<float> upper = FiniteLiteral(program[next->other]);
  if (!upper || *upper <= *lower) return found;
  found.step.upper = *upper;
  found.members.insert(found.members.end(), {next->other, next->id});
  return found;
}

std::optional<FoundStep> AsArithmetic(const GpuProgram& program,
                                      const Link& link, int64_t channels) {
  if (program[link.other].Is<gpu_op::Literal>()) return std::nullopt;
  const StridedValue other = StridesOf(program, link.other);
  FoundStep found;
  if (RepeatsOneRow(other, channels) && IsAligned(program, other)) {
    found.step.kind = link.op == kAdd   ? Kind::kAdd
                      : link.op == kMul ? Kind::kMultiply
                                        : Kind::kDivide;
    found.operand = {other.base, other.offset};
    if (other.base != link.other) found.members.push_back(link.other);
  } else if (link.op == kAdd && other.IsContiguous() &&
             IsAligned(program, other)) {
    found.step.kind = Kind::kAddResidual;
    found.operand = DenseOperand(program, link.other, found.members);
  } else {
    return std::nullopt;
  }
  found.members.push_back(link.id);
  return found;
}

}  // namespace

std::vector<FoundStep> FindEpilogue(
    const GpuProgram& program, absl::Span<const std::vector<ValueId>> readers,
    const std::vector<bool>& is_taken, ValueId convolution) {
  std::vector<FoundStep> steps;
  if (program[convolution].dtype != DType::kFloat32) return steps;
  for (ValueId last = convolution; steps.size() < ConvolutionPlan::kMaxSteps;
       last = steps.back().members.back()) {
    // A 1-D convolution, for example, drops an axis before its bias.
    const ValueId reader = SoleReader(readers, last);
    const bool reshapes = reader != kNoValue && IsReshape(program, reader);
    const std::optional<Link> link =
        LinkAfter(program, readers, reshapes ? reader : last);
    if (!link || is_taken[link->id]) break;
    std::optional<FoundStep> found;
    if (link->op == kMaximum || link->op == kAtLeast)
      found = AsClamp(program, readers, *link);
    if (link->op == kAdd || link->op == kMul || link->op == kDiv)
      found = AsArithmetic(program, *link, program[convolution].shape.back());
    if (!found) break;
    if (reshapes) found->members.insert(found->members.begin(), reader);
    steps.push_back(*std::move(found));
  }
  return steps;
}

}  // namespace stepscope
