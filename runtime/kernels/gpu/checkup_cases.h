// Inputs for every GPU kernel that computes or moves elements.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_CHECKUP_CASES_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_CHECKUP_CASES_H_

#include <string_view>
#include <vector>

#include "runtime/core/tensor.h"
#include "runtime/graph/attrs.h"

namespace stepscope {

// An input that the op takes as a variable is given as its value.
struct CheckupCase {
  std::string_view op;
  Attrs attrs;
  std::vector<Tensor> inputs;
};

// `dtype` is a float. The values are seeded. Sizes are odd, and large enough to
// need several blocks of threads.
std::vector<CheckupCase> CheckupCases(DType dtype);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_CHECKUP_CASES_H_
