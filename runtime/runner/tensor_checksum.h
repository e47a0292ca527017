// The checksum by which a run recognises an input's value when it is repeated.

#ifndef STEPSCOPE_RUNTIME_RUNNER_TENSOR_CHECKSUM_H_
#define STEPSCOPE_RUNTIME_RUNNER_TENSOR_CHECKSUM_H_

#include <cstddef>
#include <cstdint>

#include "runtime/core/tensor.h"

namespace stepscope {

struct SerializedSummary {
  size_t bytes = 0;
  uint32_t crc32c = 0;
};

// Gives the size and the checksum that the tensor would have as a serialized
// TensorProto. It does not serialize the tensor, which may be very large.
SerializedSummary SummarizeSerialized(const Tensor& tensor);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_TENSOR_CHECKSUM_H_
