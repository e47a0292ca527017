// Converts between floats and the quantised dtypes, as in 8-bit frozen graphs.

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <limits>

#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr Types<int8_t, uint8_t, int16_t, uint16_t, int32_t> kStorageTypes;

// The range of floats of each slice along the axis, or of the whole tensor.
struct Ranges {
  static absl::StatusOr<Ranges> Of(const KernelContext& context,
                                   const Attrs& attrs) {
    const Shape& shape = context.input(0).shape();
    const int64_t axis = attrs.Int("axis");
    if (axis < -1 || axis >= shape.rank())
      return InvalidArgument("the axis ", axis, " is not one of ", shape);
    if (DType dtype = attrs.Type("T"); StorageType(dtype) == dtype)
      return UnsupportedDType(dtype);
    if (axis >= 0 && attrs.String("mode") == "MIN_FIRST")
      return Unimplemented("MIN_FIRST takes no axis");
    const int64_t count = axis < 0 ? 1 : shape[axis];
    if (context.input(1).num_elements() != count ||
        context.input(2).num_elements() != count)
      return InvalidArgument("min_range and max_range must have ", count,
                             " values each");
    return Ranges{context.input(1).values<float>(),
                  context.input(2).values<float>(),
                  axis < 0 ? shape.num_elements()
                           : shape.Product(axis + 1, shape.rank())};
  }

  // Applies `convert` to the elements of one slice.
  template <typename From, typename To, typename Convert>
  void Map(size_t slice, const Tensor& input, Tensor& output,
           const Convert& convert) const {
    for (int64_t first = slice * run; first < input.num_elements();
         first += run * std::ssize(lows))
      std::transform(input.data<From>() + first,
                     input.data<From>() + first + run,
                     output.mutable_data<To>() + first, convert);
  }

  absl::Span<const float> lows;
  absl::Span<const float> highs;
  // How many consecutive elements belong to one slice.
  int64_t run;
};

template <typename T>
struct Limits {
  static constexpr float kLowest = std::numeric_limits<T>::lowest();
  static constexpr float kHighest = std::numeric_limits<T>::max();
  static constexpr double kSteps =
      1.0 * std::numeric_limits<T>::max() - std::numeric_limits<T>::lowest();
  static constexpr float kHalfRange =
      std::is_signed_v<T> ? (kSteps + 1) / 2 : 0;

  static T Saturated(float value) {
    return std::isnan(value) ? 0
                             : static_cast<T>(std::clamp<double>(
                                   value, std::numeric_limits<T>::lowest(),
                                   std::numeric_limits<T>::max()));
  }
};

absl::Status Dequantize(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const Ranges ranges, Ranges::Of(context, attrs));
  const Tensor& input = context.input(0);
  const std::string& mode = attrs.String("mode");
  if (!Types<float, BFloat16>::Contains(attrs.Type("dtype")))
    return UnsupportedDType(attrs.Type("dtype"));
  ASSIGN_OR_RETURN(Tensor output,
                   context.AllocateTemporary(DType::kFloat32, input.shape()));
  RETURN_IF_ERROR(
      VisitDType(kStorageTypes, StorageType(input.dtype()), [&]<typename T>() {
        using Of = Limits<T>;
        for (size_t slice = 0; slice < ranges.lows.size(); ++slice) {
          const float low = ranges.lows[slice];
          const float high = ranges.highs[slice];
          float shift = 0;
          auto scale = static_cast<float>((high - low) / Of::kSteps);
          float offset = 0;
          if (mode == "SCALED") {
            scale = std::is_signed_v<T>
                        ? std::max(low / (Of::kLowest +
                                          (attrs.Bool("narrow_range") ? 1 : 0)),
                                   high / Of::kHighest)
                        : high / Of::kHighest;
          } else if (mode == "MIN_FIRST") {
            offset = (high == low ? low : std::round(low / scale) * scale) -
                     Of::kLowest * scale;
          } else {
            shift = Of::kHalfRange;
            offset = low;
          }
          ranges.Map<T, float>(slice, input, output, [=](T value) {
            return (static_cast<float>(value) + shift) * scale + offset;
          });
        }
        return absl::OkStatus();
      }));
  Composition op(context);
  return op.Return({op.Cast(output, attrs.Type("dtype"))});
}

template <typename T>
void QuantizeSlice(const Attrs& attrs, const Ranges& ranges, size_t slice,
                   const Tensor& input, Tensor& output, float& low,
                   float& high) {
  using Of = Limits<T>;
  const std::string& mode = attrs.String("mode");
  if (mode == "SCALED") {
    const float lowest = Of::kLowest + (attrs.Bool("narrow_range") ? 1 : 0);
    const float scale = std::min(lowest * low > 0 ? lowest / low : FLT_MAX,
                                 high > 0 ? Of::kHighest / high : FLT_MAX);
    low = lowest / scale;
    high = Of::kHighest / scale;
    ranges.Map<float, T>(slice, input, output,
                         [=, to_even = attrs.String("round_mode") ==
                                       "HALF_TO_EVEN"](float value) {
                           const float scaled =
                               std::min(std::max(value, low), high) * scale;
                           return Of::Saturated(to_even ? std::nearbyint(scaled)
                                                        : std::round(scaled));
                         });
    return;
  }
  const auto scale =
      static_cast<float>(high == low ? 0 : Of::kSteps / (high - low));
  if (mode == "MIN_FIRST") {
    const float offset = std::round(low * scale) - Of::kLowest;
    ranges.Map<float, T>(slice, input, output, [=](float value) {
      return Of::Saturated(std::round(value * scale) - offset);
    });
    return;
  }
  ranges.Map<float, T>(slice, input, output, [=](float value) {
    const float scaled = (std::min(std::max(value, low), high) - low) * scale;
    return Of::Saturated(std::is_signed_v<T>
                             ? std::round(scaled - Of::kHalfRange)
                             : scaled + 0.5F);
  });
}

// Each range is widened to hold zero, and to a least width.
absl::Status Quantize(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const Ranges ranges, Ranges::Of(context, attrs));
  if (attrs.String("round_mode") == "HALF_TO_EVEN" &&
      attrs.String("mode") != "SCALED")
    return InvalidArgument("HALF_TO_EVEN needs the mode SCALED");
  const Shape of_ranges =
      attrs.Int("axis") < 0 ? Shape() : Shape{std::ssize(ranges.lows)};
  ASSIGN_OR_RETURN(
      Tensor * output,
      context.AllocateOutput(0, attrs.Type("T"), context.input(0).shape()));
  ASSIGN_OR_RETURN(Tensor * lows,
                   context.AllocateOutput(1, DType::kFloat32, of_ranges));
  ASSIGN_OR_RETURN(Tensor * highs,
                   context.AllocateOutput(2, DType::kFloat32, of_ranges));
  return VisitDType(
      kStorageTypes, StorageType(output->dtype()), [&]<typename T>() {
        for (size_t slice = 0; slice < ranges.lows.size(); ++slice) {
          if (ranges.highs[slice] < ranges.lows[slice])
            return InvalidArgument("max_range must not be below min_range");
          const float least_width = std::max({1.F, std::abs(ranges.lows[slice]),
                                              std::abs(ranges.highs[slice])}) *
                                    attrs.Float("ensure_minimum_range");
          float& low = lows->mutable_data<float>()[slice] =
              std::min(0.F, ranges.lows[slice]);
          float& high = highs->mutable_data<float>()[slice] =
              std::max({0.F, ranges.highs[slice], low + least_width});
          QuantizeSlice<T>(attrs, ranges, slice, context.input(0), *output, low,
                           high);
        }
        return absl::OkStatus();
      });
}

// The first version has its range in attributes.
absl::Status RoundTrip(KernelContext& context, const Attrs& attrs) {
  Composition op(context);
  const DType dtype = context.input(0).dtype();
  return op.Return(
      {op("QuantizeAndDequantizeV2",
          {context.input(0), op.Number(attrs.Float("input_min"), dtype),
           op.Number(attrs.Float("input_max"), dtype)},
          attrs)});
}

const OpRegistration kOps = {
    PureOp(
        "Dequantize",
        "(input: T, min_range: float32, max_range: float32) -> (output: dtype)",
        "T: type; mode: {'MIN_COMBINED', 'MIN_FIRST', 'SCALED'} = "
        "'MIN_COMBINED'; narrow_range: bool = false; axis: int = -1; dtype: "
        "type = float32",
        WithAttrs<Dequantize>, SameShapeAsInput),
    PureOp("QuantizeV2",
           "(input: float32, min_range: float32, max_range: float32) -> "
           "(output: T, output_min: float32, output_max: float32)",
           "T: type; mode: {'MIN_COMBINED', 'MIN_FIRST', 'SCALED'} = "
           "'MIN_COMBINED'; round_mode: {'HALF_AWAY_FROM_ZERO', "
           "'HALF_TO_EVEN'} = 'HALF_AWAY_FROM_ZERO'; narrow_range: bool = "
           "false; axis: int = -1; ensure_minimum_range: float = 0.01",
           WithAttrs<Quantize>),
    PureOp("QuantizeAndDequantize", "(input: T) -> (output: T)",
           "signed_input: bool = true; num_bits: int = 8; range_given: bool = "
           "false; input_min: float = 0.0; input_max: float = 0.0; T: type",
           WithAttrs<RoundTrip>, SameShapeAsInput),
};

}  // namespace
}  // namespace stepscope
