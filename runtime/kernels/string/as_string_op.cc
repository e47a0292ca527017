// AsString, which is printf with the format spelled as attributes.

#include <algorithm>
#include <cstdio>

#include "runtime/kernels/string/text_budget.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// Keeps what printf returns within an int.
constexpr int64_t kMaxDigits = 1 << 30;

bool HasFraction(DType dtype) {
  return (kFloatTypes + kComplexTypes).Contains(dtype);
}

absl::Status CheckAttrs(const Attrs& attrs) {
  const DType dtype = attrs.Type("T");
  const bool scientific = attrs.Bool("scientific");
  const bool shortest = attrs.Bool("shortest");
  if (!HasFraction(dtype) && dtype != DType::kString &&
      (scientific || shortest || attrs.Int("precision") >= 0)) {
    return InvalidArgument(
        "'precision', 'scientific' and 'shortest' do not apply to ", dtype);
  }
  if (scientific && shortest)
    return InvalidArgument("set only one of 'scientific' and 'shortest'");
  const std::string& fill = attrs.String("fill");
  if (fill.size() > 1 || fill.find_first_not_of(" +-0#") != std::string::npos)
    return InvalidArgument("'fill' must be a space or one of + - 0 #");
  if (std::max(attrs.Int("width"), attrs.Int("precision")) > kMaxDigits)
    return InvalidArgument("'width' and 'precision' may not pass ", kMaxDigits);
  return absl::OkStatus();
}

std::string_view Conversion(const Attrs& attrs) {
  const DType dtype = attrs.Type("T");
  if (dtype == DType::kString) return "s";
  if (!HasFraction(dtype))
    return kUnsignedTypes.Contains(dtype) ? "llu" : "lld";
  if (attrs.Bool("shortest")) return "g";
  return attrs.Bool("scientific") ? "e" : "f";
}

class AsStringKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    RETURN_IF_ERROR(CheckAttrs(spec.attrs));
    return std::unique_ptr<Kernel>(new AsStringKernel(spec.attrs));
  }

  absl::Status Run(KernelContext& context) const override {
    const Tensor& input = context.input(0);
    if (input.dtype() == DType::kString && width_ == 0) {
      context.SetOutput(0, input);
      return absl::OkStatus();
    }
    const double parts = kComplexTypes.Contains(input.dtype()) ? 2 : 1;
    RETURN_IF_ERROR(TextBudget(context).CheckRoomFor(
        parts * input.num_elements() * std::max(width_, precision_)));
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, DType::kString, input.shape()));
    auto* texts = output->mutable_data<std::string>();
    return VisitDType(kAllTypes, input.dtype(), [&]<typename T>() {
      context.pool().ParallelFor(input.num_elements(), /*cycles_each=*/500,
                                 [&](int64_t begin, int64_t end) {
                                   for (int64_t i = begin; i < end; ++i)
                                     texts[i] = Format(input.data<T>()[i]);
                                 });
      return absl::OkStatus();
    });
  }

 private:
  explicit AsStringKernel(const Attrs& attrs)
      : format_(
            absl::StrCat("%", attrs.String("fill"), "*.*", Conversion(attrs))),
        width_(std::max<int64_t>(attrs.Int("width"), 0)),
        precision_(std::max<int64_t>(attrs.Int("precision"), -1)) {}

  template <typename T>
  std::string Format(const T& value) const {
    if constexpr (std::is_same_v<T, bool>) {
      return value ? "true" : "false";
    } else if constexpr (std::is_same_v<T, std::string>) {
      return Print(value.c_str());
    } else if constexpr (kComplexTypes.Contains(kDTypeOf<T>)) {
      return absl::StrCat("(", Format(value.real()), ",", Format(value.imag()),
                          ")");
    } else if constexpr (kFloatTypes.Contains(kDTypeOf<T>)) {
      return Print(static_cast<double>(value));
    } else if constexpr (std::is_signed_v<T>) {
      return Print(static_cast<long long>(value));
    } else {
      return Print(static_cast<unsigned long long>(value));
    }
  }

  template <typename T>
  [[gnu::noinline]] std::string Print(T value) const {
    const auto print_to = [&](char* buffer, size_t size) -> size_t {
      return std::max(0, std::snprintf(buffer, size, format_.c_str(), width_,
                                       precision_, value));
    };
    char usual[64];
    const size_t size = print_to(usual, sizeof(usual));
    if (size < sizeof(usual)) return {usual, size};
    std::string text(size, '\0');
    print_to(text.data(), size + 1);
    return text;
  }

  const std::string format_;
  const int width_;
  // -1 for printf's default.
  const int precision_;
};

const OpRegistration kOps = {
    {.name = "AsString",
     .signature = "(input: T) -> (output: string)",
     .attrs = "T: type; precision: int = -1; scientific: bool = false; "
              "shortest: bool = false; width: int = -1; fill: string = ''",
     .shape = SameShapeAsInput,
     .cost = FlopsPerOutput<0>,
     .cpu = AsStringKernel::Create},
};

}  // namespace
}  // namespace stepscope
