// Ops that show tensors to the user: in an error, in the daemon's log, or as a
// string.

#include <atomic>
#include <cfloat>
#include <charconv>
#include <cstdio>
#include <type_traits>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "runtime/formats/checkpoint/confined_file.h"
#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/string/text_budget.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// Of a failure's message, which a long string must not swamp.
constexpr size_t kMaxMessageBytes = 2000;

template <typename T>
std::string ToText(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return absl::CEscape(value.substr(0, kMaxMessageBytes));
  } else if constexpr (std::is_integral_v<T>) {
    return absl::StrCat(+value);
  } else {
    return absl::StrCat(static_cast<double>(value));
  }
}

constexpr auto kShownTypes = kRealTypes + Types<bool, std::string>();

// The first `shown` elements, or all if that is negative.
absl::StatusOr<std::string> Summary(const Tensor& tensor, int64_t shown) {
  return VisitDType(kShownTypes, tensor.dtype(),
                    [&]<typename T>() -> absl::StatusOr<std::string> {
                      std::string text;
                      for (int64_t i = 0; i < tensor.num_elements(); ++i) {
                        if (i == shown || text.size() > kMaxMessageBytes)
                          return text + "...";
                        absl::StrAppend(&text, i > 0 ? " " : "",
                                        ToText(tensor.data<T>()[i]));
                      }
                      return text;
                    });
}

// Adds a summary of each input after the first.
std::string WithSummaries(std::string message, const KernelContext& context,
                          int64_t shown) {
  for (int i = 1; i < context.num_inputs() && message.size() < kMaxMessageBytes;
       ++i) {
    absl::StrAppend(
        &message, " [",
        Summary(context.input(i), shown).value_or(context.input(i).Describe()),
        "]");
  }
  return message;
}

void Log(const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

class Assert final : public Kernel {
 public:
  explicit Assert(const KernelSpec& spec)
      : shown_(spec.attrs.Int("summarize")) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& condition = context.input(0);
    if (condition.num_elements() != 1 || condition.rank() > 1) {
      return InvalidArgument(
          "the condition must be a scalar, but its shape is ",
          condition.shape());
    }
    if (*condition.data<bool>()) return absl::OkStatus();
    return absl::InvalidArgumentError(
        WithSummaries("assertion failed:", context, shown_));
  }

 private:
  // The elements of each tensor; all of them if negative.
  const int64_t shown_;
};

class Print final : public Kernel {
 public:
  explicit Print(const KernelSpec& spec)
      : message_(spec.attrs.String("message")),
        shown_(spec.attrs.Int("summarize")),
        limit_(spec.attrs.Int("first_n")) {}

  absl::Status Run(KernelContext& context) const override {
    if (limit_ < 0 || runs_++ < limit_)
      Log(WithSummaries(message_, context, shown_) + "\n");
    context.SetOutput(0, context.input(0));
    return absl::OkStatus();
  }

 private:
  const std::string message_;
  const int64_t shown_;
  const int64_t limit_;
  mutable std::atomic<int64_t> runs_ = 0;
};

// A file:// stream is appended to. Every other one is the daemon's log.
class PrintText final : public Kernel {
 public:
  explicit PrintText(const KernelSpec& spec)
      : files_(spec.host->files),
        stream_(spec.attrs.String("output_stream")),
        end_(spec.attrs.String("end")) {}

  absl::Status Run(KernelContext& context) const override {
    RETURN_IF_ERROR(Operands(context).CheckScalar(0, "the text"));
    const std::string text = *context.input(0).data<std::string>() + end_;
    if (stream_.starts_with("file://"))
      return AppendToFile(stream_, text, files_);
    Log(text);
    return absl::OkStatus();
  }

 private:
  const FileAccess& files_;
  const std::string stream_;
  const std::string end_;
};

template <typename T>
std::string RoundTripText(T value, int few_digits, int many_digits) {
  std::string text = absl::StrFormat("%.*g", few_digits, value);
  T parsed = 0;
  std::from_chars(text.data(), text.data() + text.size(), parsed);
  return parsed == value ? text : absl::StrFormat("%.*g", many_digits, value);
}

// Writes a tensor in nested brackets, with only `kept` entries at each end of
// an axis unless that is negative.
template <typename T>
struct Brackets {
  absl::Status Append(int axis, int64_t first) {
    RETURN_IF_ERROR(budget.Spend(2.0 * tensor.rank() + 16));
    if (axis == tensor.rank()) return AppendElement(tensor.data<T>()[first]);
    const int64_t size = tensor.dim(axis);
    const int64_t stride = tensor.shape().Product(axis + 1, tensor.rank());
    const int below = tensor.rank() - axis - 1;
    const std::string gap =
        below == 0 ? " "
                   : std::string(below, '\n') + std::string(axis + 1, ' ');
    text += '[';
    for (int64_t i = 0; i < size; ++i) {
      if (i > 0) text += gap;
      if (i == kept && size - kept > kept) {
        text += "...";
        i = size - kept - 1;
      } else {
        RETURN_IF_ERROR(Append(axis + 1, first + i * stride));
      }
    }
    text += ']';
    return absl::OkStatus();
  }

  absl::Status AppendElement(const T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      RETURN_IF_ERROR(budget.Spend(4.0 * value.size()));
      absl::StrAppend(&text, "\"", absl::Utf8SafeCEscape(value), "\"");
    } else if constexpr (std::is_same_v<T, double>) {
      // As in TensorFlow: the digits that a type always keeps, or if those do
      // not give the value back, all that it may need.
      text += RoundTripText(value, DBL_DIG, DBL_DECIMAL_DIG);
    } else if constexpr (kFloatTypes.Contains(kDTypeOf<T>)) {
      text +=
          RoundTripText(static_cast<float>(value), FLT_DIG, FLT_DECIMAL_DIG);
    } else {
      text += ToText(value);
    }
    return absl::OkStatus();
  }

  const Tensor& tensor;
  int64_t kept;
  TextBudget& budget;
  std::string& text;
};

class Format final : public Kernel {
 public:
  explicit Format(const KernelSpec& spec)
      : pieces_(absl::StrSplit(spec.attrs.String("template"),
                               spec.attrs.String("placeholder"))),
        kept_(spec.attrs.Int("summarize")) {}

  absl::Status Run(KernelContext& context) const override {
    if (std::ssize(pieces_) != context.num_inputs() + 1)
      return InvalidArgument("the template has ", pieces_.size() - 1,
                             " placeholders for ", context.num_inputs(),
                             " inputs");
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, DType::kString, {}));
    std::string& text = *output->mutable_data<std::string>() = pieces_[0];
    TextBudget budget(context);
    for (int i = 0; i < context.num_inputs(); ++i) {
      const Tensor& tensor = context.input(i);
      RETURN_IF_ERROR(
          VisitDType(kShownTypes, tensor.dtype(), [&]<typename T>() {
            return Brackets<T>{tensor, kept_, budget, text}.Append(0, 0);
          }));
      text += pieces_[i + 1];
    }
    return absl::OkStatus();
  }

 private:
  const std::vector<std::string> pieces_;
  const int64_t kept_;
};

const OpRegistration kOps = {
    {.name = "Print",
     .signature = "(input: T, data: U) -> (output: T)",
     .attrs = "T: type; U: list(type) >= 0; message: string = ''; first_n: int "
              "= -1; summarize: int = 3",
     .shape = SameShapeAsInput,
     .cost = NoCost,
     .cpu = Construct<Print>,
     .stateful = true,
     .traits = op_traits::kCheck | op_traits::kView},
    {.name = "PrintV2",
     .signature = "(input: string) -> ()",
     .attrs = "output_stream: string = 'stderr'; end: string = '\n'",
     .shape = UnknownShape,
     .cost = NoCost,
     .cpu = Construct<PrintText>,
     .stateful = true,
     .traits = op_traits::kCheck},
    {.name = "StringFormat",
     .signature = "(inputs: T) -> (output: string)",
     .attrs = "T: list(type) >= 0; template: string = '%s'; placeholder: "
              "string = '%s'; summarize: int = 3",
     .shape = ScalarShape,
     .cost = FlopsPerOutput<0>,
     .cpu = Construct<Format>},
    {.name = "Assert",
     .signature = "(condition: bool, data: T) -> ()",
     .attrs = "T: list(type) >= 1; summarize: int = 3",
     .shape = UnknownShape,
     .cost = NoCost,
     .cpu = Construct<Assert>,
     .stateful = true,
     .traits = op_traits::kCheck},
};

}  // namespace
}  // namespace stepscope
