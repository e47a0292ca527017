// Matches and replaces by RE2 patterns, which are attributes or inputs.

#include <memory>

#include "absl/strings/escaping.h"
#include "re2/re2.h"
#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/string/map_strings.h"
#include "runtime/kernels/string/text_budget.h"

namespace stepscope {
namespace {

using Pattern = std::shared_ptr<const RE2>;

absl::StatusOr<Pattern> Compile(const std::string& text) {
  auto pattern = std::make_shared<const RE2>(text, RE2::Quiet);
  if (pattern->ok()) return pattern;
  return InvalidArgument("the pattern is not a regular expression of RE2: ",
                         absl::CEscape(pattern->error()));
}

class RegexKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    auto kernel = std::make_unique<RegexKernel>();
    const Attrs& attrs = spec.attrs;
    kernel->replaces_ = attrs.Find("replace_global") != nullptr;
    kernel->is_global_ = kernel->replaces_ && attrs.Bool("replace_global");
    if (attrs.Find("rewrite") != nullptr)
      kernel->rewrite_ = attrs.String("rewrite");
    if (attrs.Find("pattern") != nullptr) {
      ASSIGN_OR_RETURN(kernel->pattern_, Compile(attrs.String("pattern")));
    }
    return kernel;
  }

  absl::Status Run(KernelContext& context) const override {
    for (int i = 1; i < context.num_inputs(); ++i)
      RETURN_IF_ERROR(Operands(context).CheckScalar(
          i, i == 1 ? "the pattern" : "the rewrite"));
    ASSIGN_OR_RETURN(const Pattern pattern,
                     pattern_ != nullptr
                         ? pattern_
                         : Compile(*context.input(1).data<std::string>()));
    if (replaces_)
      return Replace(context, *pattern,
                     context.num_inputs() > 2
                         ? *context.input(2).data<std::string>()
                         : rewrite_);
    return MapStrings<bool>(context,
                            [&](const std::string& text, bool& matches) {
                              matches = RE2::FullMatch(text, *pattern);
                              return absl::OkStatus();
                            });
  }

 private:
  absl::Status Replace(KernelContext& context, const RE2& pattern,
                       const std::string& rewrite) const {
    TextBudget budget(context);
    return MapStrings<std::string>(
        context, [&](const std::string& text, std::string& result) {
          // At worst it matches at every position, or copies the whole text for
          // each two-byte reference.
          RETURN_IF_ERROR(
              budget.CheckRoomFor((text.size() + 1.0) * (rewrite.size() + 1)));
          result = text;
          if (is_global_) {
            RE2::GlobalReplace(&result, pattern, rewrite);
          } else {
            RE2::Replace(&result, pattern, rewrite);
          }
          return budget.Spend(result.size());
        });
  }

  // Null if the pattern is an input.
  Pattern pattern_;
  std::string rewrite_;
  bool replaces_ = false;
  bool is_global_ = false;
};

const OpRegistration kOps = {
    MapStringsOp(
        "StaticRegexReplace",
        "pattern: string; rewrite: string; replace_global: bool = true",
        RegexKernel::Create),
    MapStringsOp("RegexReplace", "replace_global: bool = true",
                 RegexKernel::Create,
                 "(input: string, pattern: string, rewrite: string) -> "
                 "(output: string)"),
    MapStringsOp("StaticRegexFullMatch", "pattern: string", RegexKernel::Create,
                 "(input: string) -> (output: bool)"),
    MapStringsOp("RegexFullMatch", "", RegexKernel::Create,
                 "(input: string, pattern: string) -> (output: bool)"),
};

}  // namespace
}  // namespace stepscope
