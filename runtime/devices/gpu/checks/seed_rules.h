// Chooses the data on which a group is checked, from what the group does with
// each input. Indices lie in their range, divisors and the operands of roots
// and logarithms are positive, and weights keep their sums near 1. So the
// outputs are finite, depend on every input, and are well conditioned.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_SEED_RULES_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_SEED_RULES_H_

#include <array>
#include <vector>

#include "runtime/devices/gpu/program/program.h"
#include "runtime/devices/work/check_jobs.h"

namespace stepscope {

struct SeedRule {
  double low = 0;
  double high = 0;
  // The elements that the second run of a check gets: NaN, both infinities and
  // zero, or indices out of range. An input has none if one of its elements
  // reaches so many outputs that it would hide the others' NaN.
  std::array<SeedJob::Planted, 4> hazards = {};
};

// Returns a rule for each parameter.
std::vector<SeedRule> SeedRulesFor(const GpuProgram& program);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_SEED_RULES_H_
