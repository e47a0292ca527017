// Philox4x32-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3",
// 2011). Each block of the stream is a function of its position, so threads can
// start anywhere, and the values do not depend on how the work is split.

#ifndef STEPSCOPE_RUNTIME_OPS_PORTABLE_PHILOX_H_
#define STEPSCOPE_RUNTIME_OPS_PORTABLE_PHILOX_H_

#include <array>
#include <cstddef>
#include <cstdint>

namespace stepscope {

// All of it is constexpr, which lets a GPU's kernels call it.
class Philox {
 public:
  // `stream` is the upper half of the counter, and `position` the lower half.
  // TensorFlow's `seed` is the key and its `seed2` is the stream.
  constexpr Philox(uint64_t key, uint64_t stream, uint64_t position)
      : key_(key), stream_(stream), position_(position) {}

  // Returns a generator that starts `blocks` blocks after this generator's next
  // block.
  constexpr Philox Skipped(uint64_t blocks) const {
    const uint64_t position = position_ + blocks;
    return {key_, stream_ + (position < blocks ? 1 : 0), position};
  }

  // The key, and the low and high halves of the next block's counter.
  constexpr std::array<uint64_t, 3> State() const {
    return {key_, position_, stream_};
  }

  // Each block has four words.
  constexpr uint32_t NextWord() {
    if (words_used_ == block_.size()) NextBlock();
    return block_[words_used_++];
  }

  // Returns one word for a 32-bit type. For a 64-bit type it joins two words,
  // of which the first is the lower half.
  template <typename Unsigned>
  constexpr Unsigned NextBits() {
    Unsigned bits = NextWord();
    if constexpr (sizeof(Unsigned) == 8) bits |= Unsigned{NextWord()} << 32;
    return bits;
  }

 private:
  static constexpr uint32_t Low(uint64_t x) { return static_cast<uint32_t>(x); }
  static constexpr uint32_t High(uint64_t x) {
    return static_cast<uint32_t>(x >> 32);
  }

  constexpr void NextBlock() {
    std::array<uint32_t, 4> x = {Low(position_), High(position_), Low(stream_),
                                 High(stream_)};
    uint32_t key0 = Low(key_);
    uint32_t key1 = High(key_);
    for (int round = 0; round < 10; ++round) {
      const uint64_t first = uint64_t{0xD2511F53} * x[0];
      const uint64_t second = uint64_t{0xCD9E8D57} * x[2];
      x = {High(second) ^ x[1] ^ key0, Low(second), High(first) ^ x[3] ^ key1,
           Low(first)};
      key0 += 0x9E3779B9;
      key1 += 0xBB67AE85;
    }
    block_ = x;
    words_used_ = 0;
    if (++position_ == 0) ++stream_;
  }

  uint64_t key_;
  uint64_t stream_;
  uint64_t position_;
  std::array<uint32_t, 4> block_ = {};
  size_t words_used_ = block_.size();
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_PORTABLE_PHILOX_H_
