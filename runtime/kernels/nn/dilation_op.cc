// Dilation2D, the morphological operator: for each channel, the largest sum of
// an input element and the filter's tap that lies on it.

#include <algorithm>
#include <limits>
#include <type_traits>

#include "runtime/kernels/nn/precision.h"
#include "runtime/kernels/nn/tap_runs.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

absl::StatusOr<Geometry> GeometryOf(const Window& window, const Shape& image,
                                    const Shape& filter_shape) {
  ASSIGN_OR_RETURN(const Shape filter, WithRank(filter_shape, 3, "the filter"));
  ASSIGN_OR_RETURN(const Geometry geometry,
                   window.Over(image, window.Leading(filter.dims())));
  if (!DimsAgree(geometry.input.channels, filter[2])) {
    return InvalidArgument("the input has ", geometry.input.channels,
                           " channels but the filter has ", filter[2]);
  }
  return geometry;
}

template <typename T>
T WrappingSum(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
  } else {
    return a + b;
  }
}

template <typename T>
void Dilate(const Geometry& geometry, const Tensor& image, const Tensor& filter,
            Tensor& result, IntraOpPool& pool) {
  std::ranges::fill(result.mutable_values<T>(),
                    std::numeric_limits<T>::lowest());
  if (image.num_elements() == 0 || result.num_elements() == 0) return;
  const int64_t channels = geometry.input.channels;
  ForEachRun(geometry, Writes::kOutput, pool, channels, [&](const TapRun& run) {
    run.ForEachElement(channels,
                       [x = image.data<T>(), y = result.mutable_data<T>(),
                        tap = filter.data<T>() + run.tap * channels](
                           int64_t in, int64_t out, int64_t c) {
                         y[out] = std::max(y[out], WrappingSum(x[in], tap[c]));
                       });
  });
}

class Dilation final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const Window window, Window::Create(spec.attrs));
    return std::make_unique<Dilation>(window);
  }

  explicit Dilation(const Window& window) : window_(window) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Geometry geometry,
                     GeometryOf(window_, context.input(0).shape(),
                                context.input(1).shape()));
    const DType dtype = context.input(0).dtype();
    const DType wide = ComputeType(dtype);
    ASSIGN_OR_RETURN(const Tensor image,
                     CastTo(wide, context.input(0), context.resources()));
    ASSIGN_OR_RETURN(const Tensor filter,
                     CastTo(wide, context.input(1), context.resources()));
    ASSIGN_OR_RETURN(Tensor result, context.AllocateTemporary(
                                        wide, window_.Join(geometry.output)));
    RETURN_IF_ERROR(VisitDType(
        Types<float, double>() + kIntegerTypes, wide, [&]<typename T>() {
          Dilate<T>(geometry, image, filter, result, context.pool());
          return absl::OkStatus();
        }));
    return SetOutputAs(context, 0, dtype, result);
  }

 private:
  const Window window_;
};

absl::Status DilationShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Window window, Window::Create(context.attrs));
  ASSIGN_OR_RETURN(const Geometry geometry,
                   GeometryOf(window, context.inputs[0], context.inputs[1]));
  context.outputs[0] = window.Join(geometry.output);
  return absl::OkStatus();
}

Cost DilationCost(const CostContext& context) {
  return {2 * context.outputs[0].shape.num_elements() *
              context.inputs[1].shape.Product(0, 2),
          context.TotalBytes()};
}

const OpRegistration kOps = {
    {.name = "Dilation2D",
     .signature = "(input: T, filter: T) -> (output: T)",
     .attrs = "T: type; strides: list(int) >= 4; rates: list(int) >= 4; "
              "padding: {'SAME', 'VALID'}",
     .shape = DilationShape,
     .cost = DilationCost,
     .cpu = Dilation::Create},
};

}  // namespace
}  // namespace stepscope
