// A random permutation that is computed one index at a time, as TensorFlow's
// index_shuffle is.

#ifndef STEPSCOPE_RUNTIME_KERNELS_RANDOM_INDEX_SHUFFLE_H_
#define STEPSCOPE_RUNTIME_KERNELS_RANDOM_INDEX_SHUFFLE_H_

#include <array>
#include <cstdint>

namespace stepscope {

// Returns where `index` goes in a permutation of [0, max_index]. `rounds` is
// even, and at least 4.
uint64_t ShuffledIndex(uint64_t index, const std::array<uint32_t, 3>& key,
                       uint64_t max_index, int rounds);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_RANDOM_INDEX_SHUFFLE_H_
