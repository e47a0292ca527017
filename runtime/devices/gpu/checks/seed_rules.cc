#include "runtime/devices/gpu/checks/seed_rules.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/devices/gpu/commands/group_facts.h"

namespace stepscope {
namespace {

using enum ScalarOp;

// Activations are wide enough for their sums to pass both bounds of a ReLU6.
constexpr double kActivationBound = 4;
// A smaller input is taken for a scalar or a vector that is broadcast later.
constexpr int64_t kLeastElementsForHazards = 16;

// What a value's readers ask of it.
struct Need {
  // This says that the value holds indices below it, unless it is 0.
  int64_t index_bound = 0;
  bool is_positive = false;
  // The rest describes the value's own elements, and so passes only through
  // operations that move or convert them.
  double bound = kActivationBound;
  bool is_widely_read = false;
  // The position of an element that is certainly read.
  int64_t first = 0;
};

void LimitIndex(Need& need, int64_t bound) {
  if (bound > 0 && (need.index_bound == 0 || bound < need.index_bound))
    need.index_bound = bound;
}

bool KeepsElements(const GpuValue& value) {
  const auto* map = value.As<gpu_op::Map>();
  return map != nullptr ? map->op == kFlush
                        : value.Is<gpu_op::View, gpu_op::Store, gpu_op::Convert,
                                   gpu_op::Assemble, gpu_op::RoundToTf32>();
}

bool IsNeverNegative(const GpuValue& value) {
  const auto* map = value.As<gpu_op::Map>();
  return map != nullptr &&
         (map->op == kExp || map->op == kSigmoid || map->op == kAbs ||
          (map->op == kMul && value.operands[0] == value.operands[1]));
}

// Walks a program from its outputs to its parameters.
class NeedFinder {
 public:
  // In a Scan's body, the parameters from `first_fixed` on never change.
  NeedFinder(const GpuProgram& program, int first_fixed)
      : program_(program), first_fixed_(first_fixed), needs_(program.size()) {
    for (ValueId id = program.size() - 1; id >= 0; --id) {
      PassOn(id);
      std::visit([&](const auto& operation) { Ask(id, operation); },
                 program[id].operation);
    }
  }

  const Need& OfParameter(size_t index) const {
    return needs_[program_.parameters[index]];
  }

 private:
  Need& OfOperand(ValueId id, size_t index) {
    return needs_[program_[id].operands[index]];
  }

  static void Join(Need& need, const Need& other, bool keeps_elements) {
    LimitIndex(need, other.index_bound);
    need.is_positive |= other.is_positive;
    if (!keeps_elements) return;
    need.bound = std::min(need.bound, other.bound);
    need.is_widely_read |= other.is_widely_read;
  }

  void PassOn(ValueId id) {
    const GpuValue& value = program_[id];
    Need own = needs_[id];
    own.is_positive &= !IsNeverNegative(value);
    for (const ValueId operand : value.operands)
      Join(needs_[operand], own, KeepsElements(value));
  }

  void Ask(ValueId id, const gpu_op::View& view) {
    OfOperand(id, 0).first = view.offset;
    for (int axis = 0; axis < program_[id].shape.rank(); ++axis) {
      OfOperand(id, 0).is_widely_read |=
          view.strides[axis] == 0 && program_[id].shape[axis] > 1;
    }
  }

  void Ask(ValueId id, const gpu_op::Gather& gather) {
    for (const int64_t size : gather.sizes) LimitIndex(OfOperand(id, 1), size);
  }

  void Ask(ValueId id, const gpu_op::Map& map) {
    if (map.op == kSqrt || map.op == kLog || map.op == kLog1p || map.op == kPow)
      OfOperand(id, 0).is_positive = true;
    if (map.op == kDiv || map.op == kFloorDiv || map.op == kMod)
      OfOperand(id, 1).is_positive = true;
  }

  void Ask(ValueId id, const gpu_op::MatMul& /*matmul*/) {
    const auto& operands = program_[id].operands;
    MarkWeights(id, IsFixed(operands[0]) && !IsFixed(operands[1]) ? 0 : 1);
  }

  // Whether an infinite weight meets the padding's zeros depends on the
  // algorithm, which is another reason to keep hazards out of weights.
  void Ask(ValueId id, const gpu_op::Convolution& convolution) {
    MarkWeights(id,
                convolution.result == gpu_op::Convolution::Result::kX ? 0 : 1);
  }

  void Ask(ValueId id, const gpu_op::Scan& scan) {
    const int first_fixed = scan.num_carried + scan.num_sequences;
    const NeedFinder body(*scan.body, first_fixed);
    for (int i = 0; i < std::ssize(program_[id].operands); ++i) {
      Join(OfOperand(id, i), body.OfParameter(i), /*keeps_elements=*/true);
      OfOperand(id, i).is_widely_read |= i >= first_fixed;
    }
  }

  template <typename Operation>
  void Ask(ValueId /*id*/, const Operation& /*operation*/) {}

  // With larger weights a recurrence is chaotic, and no two algorithms agree.
  void MarkWeights(ValueId id, size_t operand) {
    const double terms = static_cast<double>(TermsOf(program_, id));
    Join(OfOperand(id, operand),
         {.bound = 1 / std::sqrt(terms), .is_widely_read = true},
         /*keeps_elements=*/true);
  }

  bool IsFixed(ValueId id) const {
    while (KeepsElements(program_[id])) id = program_[id].operands.back();
    const auto* parameter = program_[id].As<gpu_op::Parameter>();
    return parameter != nullptr && parameter->index >= first_fixed_;
  }

  const GpuProgram& program_;
  const int first_fixed_;
  std::vector<Need> needs_;
};

bool IsInteger(const GpuValue& value) {
  return kGpuIntegerTypes.Contains(value.dtype);
}

SeedRule RangeFor(const GpuValue& value, const Need& need) {
  if (need.index_bound > 0) return {0, static_cast<double>(need.index_bound)};
  // Small integers are often equal, as a label and a class must be.
  if (IsInteger(value)) {
    return {need.is_positive               ? 1.0
            : value.dtype == DType::kUint8 ? 0.0
                                           : -4.0,
            12};
  }
  // Below 1, these also serve as probabilities and rates of decay.
  const double high = std::min(need.bound, 1.0);
  return need.is_positive ? SeedRule{high / 4, high}
                          : SeedRule{-need.bound, need.bound};
}

void AddHazards(const GpuValue& value, const Need& need, SeedRule& rule) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const int64_t count = value.num_elements();
  // Where two share a place, the later one wins.
  rule.hazards = {{{(need.first + 1) % count, 0},
                   {count - 1, -kInfinity},
                   {count / 2, kInfinity},
                   {need.first, std::numeric_limits<double>::quiet_NaN()}}};
}

}  // namespace

std::vector<SeedRule> SeedRulesFor(const GpuProgram& program) {
  const NeedFinder needs(program, std::numeric_limits<int>::max());
  std::vector<SeedRule> rules;
  // If no float input suits, the largest gets the hazards.
  bool has_hazards = false;
  size_t largest = 0;
  int64_t most_elements = 0;
  for (size_t i = 0; i < program.parameters.size(); ++i) {
    const GpuValue& value = program[program.parameters[i]];
    const Need& need = needs.OfParameter(i);
    const int64_t count = value.num_elements();
    SeedRule& rule = rules.emplace_back(RangeFor(value, need));
    if (need.index_bound > 0) {
      rule.hazards = {{{count / 2, -1}, {count - 1, rule.high}}};
    } else if (IsInteger(value)) {
      continue;
    } else if (!need.is_widely_read && count >= kLeastElementsForHazards) {
      AddHazards(value, need, rule);
      has_hazards = true;
    } else if (count > most_elements) {
      most_elements = count;
      largest = i;
    }
  }
  if (!has_hazards && most_elements > 0) {
    AddHazards(program[program.parameters[largest]], needs.OfParameter(largest),
               rules[largest]);
  }
  return rules;
}

}  // namespace stepscope
