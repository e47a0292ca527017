#include "runtime/cluster/transfer_key.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// MurmurHash64A, with TensorFlow's seed.
uint64_t Hash(std::string_view text) {
  constexpr uint64_t kFactor = 0xc6a4a7935bd1e995;
  const auto fold = [](uint64_t x) { return x ^ (x >> 47); };
  uint64_t hash = 0xDECAFCAFFE ^ (text.size() * kFactor);
  while (!text.empty()) {
    uint64_t word = 0;
    const size_t bytes = std::min(text.size(), sizeof(word));
    std::memcpy(&word, text.data(), bytes);
    text.remove_prefix(bytes);
    hash ^= bytes == sizeof(word) ? fold(word * kFactor) * kFactor : word;
    hash *= kFactor;
  }
  return fold(fold(hash) * kFactor);
}

uint64_t Combine(uint64_t a, uint64_t b) {
  return a ^ (b + 0x9e3779b97f4a7800 + (a << 10) + (a >> 4));
}

}  // namespace

uint64_t LoopPosition::FrameOf(std::string_view frame_name) const {
  return Combine(frame, Combine(iteration, Hash(frame_name)));
}

TransferKey TransferKey::OfNode(const Attrs& attrs) {
  return {attrs.String("send_device"),
          static_cast<uint64_t>(attrs.Int("send_device_incarnation")),
          attrs.String("recv_device"), attrs.String("tensor_name")};
}

absl::StatusOr<TransferKey> TransferKey::Parse(std::string_view text) {
  const std::vector<std::string_view> parts = absl::StrSplit(text, ';');
  if (parts.size() == 5) {
    TransferKey key = {std::string(parts[0]), 0, std::string(parts[2]),
                       std::string(parts[3])};
    const std::pair<std::string_view, std::string_view> position =
        absl::StrSplit(parts[4], absl::MaxSplits(':', 1));
    if (absl::SimpleHexAtoi(parts[1], &key.incarnation) &&
        absl::SimpleAtoi(position.first, &key.position.frame) &&
        absl::SimpleAtoi(position.second, &key.position.iteration))
      return key;
  }
  return InvalidArgument("'", text,
                         "' is not a rendezvous key, which has the form "
                         "SOURCE;INCARNATION;DESTINATION;NAME;FRAME:ITERATION");
}

std::string TransferKey::ToString() const {
  return absl::StrCat(source, ";", absl::Hex(incarnation, absl::kZeroPad16),
                      ";", destination, ";", tensor_name, ";", position.frame,
                      ":", position.iteration);
}

}  // namespace stepscope
