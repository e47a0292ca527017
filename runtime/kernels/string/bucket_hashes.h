// The hashes of StringToHashBucket and StringToHashBucketStrong. fingerprint.h
// has the hash of StringToHashBucketFast.

#ifndef STEPSCOPE_RUNTIME_KERNELS_STRING_BUCKET_HASHES_H_
#define STEPSCOPE_RUNTIME_KERNELS_STRING_BUCKET_HASHES_H_

#include <cstdint>
#include <string_view>

namespace stepscope {

// MurmurHash64A.
uint64_t Murmur64(std::string_view text, uint64_t seed);

// SipHash-2-4 (Aumasson and Bernstein, 2012).
uint64_t SipHash(std::string_view text, uint64_t key0, uint64_t key1);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_STRING_BUCKET_HASHES_H_
