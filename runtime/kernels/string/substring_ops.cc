// Ops that count or cut strings, by bytes or by the characters of UTF-8.

#include <algorithm>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/math/broadcast.h"
#include "runtime/kernels/string/map_strings.h"
#include "runtime/kernels/string/text_budget.h"

namespace stepscope {
namespace {

class Units {
 public:
  explicit Units(const Attrs& attrs)
      : are_bytes_(attrs.String("unit") == "BYTE") {}

  int64_t Count(std::string_view text) const {
    return are_bytes_ ? std::ssize(text)
                      : std::ranges::count_if(text, StartsCharacter);
  }

  // The bytes of the first `count` units, or of all if there are fewer.
  size_t Size(std::string_view text, int64_t count) const {
    if (are_bytes_) return std::min<size_t>(count, text.size());
    size_t size = 0;
    while (size < text.size() && (!StartsCharacter(text[size]) || count-- > 0))
      ++size;
    return size;
  }

 private:
  static bool StartsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

  const bool are_bytes_;
};

class LengthKernel final : public Kernel {
 public:
  explicit LengthKernel(const KernelSpec& spec) : units_(spec.attrs) {}

  absl::Status Run(KernelContext& context) const override {
    return MapStrings<int32_t>(
        context, [&](const std::string& text, int32_t& length) {
          length = static_cast<int32_t>(units_.Count(text));
          return absl::OkStatus();
        });
  }

 private:
  const Units units_;
};

// A negative position counts from the end, and a negative length runs to it.
class SubstringKernel final : public Kernel {
 public:
  explicit SubstringKernel(const KernelSpec& spec) : units_(spec.attrs) {}

  static absl::StatusOr<Shape> OutputShape(const Operands& operands) {
    const absl::StatusOr<Shape> bounds =
        MergeShapes(operands.shape(1), operands.shape(2));
    if (!bounds.ok())
      return WithContext(bounds.status(), "pos and len must have one shape");
    return BroadcastShapes(operands.shape(0), *bounds);
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    ASSIGN_OR_RETURN(const Integers positions, Operands(context).Elements(1));
    ASSIGN_OR_RETURN(const Integers lengths, Operands(context).Elements(2));
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, DType::kString, shape));
    if (output->num_elements() == 0) return absl::OkStatus();
    const BroadcastAxes axes = CollapseBroadcast(
        shape, {&context.input(0).shape(), &context.input(1).shape()});
    TextBudget budget(context);
    absl::Status status;
    ForEachRun(
        axes, 0, output->num_elements(),
        [&](int64_t first, const OperandOffsets& offsets, int64_t count) {
          for (int64_t i = 0; i < count && status.ok(); ++i) {
            const int64_t bound = offsets[1] + i * axes[0].strides[1];
            status = Cut(
                context.input(0)
                    .data<std::string>()[offsets[0] + i * axes[0].strides[0]],
                positions[bound], lengths[bound], budget,
                output->mutable_data<std::string>()[first + i]);
          }
        });
    return status;
  }

 private:
  absl::Status Cut(std::string_view text, int64_t position, int64_t length,
                   TextBudget& budget, std::string& part) const {
    const int64_t size = units_.Count(text);
    if (position < -size || position > size)
      return InvalidArgument("pos ", position,
                             " is outside a string of length ", size);
    text.remove_prefix(
        units_.Size(text, position < 0 ? position + size : position));
    if (length >= 0) text = text.substr(0, units_.Size(text, length));
    RETURN_IF_ERROR(budget.Spend(text.size()));
    part = text;
    return absl::OkStatus();
  }

  const Units units_;
};

#define UNIT_ATTR "unit: {'BYTE', 'UTF8_CHAR'} = 'BYTE'"

const OpRegistration kOps = {
    MapStringsOp("StringLength", UNIT_ATTR, Construct<LengthKernel>,
                 "(input: string) -> (output: int32)"),
    {.name = "Substr",
     .signature = "(input: string, pos: T, len: T) -> (output: string)",
     .attrs = "T: type; " UNIT_ATTR,
     .shape = ShapeFrom<SubstringKernel::OutputShape>,
     .cost = CopyCost,
     .cpu = Construct<SubstringKernel>},
};

}  // namespace
}  // namespace stepscope
