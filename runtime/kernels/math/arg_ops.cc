// The index of the largest or smallest element along an axis. The first of
// equal elements wins, and NaN never does.

#include <array>

#include "runtime/kernels/math/axis_view.h"
#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/math/element.h"
#include "runtime/kernels/math/halves.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr double kCyclesEach = 2;

// Searches `width` adjacent columns of one matrix of the view.
using SearchLoop = void (*)(const void* x, int64_t* indices,
                            const AxisView& view, int64_t width);

template <bool kMax, typename T>
void Search(const void* input, int64_t* indices, const AxisView& view,
            int64_t width) {
  const auto* x = static_cast<const T*>(input);
  std::array<T, kBandWidth> best;
  // A band is never empty.
  int64_t column = 0;
  do {
    best[column] = kMax ? kLowest<T> : kHighest<T>;
    indices[column] = 0;
  } while (++column < width);
  const auto consider = [&](int64_t row, int64_t i, T value) {
    if (kMax ? value > best[i] : value < best[i]) {
      best[i] = value;
      indices[i] = row;
    }
  };
  const int64_t length = view.length;
  const int64_t stride = view.inner;
  if (stride == 1) {
    for (int64_t row = 0; row < length; ++row) consider(row, 0, x[row]);
    return;
  }
  for (int64_t row = 0; row < length; ++row) {
    for (int64_t i = 0; i < width; ++i) consider(row, i, x[row * stride + i]);
  }
}

absl::StatusOr<int> ReadAxis(const Tensor& dimension, const Shape& input) {
  if (dimension.rank() != 0)
    return InvalidArgument("the axis must be a scalar, but its shape is ",
                           dimension.shape());
  ASSIGN_OR_RETURN(const int axis,
                   VisitDType(kIndexTypes + Types<int16_t>(), dimension.dtype(),
                              [&]<typename T>() {
                                return CanonicalAxis(*dimension.data<T>(),
                                                     input.rank());
                              }));
  if (input[axis] == 0)
    return InvalidArgument("the axis ", axis, " of the input ", input,
                           " is empty");
  return axis;
}

absl::Status ArgShape(const ShapeContext& context) {
  const Shape& input = context.inputs[0];
  if (input.rank() == 0) return absl::OkStatus();
  if (const Tensor* dimension = context.constants[1]) {
    ASSIGN_OR_RETURN(const int axis, ReadAxis(*dimension, input));
    context.outputs[0] = input;
    context.outputs[0].Erase(axis);
  } else {
    context.outputs[0] = Shape::UnknownDims(input.rank() - 1);
  }
  return absl::OkStatus();
}

class ArgKernel final : public Kernel {
 public:
  template <bool kMax>
  static KernelOrError Create(const KernelSpec& spec) {
    const DType output_type = spec.attrs.Type("output_type");
    ASSIGN_OR_RETURN(
        const int64_t max_index,
        VisitDType(kIndexTypes + Types<int16_t, uint16_t>(), output_type,
                   []<typename T>() -> absl::StatusOr<int64_t> {
                     return kHighest<T>;
                   }));
    return VisitDType(kWideReals + Types<bool>(), spec.attrs.Type("T"),
                      [&]<typename T>() -> KernelOrError {
                        return std::make_unique<ArgKernel>(
                            Search<kMax, Stored<T>>, output_type, max_index);
                      });
  }

  ArgKernel(SearchLoop search, DType output_type, int64_t max_index)
      : search_(search), output_type_(output_type), max_index_(max_index) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& x = context.input(0);
    ASSIGN_OR_RETURN(const int axis, ReadAxis(context.input(1), x.shape()));
    const AxisView view = AxisView::Of(x.shape(), axis);
    if (view.length - 1 > max_index_) {
      return InvalidArgument("the axis has ", view.length,
                             " elements, too many for the output_type ",
                             output_type_);
    }
    Shape shape = x.shape();
    shape.Erase(axis);
    ASSIGN_OR_RETURN(Tensor indices,
                     context.AllocateTemporary(DType::kInt64, shape));
    const int64_t size = DTypeSize(x.dtype());
    ForEachBand(
        context.pool(), view, kCyclesEach,
        [&](int64_t matrix, int64_t column, int64_t width) {
          search_(
              x.bytes() + (matrix * view.length * view.inner + column) * size,
              indices.mutable_data<int64_t>() + matrix * view.inner + column,
              view, width);
        });
    ASSIGN_OR_RETURN(Tensor output, Converted(context, indices, output_type_));
    context.SetOutput(0, std::move(output));
    return absl::OkStatus();
  }

 private:
  const SearchLoop search_;
  const DType output_type_;
  const int64_t max_index_;
};

template <bool kMax>
constexpr OpDefinition ArgOp(std::string_view name) {
  return {.name = name,
          .signature = "(input: T, dimension: Tidx) -> (output: output_type)",
          .attrs = "T: type; Tidx: type = int32; output_type: type = int64",
          .shape = ArgShape,
          .cost = FlopsPerInput<1>,
          .cpu = WithHalves<ArgKernel::Create<kMax>>};
}

const OpRegistration kOps = {ArgOp<true>("ArgMax"), ArgOp<false>("ArgMin")};

}  // namespace
}  // namespace stepscope
