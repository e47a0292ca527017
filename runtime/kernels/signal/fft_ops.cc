// Fourier transforms of real signals along the last axis, and their inverses.

#include <algorithm>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/signal/real_fft.h"

namespace stepscope {
namespace {

enum class Direction { kForward, kInverse };

template <Direction kDirection>
absl::StatusOr<Shape> TransformShape(const Operands& operands) {
  constexpr bool kForward = kDirection == Direction::kForward;
  ASSIGN_OR_RETURN(const Integers length, operands.Vector(1, 1, "fft_length"));
  if (length.known() && length[0] < 0)
    return InvalidArgument("fft_length must not be negative: ", length[0]);
  Shape shape = operands.shape(0);
  if (!shape.has_rank()) return shape;
  if (shape.rank() == 0) {
    return InvalidArgument(
        "the input must have at least 1 dimension, but is a scalar");
  }
  int64_t& last = shape[shape.rank() - 1];
  if (!length.known()) {
    last = kUnknownDim;
    return shape;
  }
  const int64_t bins = length[0] / 2 + 1;
  const int64_t needed = kForward ? length[0] : bins;
  if (last > 0 && last < needed) {
    return InvalidArgument("an fft_length of ", length[0], " needs ", needed,
                           " elements on the input's last axis, but it has ",
                           last, "; pad it");
  }
  last = kForward && length[0] > 0 ? bins : length[0];
  return shape;
}

// Rounds or widens as many elements as both have.
template <typename From, typename To>
void Transfer(absl::Span<From> from, absl::Span<To> to) {
  const size_t count = std::min(from.size(), to.size());
  for (size_t i = 0; i < count; ++i) to[i] = static_cast<To>(from[i]);
}

template <Direction kDirection, typename Real>
class Transform final : public Kernel {
 public:
  absl::Status Run(KernelContext& context) const override {
    const Tensor& input = context.input(0);
    ASSIGN_OR_RETURN(const Shape shape,
                     TransformShape<kDirection>(Operands(context)));
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, kDTypeOf<Out>, shape));
    if (output->num_elements() == 0) return absl::OkStatus();
    const absl::Span<Out> results = output->mutable_values<Out>();
    if (input.num_elements() == 0) {
      std::ranges::fill(results, Out());
      return absl::OkStatus();
    }
    const int64_t in_size = input.shape().back();
    const int64_t out_size = shape.back();
    return transforms_.ForEach(
        input.num_elements() / in_size, *context.input(1).data<int32_t>(),
        context.resources(), [&](int64_t row, RealFft& fft) {
          const auto in = input.values<In>().subspan(row * in_size, in_size);
          const auto out = results.subspan(row * out_size, out_size);
          if constexpr (kForward) {
            Transfer(in, fft.samples());
            fft.Forward();
            Transfer(fft.bins(), out);
          } else {
            Transfer(in, fft.bins());
            fft.Inverse();
            Transfer(fft.samples(), out);
          }
        });
  }

 private:
  static constexpr bool kForward = kDirection == Direction::kForward;
  using In = std::conditional_t<kForward, Real, std::complex<Real>>;
  using Out = std::conditional_t<kForward, std::complex<Real>, Real>;

  mutable RealFftPool transforms_;
};

template <Direction kDirection>
absl::StatusOr<std::unique_ptr<Kernel>> MakeTransform(const KernelSpec& spec) {
  const DType real = spec.attrs.Type("Treal");
  const DType complex = spec.attrs.Type("Tcomplex");
  if (real == DType::kFloat32 && complex == DType::kComplex64)
    return std::make_unique<Transform<kDirection, float>>();
  if (real == DType::kFloat64 && complex == DType::kComplex128)
    return std::make_unique<Transform<kDirection, double>>();
  return InvalidArgument(
      "the types must be float32 and complex64, or float64 and complex128, "
      "not ",
      real, " and ", complex);
}

template <Direction kDirection>
Cost TransformCost(const CostContext& context) {
  const Shape& shape = context.outputs[0].shape;
  const int64_t length =
      kDirection == Direction::kForward
          ? RealFftLength(context.inputs[0].shape.back(), shape.back())
          : shape.back();
  return {shape.Product(0, shape.rank() - 1) *
              static_cast<int64_t>(RealFftFlops(length)),
          context.TotalBytes()};
}

template <Direction kDirection>
constexpr OpDefinition TransformOp(std::string_view name,
                                   std::string_view signature) {
  return {.name = name,
          .signature = signature,
          .attrs = "Treal: type = float32; Tcomplex: type = complex64",
          .shape = ShapeFrom<TransformShape<kDirection>>,
          .cost = TransformCost<kDirection>,
          .cpu = MakeTransform<kDirection>};
}

const OpRegistration kOps = {
    TransformOp<Direction::kForward>(
        "RFFT", "(input: Treal, fft_length: int32) -> (output: Tcomplex)"),
    TransformOp<Direction::kInverse>(
        "IRFFT", "(input: Tcomplex, fft_length: int32) -> (output: Treal)"),
};

}  // namespace
}  // namespace stepscope
