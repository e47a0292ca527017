// Says how far two right ways to compute a group may differ. That follows from
// the sums whose order is free, the functions that are approximated, and the
// roundings and comparisons that come after those.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_TOLERANCES_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_TOLERANCES_H_

#include <vector>

#include "runtime/devices/gpu/program/program.h"

namespace stepscope {

// Differences count as shares of the expected magnitude plus the output's
// typical magnitude; see TallyJob. Integers have the tolerance 0.
struct Tolerance {
  // One element in this many may exceed `usual`, if `rare` is larger.
  static constexpr int kRarity = 128;

  double usual = 0;
  // This is larger where a last bit may tip a rounding, and infinite where it
  // may tip a comparison.
  double rare = 0;
  // A difference this small is always allowed. It covers denormals.
  double least_error = 0;
  bool tells_nan_from_infinity = true;
};

// Returns a tolerance for each output.
std::vector<Tolerance> TolerancesFor(const GpuProgram& program);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_TOLERANCES_H_
