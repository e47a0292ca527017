#include "runtime/kernels/string/bucket_hashes.h"

#include <algorithm>
#include <array>
#include <bit>

namespace stepscope {
namespace {

static_assert(std::endian::native == std::endian::little);

// Removes up to eight bytes from the front, and pads them with zeros.
uint64_t TakeWord(std::string_view& text) {
  std::array<char, 8> bytes = {};
  text.remove_prefix(text.copy(bytes.data(), bytes.size()));
  return std::bit_cast<uint64_t>(bytes);
}

struct SipState {
  void Rounds(int count) {
    const auto mix = [](uint64_t& sum, uint64_t& term, int turn) {
      sum += term;
      term = std::rotl(term, turn) ^ sum;
    };
    for (int i = 0; i < count; ++i) {
      mix(v[0], v[1], 13);
      mix(v[2], v[3], 16);
      v[0] = std::rotl(v[0], 32);
      mix(v[2], v[1], 17);
      mix(v[0], v[3], 21);
      v[2] = std::rotl(v[2], 32);
    }
  }

  void Absorb(uint64_t word) {
    v[3] ^= word;
    Rounds(2);
    v[0] ^= word;
  }

  std::array<uint64_t, 4> v;
};

}  // namespace

uint64_t Murmur64(std::string_view text, uint64_t seed) {
  constexpr uint64_t kFactor = 0xc6a4a7935bd1e995;
  const auto fold = [](uint64_t x) { return x ^ (x >> 47); };
  uint64_t hash = seed ^ (text.size() * kFactor);
  while (text.size() >= 8)
    hash = (hash ^ (fold(TakeWord(text) * kFactor) * kFactor)) * kFactor;
  if (!text.empty()) hash = (hash ^ TakeWord(text)) * kFactor;
  return fold(fold(hash) * kFactor);
}

uint64_t SipHash(std::string_view text, uint64_t key0, uint64_t key1) {
  SipState state{{key0 ^ 0x736f6d6570736575, key1 ^ 0x646f72616e646f6d,
                  key0 ^ 0x6c7967656e657261, key1 ^ 0x7465646279746573}};
  const uint64_t length = text.size();
  while (text.size() >= 8) state.Absorb(TakeWord(text));
  state.Absorb(TakeWord(text) | length << 56);
  state.v[2] ^= 0xff;
  state.Rounds(4);
  return state.v[0] ^ state.v[1] ^ state.v[2] ^ state.v[3];
}

}  // namespace stepscope
