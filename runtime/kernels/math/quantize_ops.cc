// The QuantizeAndDequantize ops, which round floats to the multiples of one
// step that an integer could stand for, and their gradient.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "runtime/kernels/math/channel_runs.h"
#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/math/element.h"
#include "runtime/kernels/math/folds.h"
#include "runtime/kernels/math/halves.h"
#include "runtime/kernels/math/reduce.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr double kCyclesEach = 4;

// As the attribute `axis`: one range serves the whole tensor.
constexpr int64_t kNoAxis = -1;

absl::StatusOr<AxisView> ViewOfChannels(const Shape& shape, int64_t axis) {
  if (axis == kNoAxis) return OneChannel(shape);
  if (axis < 0 || axis >= shape.rank()) {
    return InvalidArgument("the axis must be -1 or one of the shape ", shape,
                           ", not ", axis);
  }
  return AxisView::Of(shape, static_cast<int>(axis));
}

// Each has an element for each channel.
struct Range {
  Tensor min;
  Tensor max;
};

absl::Status CheckShapes(const Range& range, const AxisView& view,
                         int64_t axis) {
  const Shape wanted = axis == kNoAxis ? Shape() : Shape{view.length};
  if (range.min.shape() == wanted && range.max.shape() == wanted)
    return absl::OkStatus();
  return InvalidArgument("input_min and input_max must have the shape ", wanted,
                         ", not ", range.min.shape(), " and ",
                         range.max.shape());
}

template <typename T>
absl::StatusOr<Range> MeasureRange(const KernelContext& context,
                                   const Tensor& x, const AxisView& view) {
  const Tensor channels = x.Reshaped({view.outer, view.length, view.inner});
  const AxisSet axes = AxisSet().set(0).set(2);
  Range range;
  ASSIGN_OR_RETURN(range.min, Reduce(context, ReduceLoopsOf<MinFold, T>(),
                                     channels, axes, {view.length}));
  ASSIGN_OR_RETURN(range.max, Reduce(context, ReduceLoopsOf<MaxFold, T>(),
                                     channels, axes, {view.length}));
  return range;
}

// The lowest and the highest integer.
struct Codes {
  int64_t first;
  int64_t last;
};

template <typename T>
struct Grid {
  // The finest one on which both ends of the range have a code. One end is
  // kept, and the other moves outwards.
  static Grid Covering(T min, T max, const Codes& codes) {
    const auto first = static_cast<T>(codes.first);
    const auto last = static_cast<T>(codes.last);
    constexpr T kAny = std::numeric_limits<T>::max();
    const T for_min = first * min > 0 ? first / min : kAny;
    const T for_max = last * max > 0 ? last / max : kAny;
    if (for_min < for_max)
      return {min, last * (min / first), for_min, min / first};
    return {first * (max / last), max, for_max, max / last};
  }

  T low;
  T high;
  T inverse_step;
  T step;
};

class QuantizeKernel final : public Kernel {
 public:
  // The versions of the op differ in which of these are attributes.
  explicit QuantizeKernel(const KernelSpec& spec)
      : is_signed_(spec.attrs.Bool("signed_input")),
        is_range_given_(spec.attrs.Bool("range_given")),
        is_narrow_(spec.attrs.Bool("narrow_range")),
        axis_(spec.attrs.Int("axis")) {
    if (spec.attrs.Find("num_bits") != nullptr) {
      bits_ = spec.attrs.Int("num_bits");
      rounds_ties_up_ = spec.attrs.String("round_mode") == "HALF_UP";
    }
  }

  absl::Status Run(KernelContext& context) const override {
    const Tensor& x = context.input(0);
    ASSIGN_OR_RETURN(const Codes codes, ReadCodes(context));
    ASSIGN_OR_RETURN(const AxisView view, ViewOfChannels(x.shape(), axis_));
    return VisitDType(kWideFloats, x.dtype(), [&]<typename T>() {
      return Quantize<T>(context, view, codes);
    });
  }

 private:
  absl::StatusOr<Codes> ReadCodes(const KernelContext& context) const {
    int64_t bits = bits_.value_or(0);
    if (!bits_) {
      RETURN_IF_ERROR(
          WithRank(context.input(3).shape(), 0, "num_bits").status());
      bits = *context.input(3).data<int32_t>();
    }
    const int most = is_signed_ ? 61 : 62;
    if (bits < 1 || bits > most)
      return InvalidArgument("num_bits must be from 1 to ", most, ", not ",
                             bits);
    if (!is_signed_) return Codes{0, (int64_t{1} << bits) - 1};
    const int64_t half = int64_t{1} << (bits - 1);
    return Codes{is_narrow_ ? 1 - half : -half, half - 1};
  }

  template <typename T>
  absl::Status Quantize(KernelContext& context, const AxisView& view,
                        const Codes& codes) const {
    const Tensor& x = context.input(0);
    Range range = {context.input(1), context.input(2)};
    if (is_range_given_) {
      RETURN_IF_ERROR(CheckShapes(range, view, axis_));
      if (axis_ == kNoAxis && !(*range.min.data<T>() <= *range.max.data<T>())) {
        return InvalidArgument("input_min, ", *range.min.data<T>(),
                               ", must not be above input_max, ",
                               *range.max.data<T>());
      }
    }
    ASSIGN_OR_RETURN(Tensor * y,
                     context.AllocateOutput(0, x.dtype(), x.shape()));
    if (x.num_elements() == 0) return absl::OkStatus();
    if (!is_range_given_) {
      ASSIGN_OR_RETURN(range, MeasureRange<T>(context, x, view));
    }
    absl::InlinedVector<Grid<T>, 1> grids(view.length);
    for (int64_t i = 0; i < view.length; ++i) {
      grids[i] = Grid<T>::Covering(range.min.data<T>()[i],
                                   range.max.data<T>()[i], codes);
    }
    ForEachChannelRun(context.pool(), view, kCyclesEach,
                      [&](int64_t channel, int64_t begin, int64_t end) {
                        Round(grids[channel], x.data<T>() + begin,
                              y->mutable_data<T>() + begin, end - begin);
                      });
    return absl::OkStatus();
  }

  template <typename T>
  void Round(Grid<T> grid, const T* x, T* y, int64_t count) const {
    for (int64_t i = 0; i < count; ++i) {
      const T value = is_range_given_
                          ? std::max(std::min(x[i], grid.high), grid.low)
                          : x[i];
      const T steps = value * grid.inverse_step;
      y[i] = grid.step *
             (rounds_ties_up_ ? Floored(steps + T{0.5}) : Rounded(steps));
    }
  }

  const bool is_signed_;
  const bool is_range_given_;
  const bool is_narrow_;
  const int64_t axis_;
  // Absent if it is an input.
  std::optional<int64_t> bits_;
  bool rounds_ties_up_ = false;
};

// Gradients pass where the input is within the range, which gets none itself.
class GradientKernel final : public Kernel {
 public:
  explicit GradientKernel(const KernelSpec& spec)
      : axis_(spec.attrs.Int("axis")) {}

  static absl::Status OutputShapes(const ShapeContext& context) {
    ASSIGN_OR_RETURN(context.outputs[0],
                     MergeShapes(context.inputs[0], context.inputs[1]));
    context.outputs[1] = context.inputs[2];
    context.outputs[2] = context.inputs[3];
    return absl::OkStatus();
  }

  absl::Status Run(KernelContext& context) const override {
    const DType dtype = context.input(0).dtype();
    if (!kFloatTypes.Contains(dtype)) return UnsupportedDType(dtype);
    ASSIGN_OR_RETURN(const Shape shape, MergeShapes(context.input(0).shape(),
                                                    context.input(1).shape()));
    ASSIGN_OR_RETURN(const AxisView view, ViewOfChannels(shape, axis_));
    RETURN_IF_ERROR(
        CheckShapes({context.input(2), context.input(3)}, view, axis_));
    ASSIGN_OR_RETURN(const Tensor wide, dtype == DType::kFloat64
                                            ? Mask<double>(context, view)
                                            : Mask<float>(context, view));
    ASSIGN_OR_RETURN(Tensor masked, Converted(context, wide, dtype));
    context.SetOutput(0, std::move(masked));
    ASSIGN_OR_RETURN(Tensor * zeros, context.AllocateOutput(
                                         1, dtype, context.input(2).shape()));
    std::fill_n(zeros->mutable_bytes(), zeros->num_bytes(), std::byte{0});
    context.SetOutput(2, *zeros);
    return absl::OkStatus();
  }

 private:
  template <typename T>
  static absl::StatusOr<Tensor> Mask(const KernelContext& context,
                                     const AxisView& view) {
    std::array<Tensor, 4> inputs;
    for (int i = 0; i < std::ssize(inputs); ++i) {
      ASSIGN_OR_RETURN(inputs[i],
                       Converted(context, context.input(i), kDTypeOf<T>));
    }
    ASSIGN_OR_RETURN(Tensor masked,
                     context.AllocateTemporary(kDTypeOf<T>, inputs[0].shape()));
    const T* gradients = inputs[0].data<T>();
    const T* x = inputs[1].data<T>();
    const T* min = inputs[2].data<T>();
    const T* max = inputs[3].data<T>();
    T* output = masked.mutable_data<T>();
    ForEachChannelRun(context.pool(), view, kCyclesEach,
                      [&](int64_t channel, int64_t begin, int64_t end) {
                        for (int64_t i = begin; i < end; ++i) {
                          const bool passes =
                              x[i] >= min[channel] && x[i] <= max[channel];
                          output[i] = gradients[i] * (passes ? T{1} : T{0});
                        }
                      });
    return masked;
  }

  const int64_t axis_;
};

constexpr OpDefinition QuantizeOp(
    std::string_view name,
    std::string_view signature =
        "(input: T, input_min: T, input_max: T) -> (output: T)",
    std::string_view attrs =
        "signed_input: bool = true; num_bits: int = 8; range_given: bool = "
        "false; T: type; round_mode: {'HALF_TO_EVEN', 'HALF_UP'} = "
        "'HALF_TO_EVEN'; narrow_range: bool = false; axis: int = -1") {
  return {.name = name,
          .signature = signature,
          .attrs = attrs,
          .shape = SameShapeAsInput,
          .cost = FlopsPerOutput<5>,
          .cpu = WithHalves<Construct<QuantizeKernel>>};
}

const OpRegistration kOps = {
    QuantizeOp("QuantizeAndDequantizeV2"),
    QuantizeOp("QuantizeAndDequantizeV3",
               "(input: T, input_min: T, input_max: T, num_bits: int32) -> "
               "(output: T)",
               "signed_input: bool = true; range_given: bool = true; T: type; "
               "narrow_range: bool = false; axis: int = -1"),
    QuantizeOp("QuantizeAndDequantizeV4"),
    {.name = "QuantizeAndDequantizeV4Grad",
     .signature = "(gradients: T, input: T, input_min: T, input_max: T) -> "
                  "(input_backprop: T, input_min_backprop: T, "
                  "input_max_backprop: T)",
     .attrs = "T: type; axis: int = -1",
     .shape = GradientKernel::OutputShapes,
     .cost = FlopsPerOutput<3>,
     .cpu = Construct<GradientKernel>},
};

}  // namespace
}  // namespace stepscope
