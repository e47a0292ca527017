// Ops that turn each string into another.

#include <algorithm>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "re2/re2.h"
#include "runtime/kernels/string/text_budget.h"
#include "runtime/ops/op.h"
#include "unicode/locid.h"
#include "unicode/unistr.h"

namespace stepscope {
namespace {

// `rewrite` gets an input element, and its output element, which is empty.
absl::Status RewriteEach(
    KernelContext& context,
    absl::FunctionRef<absl::Status(const std::string&, std::string&)> rewrite) {
  const Tensor& input = context.input(0);
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(0, DType::kString, input.shape()));
  for (int64_t i = 0; i < input.num_elements(); ++i) {
    RETURN_IF_ERROR(context.resources().cancellation.status());
    const absl::Status status = rewrite(input.data<std::string>()[i],
                                        output->mutable_data<std::string>()[i]);
    if (!status.ok()) return WithContext(status, absl::StrCat("element ", i));
  }
  return absl::OkStatus();
}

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
  return RewriteEach(context, DecodeOne);
}

absl::Status LowerAscii(KernelContext& context) {
  return RewriteEach(context, [](const std::string& text, std::string& lower) {
    lower = absl::AsciiStrToLower(text);
    return absl::OkStatus();
  });
}

absl::Status LowerUtf8(KernelContext& context) {
  return RewriteEach(context, [](const std::string& text, std::string& lower) {
    // ICU's lengths have 32 bits, and one byte may become three.
    if (text.size() > std::numeric_limits<int32_t>::max() / 3)
      return InvalidArgument("it is too long, at ", text.size(), " bytes");
    // TensorFlow also stops at a NUL.
    icu::UnicodeString::fromUTF8(text.c_str())
        .toLower(icu::Locale::getRoot())
        .toUTF8String(lower);
    return absl::OkStatus();
  });
}

absl::StatusOr<std::unique_ptr<Kernel>> MakeLower(const KernelSpec& spec) {
  const std::string& encoding = spec.attrs.String("encoding");
  if (encoding.empty()) return MakeFunctionKernel(LowerAscii);
  if (encoding == "utf-8") return MakeFunctionKernel(LowerUtf8);
  return InvalidArgument("the encoding must be 'utf-8' or empty, not '",
                         absl::CEscape(encoding), "'");
}

class RegexReplaceKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    std::unique_ptr<RegexReplaceKernel> kernel(
        new RegexReplaceKernel(spec.attrs));
    if (kernel->pattern_.ok()) return kernel;
    return InvalidArgument("the pattern is not a regular expression of RE2: ",
                           absl::CEscape(kernel->pattern_.error()));
  }

  absl::Status Run(KernelContext& context) const override {
    TextBudget budget(context);
    return RewriteEach(
        context, [&](const std::string& text, std::string& result) {
          // At worst it matches at every position, or copies the whole text for
          // each two-byte reference.
          RETURN_IF_ERROR(
              budget.CheckRoomFor((text.size() + 1.0) * (rewrite_.size() + 1)));
          result = text;
          if (is_global_) {
            RE2::GlobalReplace(&result, pattern_, rewrite_);
          } else {
            RE2::Replace(&result, pattern_, rewrite_);
          }
          return budget.Spend(result.size());
        });
  }

 private:
  explicit RegexReplaceKernel(const Attrs& attrs)
      : pattern_(attrs.String("pattern"), RE2::Quiet),
        rewrite_(attrs.String("rewrite")),
        is_global_(attrs.Bool("replace_global")) {}

  const RE2 pattern_;
  const std::string rewrite_;
  const bool is_global_;
};

const OpRegistration kOps = {
    {.name = "DecodeBase64",
     .signature = "(input: string) -> (output: string)",
     .shape = SameShapeAsInput,
     .cost = CopyCost,
     .cpu = FromFunction<DecodeBase64>},
    {.name = "StaticRegexReplace",
     .signature = "(input: string) -> (output: string)",
     .attrs = "pattern: string; rewrite: string; replace_global: bool = true",
     .shape = SameShapeAsInput,
     .cost = CopyCost,
     .cpu = RegexReplaceKernel::Create},
    {.name = "StringLower",
     .signature = "(input: string) -> (output: string)",
     .attrs = "encoding: string = ''",
     .shape = SameShapeAsInput,
     .cost = CopyCost,
     .cpu = MakeLower},
};

}  // namespace
}  // namespace stepscope
