// The builder of RepeatDataset, of which other dataset ops are made too.

#ifndef STEPSCOPE_RUNTIME_KERNELS_DATA_SEQUENCE_OPS_H_
#define STEPSCOPE_RUNTIME_KERNELS_DATA_SEQUENCE_OPS_H_

#include "runtime/kernels/data/dataset.h"

namespace stepscope {

// The node's inputs are a dataset and a count. A negative count means for ever.
absl::Status RepeatDataset(const DatasetNode& node, Dataset& dataset);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_DATA_SEQUENCE_OPS_H_
