#include "daemon/transport/wire_message.h"

#include <utf8_validity.h>

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace stepscope {
namespace {

constexpr std::string_view kGap = " [...] ";

// How many bytes from `first` on take at most `budget` once encoded.
template <typename Iterator>
size_t CountFitting(const Iterator& first, const Iterator& last,
                    size_t budget) {
  size_t encoded = 0;
  return std::find_if(first, last,
                      [&](char byte) {
                        const bool plain =
                            byte >= ' ' && byte <= '~' && byte != '%';
                        encoded += plain ? 1 : 3;
                        return encoded > budget;
                      }) -
         first;
}

std::string ReplaceInvalidBytes(std::string text) {
  std::string_view rest = text;
  while (true) {
    rest.remove_prefix(utf8_range::SpanStructurallyValid(rest));
    if (rest.empty()) return text;
    text[text.size() - rest.size()] = '?';
  }
}

}  // namespace

std::string ToWireMessage(std::string_view message) {
  if (CountFitting(message.begin(), message.end(), kMaxWireMessageBytes) ==
      message.size()) {
    return ReplaceInvalidBytes(std::string(message));
  }
  constexpr size_t kHalf = (kMaxWireMessageBytes - kGap.size()) / 2;
  const size_t head = CountFitting(message.begin(), message.end(), kHalf);
  const size_t tail = CountFitting(message.rbegin(), message.rend(), kHalf);
  return ReplaceInvalidBytes(absl::StrCat(
      message.substr(0, head), kGap, message.substr(message.size() - tail)));
}

}  // namespace stepscope
