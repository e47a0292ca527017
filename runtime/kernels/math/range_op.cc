// Range: evenly spaced numbers from a start up to, and without, a limit.

#include <cmath>
#include <cstdint>

#include "runtime/kernels/math/element.h"
#include "runtime/kernels/math/halves.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr auto kRangeTypes = kWideFloats + kIndexTypes;
constexpr double kCyclesEach = 1;

// The length of the range. In TensorFlow, a vector of one counts as a scalar.
template <typename T>
absl::StatusOr<int64_t> Length(const Tensor& first, const Tensor& second,
                               const Tensor& third) {
  for (const Tensor* input : {&first, &second, &third}) {
    if (input->rank() > 1 || input->num_elements() != 1) {
      return InvalidArgument(
          "the start, the limit and the delta must be scalars, but one has the "
          "shape ",
          input->shape());
    }
  }
  const T start = *first.data<T>();
  const T limit = *second.data<T>();
  const T delta = *third.data<T>();
  if (delta == 0) return InvalidArgument("the delta must not be 0");
  if (!(delta > 0 ? start <= limit : start >= limit)) {
    return InvalidArgument("steps of ", delta, " never lead from ", start,
                           " to ", limit);
  }
  if constexpr (std::is_integral_v<T>) {
    // The distance between two signed numbers always fits the unsigned type.
    const auto distance =
        Wrapping(delta > 0 ? Minus(limit, start) : Minus(start, limit));
    const auto step = Wrapping(delta > 0 ? delta : Negated(delta));
    const uint64_t length = distance / step + (distance % step == 0 ? 0 : 1);
    if (length <= uint64_t{kHighest<int64_t>})
      return static_cast<int64_t>(length);
  } else {
    const T length = std::ceil(std::abs((limit - start) / delta));
    if (length < static_cast<T>(0x1p63)) return static_cast<int64_t>(length);
  }
  return InvalidArgument("the range from ", start, " to ", limit,
                         " in steps of ", delta, " has no length below 2^63");
}

absl::Status RangeShape(const ShapeContext& context) {
  context.outputs[0] = {kUnknownDim};
  const absl::Span<const Tensor* const> values = context.constants;
  if (values[0] == nullptr || values[1] == nullptr || values[2] == nullptr ||
      !kRangeTypes.Contains(values[0]->dtype())) {
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(
      context.outputs[0][0],
      VisitDType(kRangeTypes, values[0]->dtype(), [&]<typename T>() {
        return Length<T>(*values[0], *values[1], *values[2]);
      }));
  return absl::OkStatus();
}

template <typename T>
absl::Status Range(KernelContext& context) {
  ASSIGN_OR_RETURN(
      const int64_t length,
      Length<T>(context.input(0), context.input(1), context.input(2)));
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(0, kDTypeOf<T>, {length}));
  const T start = *context.input(0).data<T>();
  const T delta = *context.input(2).data<T>();
  T* y = output->mutable_data<T>();
  context.pool().ParallelFor(
      length, kCyclesEach, [=](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i)
          y[i] = Plus(start, Times(static_cast<T>(i), delta));
      });
  return absl::OkStatus();
}

KernelOrError WideRangeKernel(const KernelSpec& spec) {
  return VisitDType(kRangeTypes, spec.attrs.Type("Tidx"),
                    [&]<typename T>() { return FromFunction<Range<T>>(spec); });
}

KernelOrError RangeKernel(const KernelSpec& spec) {
  return MakeWithHalves(WideRangeKernel, spec, "Tidx");
}

const OpRegistration kOps = {
    {.name = "Range",
     .signature = "(start: Tidx, limit: Tidx, delta: Tidx) -> (output: Tidx)",
     .attrs = "Tidx: type = int32",
     .shape = RangeShape,
     .cost = FlopsPerOutput<1>,
     .cpu = RangeKernel},
};

}  // namespace
}  // namespace stepscope
