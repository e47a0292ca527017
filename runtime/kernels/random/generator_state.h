// The state of a tf.random.Generator: a variable that holds a counter and a
// key.

#ifndef STEPSCOPE_RUNTIME_KERNELS_RANDOM_GENERATOR_STATE_H_
#define STEPSCOPE_RUNTIME_KERNELS_RANDOM_GENERATOR_STATE_H_

#include "runtime/ops/kernel.h"

namespace stepscope {

// Returns the state of the generator that is input 0, as the counter's two
// halves and the key, and moves it past this many samples.
absl::StatusOr<Tensor> ReadAndSkip(const KernelContext& context,
                                   int64_t algorithm, uint64_t samples);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_RANDOM_GENERATOR_STATE_H_
