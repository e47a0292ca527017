// Fourier transforms of complex signals, and of real ones on several axes.

#include <array>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/math/axis_view.h"
#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/signal/real_fft.h"
#include "runtime/ops/evaluate.h"

namespace stepscope {
namespace {

// Transforms a complex128 tensor along one axis. The real and the imaginary
// part of each line are a real signal.
absl::StatusOr<Tensor> AlongAxis(const KernelContext& context,
                                 RealFftPool& transforms, const Tensor& x,
                                 int axis, bool inverse) {
  if (x.num_elements() == 0) return x;
  ASSIGN_OR_RETURN(Tensor y, context.AllocateTemporary(x.dtype(), x.shape()));
  const AxisView view = AxisView::Of(x.shape(), axis);
  const int64_t n = view.length;
  RETURN_IF_ERROR(transforms.ForEach(
      view.outer * view.inner, n, context.resources(),
      [&](int64_t line, RealFft& fft) {
        const int64_t first =
            line / view.inner * n * view.inner + line % view.inner;
        const Complex128* in = x.data<Complex128>() + first;
        Complex128* out = y.mutable_data<Complex128>() + first;
        const absl::Span<double> samples = fft.samples();
        const absl::Span<Complex128> bins = fft.bins();
        for (const bool imaginary : {false, true}) {
          for (int64_t j = 0; j < n; ++j)
            samples[j] = imaginary ? in[j * view.inner].imag()
                                   : in[j * view.inner].real();
          fft.Forward();
          for (int64_t k = 0; k < n; ++k) {
            Complex128 bin = k <= n / 2 ? bins[k] : std::conj(bins[n - k]);
            if (inverse) bin = std::conj(bin) / static_cast<double>(n);
            Complex128& sum = out[k * view.inner];
            sum = imaginary ? sum + Complex128(-bin.imag(), bin.real()) : bin;
          }
        }
      }));
  return y;
}

absl::Status CheckRank(const Shape& shape, int least) {
  if (!shape.has_rank() || shape.rank() >= least) return absl::OkStatus();
  return InvalidArgument("the input must have at least ", least,
                         " dimensions, but its shape is ", shape);
}

absl::Status SetOutput(KernelContext& context, const Tensor& wide,
                       DType dtype) {
  ASSIGN_OR_RETURN(Tensor output, Converted(context, wide, dtype));
  context.SetOutput(0, std::move(output));
  return absl::OkStatus();
}

// Over the last kAxes axes.
template <int kAxes, bool kInverse>
class ComplexTransform final : public Kernel {
 public:
  explicit ComplexTransform(const KernelSpec& /*spec*/) {}

  static absl::StatusOr<Shape> OutputShape(const Operands& operands) {
    RETURN_IF_ERROR(CheckRank(operands.shape(0), kAxes));
    return operands.shape(0);
  }

  absl::Status Run(KernelContext& context) const override {
    const Tensor& input = context.input(0);
    if (!kComplexTypes.Contains(input.dtype()))
      return UnsupportedDType(input.dtype());
    RETURN_IF_ERROR(CheckRank(input.shape(), kAxes));
    ASSIGN_OR_RETURN(Tensor x, Converted(context, input, DType::kComplex128));
    for (int i = 0; i < kAxes; ++i) {
      ASSIGN_OR_RETURN(
          x, AlongAxis(context, transforms_[i], x, x.rank() - 1 - i, kInverse));
    }
    return SetOutput(context, x, input.dtype());
  }

 private:
  mutable std::array<RealFftPool, kAxes> transforms_;
};

// RFFT or IRFFT along the last axis, and a complex transform along the others.
template <int kAxes, bool kInverse>
class RealTransform final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    auto kernel = std::make_unique<RealTransform>();
    kernel->result_ = spec.attrs.Type(kInverse ? "Treal" : "Tcomplex");
    ASSIGN_OR_RETURN(kernel->rows_,
                     MakeKernel(kInverse ? "IRFFT" : "RFFT",
                                {{"Treal", DType::kFloat64},
                                 {"Tcomplex", DType::kComplex128}},
                                {kWide, DType::kInt32}));
    return kernel;
  }

  static absl::StatusOr<Shape> OutputShape(const Operands& operands) {
    Shape shape = operands.shape(0);
    RETURN_IF_ERROR(CheckRank(shape, kAxes));
    ASSIGN_OR_RETURN(const Integers length,
                     operands.Vector(1, kAxes, "fft_length"));
    if (!shape.has_rank()) return shape;
    for (int i = 0; i < kAxes; ++i) {
      int64_t& size = shape[shape.rank() - kAxes + i];
      if (!length.known()) {
        size = kUnknownDim;
        continue;
      }
      if (length[i] < 0)
        return InvalidArgument("fft_length must not be negative");
      const bool is_last = i == kAxes - 1;
      if (!is_last && size > 0 && size < length[i])
        return InvalidArgument("fft_length needs ", length[i],
                               " rows, but the input has ", size, "; pad it");
      const bool is_halved = is_last && !kInverse && length[i] > 0;
      size = is_halved ? length[i] / 2 + 1 : length[i];
    }
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    ASSIGN_OR_RETURN(Tensor x, FirstRows(context, shape));
    if (kInverse) {
      ASSIGN_OR_RETURN(x, AlongOtherAxes(context, x));
    }
    ASSIGN_OR_RETURN(
        std::vector<Tensor> rows,
        RunKernel(*rows_, {x, context.input(1).View(kAxes - 1, {1})}, 1,
                  context.resources()));
    if (!kInverse) {
      ASSIGN_OR_RETURN(rows[0], AlongOtherAxes(context, rows[0]));
    }
    return SetOutput(context, rows[0], result_);
  }

 private:
  static constexpr DType kWide =
      kInverse ? DType::kComplex128 : DType::kFloat64;

  // Crops all axes but the last to the result's. Rows that the input lacks are
  // zero.
  static absl::StatusOr<Tensor> FirstRows(const KernelContext& context,
                                          Shape shape) {
    ASSIGN_OR_RETURN(Tensor all, Converted(context, context.input(0), kWide));
    shape[shape.rank() - 1] = all.shape().back();
    if (all.shape() == shape) return all;
    ASSIGN_OR_RETURN(Tensor rows, context.AllocateTemporary(kWide, shape));
    if (all.num_elements() == 0) {
      FillRegion(nullptr, rows, Region::Whole(shape), context.resources());
      return rows;
    }
    Region region = Region::Whole(all.shape());
    for (int axis = 0; axis < shape.rank(); ++axis)
      region.Narrow(axis, 0, shape[axis]);
    CopyRegion(all, region, rows, Region::Whole(shape), context.resources());
    return rows;
  }

  absl::StatusOr<Tensor> AlongOtherAxes(const KernelContext& context,
                                        Tensor x) const {
    for (int i = 0; i < kAxes - 1; ++i) {
      ASSIGN_OR_RETURN(
          x, AlongAxis(context, columns_[i], x, x.rank() - 2 - i, kInverse));
    }
    return x;
  }

  DType result_ = DType::kInvalid;
  std::unique_ptr<Kernel> rows_;
  mutable std::array<RealFftPool, kAxes - 1> columns_;
};

template <int kAxes>
Cost TransformCost(const CostContext& context) {
  const Shape& shape = context.outputs[0].shape;
  const int split = shape.rank() - kAxes;
  return {2 * shape.Product(0, split) *
              static_cast<int64_t>(
                  RealFftFlops(shape.Product(split, shape.rank()))),
          context.TotalBytes()};
}

// A real transform takes half the work of a complex one of its real size.
template <int kAxes, bool kInverse>
Cost RealCost(const CostContext& context) {
  const Shape& shape = context.outputs[0].shape;
  const int split = shape.rank() - kAxes;
  const int64_t columns =
      kInverse ? shape.back()
               : RealFftLength(context.inputs[0].shape.back(), shape.back());
  return {shape.Product(0, split) *
              static_cast<int64_t>(RealFftFlops(
                  shape.Product(split, shape.rank() - 1) * columns)),
          context.TotalBytes()};
}

template <int kAxes, bool kInverse>
constexpr OpDefinition ComplexOp(std::string_view name) {
  return {.name = name,
          .signature = "(input: Tcomplex) -> (output: Tcomplex)",
          .attrs = "Tcomplex: type = complex64",
          .shape = ShapeFrom<ComplexTransform<kAxes, kInverse>::OutputShape>,
          .cost = TransformCost<kAxes>,
          .cpu = Construct<ComplexTransform<kAxes, kInverse>>};
}

template <int kAxes, bool kInverse>
constexpr OpDefinition RealOp(std::string_view name) {
  return {.name = name,
          .signature =
              kInverse
                  ? "(input: Tcomplex, fft_length: int32) -> (output: Treal)"
                  : "(input: Treal, fft_length: int32) -> (output: Tcomplex)",
          .attrs = "Treal: type = float32; Tcomplex: type = complex64",
          .shape = ShapeFrom<RealTransform<kAxes, kInverse>::OutputShape>,
          .cost = RealCost<kAxes, kInverse>,
          .cpu = RealTransform<kAxes, kInverse>::Create};
}

const OpRegistration kOps = {
    ComplexOp<1, false>("FFT"),   ComplexOp<1, true>("IFFT"),
    ComplexOp<2, false>("FFT2D"), ComplexOp<2, true>("IFFT2D"),
    ComplexOp<3, false>("FFT3D"), ComplexOp<3, true>("IFFT3D"),
    RealOp<2, false>("RFFT2D"),   RealOp<2, true>("IRFFT2D"),
    RealOp<3, false>("RFFT3D"),   RealOp<3, true>("IRFFT3D"),
};

}  // namespace
}  // namespace stepscope
