// Ops that split each string of a vector into a row of a sparse matrix.

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

using Emit = absl::FunctionRef<void(std::string_view token)>;

absl::Status CheckRanks(const Shape& input, const Shape& separator) {
  RETURN_IF_ERROR(WithRank(input, 1, "the input").status());
  return WithRank(separator, 0, "the separator").status();
}

absl::Status SplitShape(const ShapeContext& context) {
  context.outputs[0] = {kUnknownDim, 2};
  context.outputs[1] = {kUnknownDim};
  context.outputs[2] = {2};
  return CheckRanks(context.inputs[0], context.inputs[1]);
}

class SplitKernel : public Kernel {
 public:
  absl::Status Run(KernelContext& context) const final {
    RETURN_IF_ERROR(
        CheckRanks(context.input(0).shape(), context.input(1).shape()));
    const auto texts = context.input(0).values<std::string>();
    const std::string& separator = context.input(1).data<std::string>()[0];

    // Splits twice, so that only the outputs take memory.
    int64_t total = 0;
    for (const std::string& text : texts)
      Split(text, separator, [&](std::string_view) { ++total; });
    ASSIGN_OR_RETURN(Tensor * indices,
                     context.AllocateOutput(0, DType::kInt64, {total, 2}));
    ASSIGN_OR_RETURN(Tensor * values,
                     context.AllocateOutput(1, DType::kString, {total}));
    ASSIGN_OR_RETURN(Tensor * shape,
                     context.AllocateOutput(2, DType::kInt64, {2}));

    auto* index = indices->mutable_data<int64_t>();
    auto* value = values->mutable_data<std::string>();
    int64_t widest = 0;
    for (int64_t row = 0; row < std::ssize(texts); ++row) {
      int64_t column = 0;
      Split(texts[row], separator, [&](std::string_view token) {
        *index++ = row;
        *index++ = column++;
        *value++ = token;
      });
      widest = std::max(widest, column);
    }
    shape->mutable_data<int64_t>()[0] = std::ssize(texts);
    shape->mutable_data<int64_t>()[1] = widest;
    return absl::OkStatus();
  }

 private:
  virtual void Split(std::string_view text, std::string_view separator,
                     Emit emit) const = 0;
};

// Each byte of the separator is a delimiter; with none, each byte is a token.
class SplitAtBytesKernel final : public SplitKernel {
 public:
  explicit SplitAtBytesKernel(const KernelSpec& spec)
      : skip_empty_(spec.attrs.Bool("skip_empty")) {}

 private:
  void Split(std::string_view text, std::string_view separator,
             Emit emit) const override {
    if (text.empty()) return;
    for (const std::string_view token :
         absl::StrSplit(text, absl::ByAnyChar(separator))) {
      if (!token.empty() || !skip_empty_) emit(token);
    }
  }

  const bool skip_empty_;
};

// The whole separator is the delimiter; with none, any run of white space is.
class SplitAtTextKernel final : public SplitKernel {
 public:
  explicit SplitAtTextKernel(const KernelSpec& spec)
      : max_splits_(spec.attrs.Int("maxsplit")) {}

 private:
  void Split(std::string_view text, std::string_view separator,
             Emit emit) const override {
    for (int64_t splits = 0; splits != max_splits_; ++splits) {
      if (separator.empty()) {
        text = absl::StripLeadingAsciiWhitespace(text);
        if (text.empty()) return;
        const size_t end =
            std::ranges::find_if(text, absl::ascii_isspace) - text.begin();
        emit(text.substr(0, end));
        text = absl::StripLeadingAsciiWhitespace(text.substr(end));
      } else {
        const size_t end = text.find(separator);
        if (end == std::string_view::npos) break;
        emit(text.substr(0, end));
        text.remove_prefix(end + separator.size());
      }
    }
    emit(text);
  }

  // Negative for no limit.
  const int64_t max_splits_;
};

const OpRegistration kOps = {
    {.name = "StringSplit",
     .signature = "(input: string, delimiter: string) -> "
                  "(indices: int64, values: string, shape: int64)",
     .attrs = "skip_empty: bool = true",
     .shape = SplitShape,
     .cost = FlopsPerOutput<0>,
     .cpu = Construct<SplitAtBytesKernel>},
    {.name = "StringSplitV2",
     .signature = "(input: string, sep: string) -> "
                  "(indices: int64, values: string, shape: int64)",
     .attrs = "maxsplit: int = -1",
     .shape = SplitShape,
     .cost = FlopsPerOutput<0>,
     .cpu = Construct<SplitAtTextKernel>},
};

}  // namespace
}  // namespace stepscope
