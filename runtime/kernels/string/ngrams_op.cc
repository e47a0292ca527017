// StringNGrams, which slides windows over each padded row of a ragged tensor
// and joins the tokens in them.

#include <algorithm>
#include <limits>

#include "runtime/kernels/string/text_budget.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr int64_t kMaxInt32 = std::numeric_limits<int32_t>::max();

using Tokens = absl::Span<const std::string>;

// The n-grams of one width in one row.
struct Windows {
  int64_t width;
  // The pads on each side of the row.
  int64_t padding;
  int64_t count;
};

absl::Status CheckSplits(const Dims& splits, int64_t num_tokens) {
  if (splits.empty() || (splits.front() == 0 && splits.back() == num_tokens &&
                         std::ranges::is_sorted(splits)))
    return absl::OkStatus();
  return InvalidArgument("the splits must rise from 0 to ", num_tokens,
                         ", the number of tokens");
}

class NGramsKernel final : public Kernel {
 public:
  explicit NGramsKernel(const KernelSpec& spec)
      : widths_(spec.attrs.Ints("ngram_widths")),
        separator_(spec.attrs.String("separator")),
        left_pad_(spec.attrs.String("left_pad")),
        right_pad_(spec.attrs.String("right_pad")),
        pad_width_(spec.attrs.Int("pad_width")),
        keep_short_rows_(spec.attrs.Bool("preserve_short_sequences")) {}

  absl::Status Run(KernelContext& context) const override {
    RETURN_IF_ERROR(CheckWidths());
    const Tokens tokens = context.input(0).values<std::string>();
    ASSIGN_OR_RETURN(const Dims splits, ToIntegers(context.input(1)));
    RETURN_IF_ERROR(CheckSplits(splits, std::ssize(tokens)));
    Dims starts(splits.size(), 0);
    if (tokens.empty() || splits.empty()) {
      RETURN_IF_ERROR(SetSplits(context, starts));
      return context.AllocateOutput(0, DType::kString, {std::ssize(tokens)})
          .status();
    }

    const int64_t rows = std::ssize(splits) - 1;
    const auto row_at = [&](int64_t row) {
      return tokens.subspan(splits[row], splits[row + 1] - splits[row]);
    };
    TextBudget budget(context);
    double total_bytes = 0;
    for (int64_t row = 0; row < rows; ++row) {
      RETURN_IF_ERROR(context.resources().cancellation.status());
      ASSIGN_OR_RETURN(const int64_t count, Measure(row_at(row), total_bytes));
      RETURN_IF_ERROR(budget.CheckRoomFor(total_bytes));
      starts[row + 1] = starts[row] + count;
    }
    RETURN_IF_ERROR(SetSplits(context, starts));
    ASSIGN_OR_RETURN(Tensor * output, context.AllocateOutput(0, DType::kString,
                                                             {starts.back()}));
    auto* ngrams = output->mutable_data<std::string>();
    context.pool().ParallelFor(rows, /*cycles_each=*/10 * total_bytes / rows,
                               [&](int64_t begin, int64_t end) {
                                 for (int64_t row = begin; row < end; ++row)
                                   Write(row_at(row), ngrams + starts[row]);
                               });
    return absl::OkStatus();
  }

 private:
  absl::Status CheckWidths() const {
    for (const int64_t width : widths_) {
      if (width < 1 || width > kMaxInt32) {
        return InvalidArgument("the n-gram widths must be between 1 and ",
                               kMaxInt32, ", not ", width);
      }
    }
    if (pad_width_ <= kMaxInt32) return absl::OkStatus();
    return InvalidArgument("'pad_width' may not pass ", kMaxInt32);
  }

  // Visits the widths that fit a row, in order. Returns the n-grams in all.
  int64_t VisitWindows(int64_t length,
                       absl::FunctionRef<void(const Windows&)> visit) const {
    int64_t total = 0;
    for (const int64_t width : widths_) {
      const int64_t padding =
          pad_width_ < 0 ? width - 1 : std::min(pad_width_, width - 1);
      const int64_t count = length + 2 * padding - width + 1;
      if (count <= 0) continue;
      visit({width, padding, count});
      total += count;
    }
    if (total > 0 || length == 0 || !keep_short_rows_ || pad_width_ < 0)
      return total;
    visit({length + 2 * pad_width_, pad_width_, 1});
    return 1;
  }

  // Counts the row's n-grams, and adds a bound on their size to `bytes`. An
  // empty token counts as a byte, so that this bounds the time too.
  absl::StatusOr<int64_t> Measure(Tokens row, double& bytes) const {
    double row_bytes = 0;
    for (const std::string& token : row) row_bytes += token.size();
    const double pad_bytes = left_pad_.size() + right_pad_.size();
    int64_t most_padding = 0;
    const int64_t count = VisitWindows(std::ssize(row), [&](const Windows& w) {
      bytes += (separator_.size() + 1.0) * w.width * w.count +
               (row_bytes + pad_bytes * w.padding) * std::min(w.width, w.count);
      most_padding = std::max(most_padding, w.padding);
    });
    if (most_padding > kMaxInt32 / 2)
      return InvalidArgument("a padding of ", most_padding, " is too wide");
    if (count == 0 && keep_short_rows_ && !row.empty()) {
      return InvalidArgument(
          "with no n-gram widths, 'preserve_short_sequences' needs a "
          "'pad_width' of 0 or more");
    }
    return count;
  }

  void Write(Tokens row, std::string* ngram) const {
    const int64_t length = std::ssize(row);
    VisitWindows(length, [&](const Windows& w) {
      for (int64_t first = -w.padding; first < w.count - w.padding; ++first) {
        for (int64_t i = first; i < first + w.width; ++i) {
          if (i > first) *ngram += separator_;
          *ngram += i < 0 ? left_pad_ : i < length ? row[i] : right_pad_;
        }
        ++ngram;
      }
    });
  }

  static absl::Status SetSplits(KernelContext& context, const Dims& starts) {
    const Tensor& like = context.input(1);
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(1, like.dtype(), like.shape()));
    return VisitDType(kIndexTypes, like.dtype(), [&]<typename T>() {
      if (!starts.empty() && starts.back() > std::numeric_limits<T>::max())
        return InvalidArgument(starts.back(), " n-grams need int64 splits");
      std::ranges::copy(starts, output->mutable_data<T>());
      return absl::OkStatus();
    });
  }

  const std::vector<int64_t> widths_;
  const std::string separator_;
  const std::string left_pad_;
  const std::string right_pad_;
  // A negative width means as many pads as still leave one token in the n-gram.
  const int64_t pad_width_;
  const bool keep_short_rows_;
};

absl::Status NGramsShape(const ShapeContext& context) {
  context.outputs[0] = {kUnknownDim};
  context.outputs[1] = context.inputs[1];
  return absl::OkStatus();
}

const OpRegistration kOps = {
    {.name = "StringNGrams",
     .signature = "(data: string, data_splits: Tsplits) -> "
                  "(ngrams: string, ngrams_splits: Tsplits)",
     .attrs = "separator: string; ngram_widths: list(int) >= 0; "
              "left_pad: string; right_pad: string; pad_width: int; "
              "preserve_short_sequences: bool; Tsplits: type = int64",
     .shape = NGramsShape,
     .cost = FlopsPerOutput<0>,
     .cpu = Construct<NGramsKernel>},
};

}  // namespace
}  // namespace stepscope
