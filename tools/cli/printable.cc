#include "tools/cli/printable.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "utf8_validity.h"

namespace stepscope {
namespace {

// `text` is valid UTF-8, whose bytes sort as its code points do.
bool StartsWithControl(std::string_view text) {
  const auto within = [text](std::string_view first, std::string_view last) {
    const std::string_view start = text.substr(0, first.size());
    return start >= first && start <= last;
  };
  // After ASCII's: U+0080 to 009F, U+2028 to 202E and U+2066 to 2069.
  return absl::ascii_iscntrl(text[0]) || within("\xC2\x80", "\xC2\x9F") ||
         within("\xE2\x80\xA8", "\xE2\x80\xAE") ||
         within("\xE2\x81\xA6", "\xE2\x81\xA9");
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    // No character is longer. Once a first byte is escaped, the rest of its
    // character is no longer valid, and is escaped too.
    constexpr size_t kMaxCharacterBytes = 4;
    const std::string_view valid = text.substr(
        0,
        utf8_range::SpanStructurallyValid(text.substr(0, kMaxCharacterBytes)));
    size_t length = 1;
    if (valid.empty() || StartsWithControl(valid)) {
      absl::StrAppendFormat(&printable, "\\x%02x",
                            static_cast<uint8_t>(text[0]));
    } else {
      while (length < valid.size() && (valid[length] & 0xC0) == 0x80) ++length;
      printable += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return printable;
}

std::string PrintableParagraph(std::string_view text) {
  std::string paragraph;
  bool quoted = false;
  size_t line = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    // An apostrophe, as in "the node's input", opens nothing.
    if (text[at] == '\'')
      quoted = !quoted && (at == 0 || !absl::ascii_isalnum(text[at - 1]));
    if (text[at] != '\n' || quoted) continue;
    paragraph += Printable(text.substr(line, at - line)) + "\n  ";
    line = at + 1;
  }
  return paragraph + Printable(text.substr(line));
}

}  // namespace stepscope
