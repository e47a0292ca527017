// Ops that read numbers from strings: as text, or as raw bytes.

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "runtime/kernels/string/map_strings.h"

namespace stepscope {
namespace {

template <typename T>
bool Parse(std::string_view text, T& number) {
  if constexpr (std::is_same_v<T, float>) {
    return absl::SimpleAtof(text, &number);
  } else if constexpr (std::is_same_v<T, double>) {
    return absl::SimpleAtod(text, &number);
  } else {
    return absl::SimpleAtoi(text, &number);
  }
}

template <typename T>
absl::Status ToNumbers(KernelContext& context) {
  return MapStrings<T>(context, [](const std::string& text, T& number) {
    if (Parse(text, number)) return absl::OkStatus();
    return InvalidArgument("'", absl::CEscape(text.substr(0, 100)),
                           "' is not a number of the type ", kDTypeOf<T>);
  });
}

absl::StatusOr<std::unique_ptr<Kernel>> MakeParser(const KernelSpec& spec) {
  return VisitDType(
      Types<float, double, uint32_t, uint64_t>() + kIndexTypes,
      spec.attrs.Type("out_type"),
      []<typename T>() -> absl::StatusOr<std::unique_ptr<Kernel>> {
        return MakeFunctionKernel(ToNumbers<T>);
      });
}

class DecodeRawKernel final : public Kernel {
 public:
  explicit DecodeRawKernel(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("out_type")),
        swaps_(!spec.attrs.Bool("little_endian")) {}

  static absl::Status Shapes(const ShapeContext& context) {
    Shape& shape = context.outputs[0] = context.inputs[0];
    if (shape.has_rank()) shape.Append(kUnknownDim);
    return absl::OkStatus();
  }

  absl::Status Run(KernelContext& context) const override {
    if (!kPlainTypes.Contains(dtype_)) return UnsupportedDType(dtype_);
    const absl::Span<const std::string> texts =
        context.input(0).values<std::string>();
    const int64_t size = texts.empty() ? 0 : std::ssize(texts[0]);
    const int element = DTypeSize(dtype_);
    for (const std::string& text : texts) {
      if (std::ssize(text) != size)
        return InvalidArgument("the strings must have one length, not ", size,
                               " and ", text.size());
    }
    if (size % element != 0)
      return InvalidArgument(size, " bytes are not a whole number of ", dtype_);
    Shape shape = context.input(0).shape();
    shape.Append(size / element);
    ASSIGN_OR_RETURN(Tensor * output, context.AllocateOutput(0, dtype_, shape));
    auto* const bytes = output->mutable_data<char>();
    char* end = bytes;
    for (const std::string& text : texts)
      end = std::ranges::copy(text, end).out;
    if (dtype_ == DType::kBool)
      std::transform(bytes, end, bytes, [](char byte) { return byte != 0; });
    // Each part of a complex number has its own byte order.
    const int word = kComplexTypes.Contains(dtype_) ? element / 2 : element;
    for (char* next = bytes; swaps_ && next != end; next += word)
      std::reverse(next, next + word);
    return absl::OkStatus();
  }

 private:
  const DType dtype_;
  const bool swaps_;
};

const OpRegistration kOps = {
    MapStringsOp("StringToNumber", "out_type: type = float32", MakeParser,
                 "(string_tensor: string) -> (output: out_type)"),
    {.name = "DecodeRaw",
     .signature = "(bytes: string) -> (output: out_type)",
     .attrs = "out_type: type; little_endian: bool = true",
     .shape = DecodeRawKernel::Shapes,
     .cost = CopyCost,
     .cpu = Construct<DecodeRawKernel>},
};

}  // namespace
}  // namespace stepscope
