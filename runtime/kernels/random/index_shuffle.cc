#include "runtime/kernels/random/index_shuffle.h"

#include <algorithm>
#include <bit>

#include "absl/container/inlined_vector.h"

namespace stepscope {
namespace {

// The Simon block cipher (Beaulieu et al., 2013), with words of any width.
class Simon {
 public:
  Simon(int word_bits, const std::array<uint32_t, 3>& key, int rounds)
      : bits_(word_bits), mask_((uint64_t{1} << word_bits) - 1) {
    for (const uint32_t word : key) keys_.push_back(word & mask_);
    uint64_t sequence = 0x7369f885192c0ef5 & mask_;
    for (int i = 3; i < rounds; ++i, sequence >>= 1) {
      keys_.push_back((0xfffffffc & mask_) ^ (sequence & 1) ^ keys_[i - 3] ^
                      Rotated(keys_[i - 1], bits_ - 3) ^
                      Rotated(keys_[i - 1], bits_ - 4));
    }
  }

  uint64_t Encrypt(uint64_t block) const {
    uint64_t left = block >> bits_ & mask_;
    uint64_t right = block & mask_;
    for (size_t i = 0; i < keys_.size(); i += 2) {
      left ^= Mixed(right) ^ keys_[i];
      right ^= Mixed(left) ^ keys_[i + 1];
    }
    return left << bits_ | right;
  }

 private:
  uint64_t Rotated(uint64_t word, int left) const {
    return (word << left | word >> (bits_ - left)) & mask_;
  }
  uint64_t Mixed(uint64_t word) const {
    return (Rotated(word, 1) & Rotated(word, 8)) ^ Rotated(word, 2);
  }

  const int bits_;
  const uint64_t mask_;
  absl::InlinedVector<uint64_t, 8> keys_;
};

}  // namespace

uint64_t ShuffledIndex(uint64_t index, const std::array<uint32_t, 3>& key,
                       uint64_t max_index, int rounds) {
  constexpr int kLeastWordBits = 8;
  const Simon cipher(
      std::max<int>((std::bit_width(max_index) + 1) / 2, kLeastWordBits), key,
      rounds);
  // The cipher permutes a larger range, so its cycle is followed back into
  // ours.
  do {
    index = cipher.Encrypt(index);
  } while (index > max_index);
  return index;
}

}  // namespace stepscope
