// Finds out which dtypes an op takes, by running it with each of them. No list
// of an op's dtypes exists anywhere else: its kernel alone decides.

#ifndef STEPSCOPE_TESTS_CONFORMANCE_DTYPE_PROBE_H_
#define STEPSCOPE_TESTS_CONFORMANCE_DTYPE_PROBE_H_

#include <map>
#include <set>
#include <string>

#include "runtime/ops/registry.h"

namespace stepscope {

struct DeviceSupport {
  bool has_kernel = false;
  // For each type attribute, the dtypes that work with at least one choice of
  // the op's other type attributes.
  std::map<std::string, std::set<DType>> dtypes;
};

struct OpSupport {
  DeviceSupport cpu;
  // The part of `cpu` for which placement finds a GPU kernel.
  DeviceSupport gpu;
  // This is false if the probe could not invent valid inputs, such as a queue
  // or a checkpoint. The dtypes are then those for which the kernel can be
  // made.
  bool was_run = false;
};

// The result is the same in every call.
OpSupport ProbeDTypes(const Op& op);

}  // namespace stepscope

#endif  // STEPSCOPE_TESTS_CONFORMANCE_DTYPE_PROBE_H_
