// FarmHash's Fingerprint64, by which TensorFlow assigns strings to buckets.
// Trained embeddings depend on its every bit.

#ifndef STEPSCOPE_RUNTIME_KERNELS_STRING_FINGERPRINT_H_
#define STEPSCOPE_RUNTIME_KERNELS_STRING_FINGERPRINT_H_

#include <cstdint>
#include <string_view>

namespace stepscope {

uint64_t Fingerprint64(std::string_view text);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_STRING_FINGERPRINT_H_
