// Ops about the limits of floats: their spacing, nearness and finiteness.

#include <atomic>
#include <cmath>
#include <string>

#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/math/elementwise.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

constexpr double kCyclesEach = 1;

struct NextAfter {
  static constexpr auto kTypes = kWideFloats;
  static constexpr int kWeight = 8;
  template <typename T>
  static T Apply(T from, T towards) {
    return std::nextafter(from, towards);
  }
};

absl::Status ShapeOfBoth(const ShapeContext& context) {
  ASSIGN_OR_RETURN(context.outputs[0],
                   MergeShapes(context.inputs[0], context.inputs[1]));
  return absl::OkStatus();
}

class ApproximateEqualKernel final : public Kernel {
 public:
  explicit ApproximateEqualKernel(const KernelSpec& spec)
      : tolerance_(spec.attrs.Float("tolerance")) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& x = context.input(0);
    const Tensor& y = context.input(1);
    ASSIGN_OR_RETURN(const Shape shape, MergeShapes(x.shape(), y.shape()));
    ASSIGN_OR_RETURN(Tensor * z,
                     context.AllocateOutput(0, DType::kBool, shape));
    return VisitDType(kWideFloats, x.dtype(), [&]<typename T>() {
      context.pool().ParallelFor(
          z->num_elements(), kCyclesEach, [&](int64_t begin, int64_t end) {
            for (int64_t i = begin; i < end; ++i) {
              z->mutable_data<bool>()[i] =
                  std::abs(x.data<T>()[i] - y.data<T>()[i]) <= tolerance_;
            }
          });
      return absl::OkStatus();
    });
  }

 private:
  const float tolerance_;
};

constexpr int kHasInfinity = 1;
constexpr int kHasNan = 2;

template <typename T>
int FindNonFinite(IntraOpPool& pool, const Tensor& x) {
  std::atomic<int> found = 0;
  pool.ParallelFor(
      x.num_elements(), kCyclesEach, [&](int64_t begin, int64_t end) {
        int here = 0;
        for (const T value : x.values<T>().subspan(begin, end - begin)) {
          here |= std::abs(value) == kHighest<T> ? kHasInfinity : 0;
          here |= std::isnan(value) ? kHasNan : 0;
        }
        found |= here;
      });
  return found;
}

class CheckNumericsKernel final : public Kernel {
 public:
  explicit CheckNumericsKernel(const KernelSpec& spec)
      : message_(spec.attrs.String("message")) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& input = context.input(0);
    if (!kFloatTypes.Contains(input.dtype()))
      return UnsupportedDType(input.dtype());
    int found = 0;
    if (input.dtype() == DType::kFloat64) {
      found = FindNonFinite<double>(context.pool(), input);
    } else {
      ASSIGN_OR_RETURN(const Tensor wide,
                       Converted(context, input, DType::kFloat32));
      found = FindNonFinite<float>(context.pool(), wide);
    }
    if (found != 0) {
      return InvalidArgument(message_, ": the tensor ", input.Describe(),
                             " holds ",
                             found == kHasNan        ? "NaN"
                             : found == kHasInfinity ? "Inf"
                                                     : "Inf and NaN");
    }
    context.SetOutput(0, input);
    return absl::OkStatus();
  }

 private:
  const std::string message_;
};

// Stateful, so that the check is never folded or merged away.
constexpr OpDefinition CheckNumericsOp(std::string_view name) {
  return {.name = name,
          .signature = "(tensor: T) -> (output: T)",
          .attrs = "T: type; message: string",
          .shape = SameShapeAsInput,
          .cost = [](const CostContext& context) -> Cost {
            const TensorType& input = context.inputs[0];
            return {input.shape.num_elements(), input.num_bytes()};
          },
          .cpu = Construct<CheckNumericsKernel>,
          .stateful = true,
          .traits = op_traits::kCheck | op_traits::kView};
}

const OpRegistration kOps = {
    // A step of float32 would be lost on rounding to 16 bits.
    {.name = "NextAfter",
     .signature = "(x1: T, x2: T) -> (output: T)",
     .attrs = "T: type = float32",
     .shape = BroadcastShapeOfInputs,
     .cost = FlopsPerOutput<1>,
     .cpu = BinaryKernelOf<NextAfter>},
    {.name = "ApproximateEqual",
     .signature = "(x: T, y: T) -> (z: bool)",
     .attrs = "T: type; tolerance: float = 1e-5",
     .shape = ShapeOfBoth,
     .cost = FlopsPerOutput<3>,
     .cpu = WithHalves<Construct<ApproximateEqualKernel>>},
    CheckNumericsOp("CheckNumerics"),
    CheckNumericsOp("CheckNumericsV2"),
};

}  // namespace
}  // namespace stepscope
