// A look at a fetched tensor: its first values, their range and their NaNs.

#ifndef STEPSCOPE_RUNTIME_RUNNER_OUTPUT_PREVIEW_H_
#define STEPSCOPE_RUNTIME_RUNNER_OUTPUT_PREVIEW_H_

#include <string>

#include "runtime/core/tensor.h"

namespace stepscope {

// Such as "0.5, 1, 2, ...".
std::string FirstValues(const Tensor& tensor);

// One short line of ASCII, such as "0.5, 1, 2, ...; from 0.5 to 9, mean 3.1".
std::string PreviewOutput(const Tensor& tensor);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_OUTPUT_PREVIEW_H_
