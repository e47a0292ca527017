#include "runtime/kernels/string/fingerprint.h"

#include <bit>
#include <cstring>
#include <utility>

namespace stepscope {
namespace {

using std::rotr;

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t kPrime0 = 0xc3a5c85c97cb3127;
constexpr uint64_t kPrime1 = 0xb492b66fbe98f273;
constexpr uint64_t kPrime2 = 0x9ae16a3b2f90404f;
constexpr size_t kBlockBytes = 64;

template <typename T = uint64_t>
uint64_t Load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(value));
  return value;
}

uint64_t Fold(uint64_t x) { return x ^ (x >> 47); }

uint64_t Combine(uint64_t first, uint64_t second, uint64_t factor) {
  return Fold((second ^ Fold((first ^ second) * factor)) * factor) * factor;
}

uint64_t FactorOfLength(size_t size) { return kPrime2 + 2 * size; }

uint64_t HashUpTo16(const char* begin, size_t size) {
  const char* end = begin + size;
  const uint64_t factor = FactorOfLength(size);
  if (size >= 8) {
    const uint64_t head = Load(begin) + kPrime2;
    const uint64_t tail = Load(end - 8);
    return Combine(rotr(tail, 37) * factor + head,
                   (rotr(head, 25) + tail) * factor, factor);
  }
  if (size >= 4) {
    return Combine(size + (Load<uint32_t>(begin) << 3), Load<uint32_t>(end - 4),
                   factor);
  }
  if (size == 0) return kPrime2;
  const uint64_t front =
      Load<uint8_t>(begin) + (Load<uint8_t>(begin + size / 2) << 8);
  const uint64_t back = size + (Load<uint8_t>(end - 1) << 2);
  return Fold((front * kPrime2) ^ (back * kPrime0)) * kPrime2;
}

// One round on the first and last 16 bytes, and past 32 bytes another on the 16
// next to each.
uint64_t HashUpTo64(const char* begin, size_t size) {
  const char* end = begin + size;
  const uint64_t factor = FactorOfLength(size);
  const auto stir = [](uint64_t front, uint64_t last, uint64_t before_last) {
    return rotr(front, 43) + rotr(last, 30) + before_last;
  };

  const uint64_t head = Load(begin) * (size <= 32 ? kPrime1 : kPrime2);
  const uint64_t neck = Load(begin + 8);
  const uint64_t tail = Load(end - 8) * factor;
  const uint64_t stirred = stir(head + neck, tail, Load(end - 16) * kPrime2);
  const uint64_t outer =
      Combine(stirred, head + rotr(neck + kPrime2, 18) + tail, factor);
  if (size <= 32) return outer;

  const uint64_t third = Load(begin + 16) * factor;
  const uint64_t fourth = Load(begin + 24);
  const uint64_t inner = (stirred + Load(end - 32)) * factor;
  return Combine(stir(third + fourth, inner, (outer + Load(end - 24)) * factor),
                 third + rotr(fourth + head, 18) + inner, factor);
}

// The digest of half a block.
struct Lane {
  uint64_t sum = 0;
  uint64_t mix = 0;
};

Lane Digest(const char* half, uint64_t sum_seed, uint64_t mix_seed) {
  const uint64_t first = sum_seed + Load(half);
  const uint64_t three = first + Load(half + 8) + Load(half + 16);
  const uint64_t last = Load(half + 24);
  return {three + last,
          rotr(mix_seed + first + last, 21) + rotr(three, 44) + first};
}

// The state for a text of more than one block.
class BlockHasher {
 public:
  explicit BlockHasher(const char* begin)
      : x_(kSeed * kPrime2 + Load(begin)),
        y_(kSeed * kPrime1 + 113),
        z_(Fold(y_ * kPrime2 + 113) * kPrime2) {}

  void Absorb(const char* block, uint64_t factor = kPrime1,
              uint64_t weight = 1) {
    x_ = (rotr(x_ + y_ + low_.sum + Load(block + 8), 37) * factor) ^
         (high_.mix * weight);
    y_ = rotr(y_ + low_.mix + Load(block + 48), 42) * factor +
         low_.sum * weight + Load(block + 40);
    z_ = rotr(z_ + high_.sum, 33) * factor;
    low_ = Digest(block, low_.mix * factor, x_ + high_.sum);
    high_ = Digest(block + 32, z_ + high_.mix, y_ + Load(block + 16));
    std::swap(x_, z_);
  }

  // The last block ends with the text, so it may overlap the previous block.
  uint64_t Finish(const char* block, size_t text_size) {
    const uint64_t factor = kPrime1 + 2 * (z_ & 0xff);
    high_.sum += (text_size - 1) % kBlockBytes;
    low_.sum += high_.sum;
    high_.sum += low_.sum;
    Absorb(block, factor, /*weight=*/9);
    return Combine(
        Combine(low_.sum, high_.sum, factor) + Fold(y_) * kPrime0 + z_,
        Combine(low_.mix, high_.mix, factor) + x_, factor);
  }

 private:
  static constexpr uint64_t kSeed = 81;

  uint64_t x_;
  uint64_t y_;
  uint64_t z_;
  Lane low_;
  Lane high_;
};

}  // namespace

uint64_t Fingerprint64(std::string_view text) {
  const char* begin = text.data();
  const size_t size = text.size();
  if (size <= 16) return HashUpTo16(begin, size);
  if (size <= kBlockBytes) return HashUpTo64(begin, size);
  BlockHasher hasher(begin);
  for (size_t at = 0; at + kBlockBytes < size; at += kBlockBytes)
    hasher.Absorb(begin + at);
  return hasher.Finish(begin + size - kBlockBytes, size);
}

}  // namespace stepscope
