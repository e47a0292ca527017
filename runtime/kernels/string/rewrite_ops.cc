// Ops that turn each string into another.

#include <algorithm>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "runtime/kernels/string/map_strings.h"
#include "unicode/locid.h"
#include "unicode/unistr.h"

namespace stepscope {
namespace {

absl::Status DecodeOne(std::string_view text, std::string& bytes) {
  if (text.size() % 4 == 0 && text.ends_with('='))
    text.remove_suffix(text.ends_with("==") ? 2 : 1);
  // Abseil alone would let white space and other padding pass.
  const auto is_digit = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_';
  };
  if (std::ranges::all_of(text, is_digit) &&
      absl::WebSafeBase64Unescape(text, &bytes))
    return absl::OkStatus();
  return InvalidArgument(
      "it is not web-safe base64, which has - and _ in place of + and /");
}

absl::Status DecodeBase64(KernelContext& context) {
  return MapStrings<std::string>(context, DecodeOne);
}

template <bool kPads>
absl::Status EncodeBase64(KernelContext& context) {
  return MapStrings<std::string>(
      context, [](const std::string& bytes, std::string& text) {
        text = absl::WebSafeBase64Escape(bytes);
        if (kPads) text.append(-text.size() % 4, '=');
        return absl::OkStatus();
      });
}

absl::StatusOr<std::unique_ptr<Kernel>> MakeEncoder(const KernelSpec& spec) {
  return MakeFunctionKernel(spec.attrs.Bool("pad") ? EncodeBase64<true>
                                                   : EncodeBase64<false>);
}

absl::Status Strip(KernelContext& context) {
  return MapStrings<std::string>(
      context, [](const std::string& text, std::string& stripped) {
        stripped = absl::StripAsciiWhitespace(text);
        return absl::OkStatus();
      });
}

template <bool kUpper>
absl::Status RecaseAscii(KernelContext& context) {
  return MapStrings<std::string>(context, [](const std::string& text,
                                             std::string& result) {
    result = kUpper ? absl::AsciiStrToUpper(text) : absl::AsciiStrToLower(text);
    return absl::OkStatus();
  });
}

template <bool kUpper>
absl::Status RecaseUtf8(KernelContext& context) {
  return MapStrings<std::string>(
      context, [](const std::string& text, std::string& result) {
        // ICU's lengths have 32 bits, and one byte may become three.
        if (text.size() > std::numeric_limits<int32_t>::max() / 3)
          return InvalidArgument("it is too long, at ", text.size(), " bytes");
        // TensorFlow also stops at a NUL.
        auto wide = icu::UnicodeString::fromUTF8(text.c_str());
        const icu::Locale& root = icu::Locale::getRoot();
        (kUpper ? wide.toUpper(root) : wide.toLower(root)).toUTF8String(result);
        return absl::OkStatus();
      });
}

template <bool kUpper>
absl::StatusOr<std::unique_ptr<Kernel>> MakeRecase(const KernelSpec& spec) {
  const std::string& encoding = spec.attrs.String("encoding");
  if (encoding.empty()) return MakeFunctionKernel(RecaseAscii<kUpper>);
  if (encoding == "utf-8") return MakeFunctionKernel(RecaseUtf8<kUpper>);
  return InvalidArgument("the encoding must be 'utf-8' or empty, not '",
                         absl::CEscape(encoding), "'");
}

const OpRegistration kOps = {
    MapStringsOp("DecodeBase64", "", FromFunction<DecodeBase64>),
    MapStringsOp("EncodeBase64", "pad: bool = false", MakeEncoder),
    MapStringsOp("StringStrip", "", FromFunction<Strip>),
    MapStringsOp("StringLower", "encoding: string = ''", MakeRecase<false>),
    MapStringsOp("StringUpper", "encoding: string = ''", MakeRecase<true>),
};

}  // namespace
}  // namespace stepscope
