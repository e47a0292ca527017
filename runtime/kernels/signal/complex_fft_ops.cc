// Fourier transforms of complex signals, and of real ones in two dimensions.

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

// RFFT or IRFFT along the rows, and a complex transform along the columns.
template <bool kInverse>
class PlaneTransform final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    auto kernel = std::make_unique<PlaneTransform>();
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
    RETURN_IF_ERROR(CheckRank(shape, 2));
    ASSIGN_OR_RETURN(const Integers length,
                     operands.Vector(1, 2, "fft_length"));
    if (!shape.has_rank()) return shape;
    int64_t& rows = shape[shape.rank() - 2];
    int64_t& columns = shape[shape.rank() - 1];
    if (!length.known()) {
      rows = columns = kUnknownDim;
      return shape;
    }
    if (length[0] < 0 || length[1] < 0)
      return InvalidArgument("fft_length must not be negative");
    if (rows > 0 && rows < length[0])
      return InvalidArgument("fft_length needs ", length[0],
                             " rows, but the input has ", rows, "; pad it");
    rows = length[0];
    columns = kInverse || length[1] == 0 ? length[1] : length[1] / 2 + 1;
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    ASSIGN_OR_RETURN(Tensor x, FirstRows(context, shape[shape.rank() - 2]));
    const int columns = x.rank() - 2;
    if (kInverse) {
      ASSIGN_OR_RETURN(x, AlongAxis(context, columns_, x, columns, kInverse));
    }
    ASSIGN_OR_RETURN(std::vector<Tensor> rows,
                     RunKernel(*rows_, {x, context.input(1).View(1, {1})}, 1,
                               context.resources()));
    if (!kInverse) {
      ASSIGN_OR_RETURN(
          rows[0], AlongAxis(context, columns_, rows[0], columns, kInverse));
    }
    return SetOutput(context, rows[0], result_);
  }

 private:
  static constexpr DType kWide =
      kInverse ? DType::kComplex128 : DType::kFloat64;

  // Rows that the input lacks are zero.
  static absl::StatusOr<Tensor> FirstRows(const KernelContext& context,
                                          int64_t count) {
    ASSIGN_OR_RETURN(Tensor all, Converted(context, context.input(0), kWide));
    const int axis = all.rank() - 2;
    if (all.dim(axis) == count) return all;
    Shape shape = all.shape();
    shape[axis] = count;
    ASSIGN_OR_RETURN(Tensor rows, context.AllocateTemporary(kWide, shape));
    if (all.dim(axis) == 0) {
      FillRegion(nullptr, rows, Region::Whole(shape), context.resources());
      return rows;
    }
    Region region = Region::Whole(all.shape());
    region.Narrow(axis, 0, count);
    CopyRegion(all, region, rows, Region::Whole(shape), context.resources());
    return rows;
  }

  DType result_ = DType::kInvalid;
  std::unique_ptr<Kernel> rows_;
  mutable RealFftPool columns_;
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
template <bool kInverse>
Cost PlaneCost(const CostContext& context) {
  const Shape& shape = context.outputs[0].shape;
  const int split = shape.rank() - 2;
  const int64_t columns =
      kInverse ? shape.back()
               : RealFftLength(context.inputs[0].shape.back(), shape.back());
  return {shape.Product(0, split) *
              static_cast<int64_t>(RealFftFlops(shape[split] * columns)),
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

template <bool kInverse>
constexpr OpDefinition PlaneOp(std::string_view name,
                               std::string_view signature) {
  return {.name = name,
          .signature = signature,
          .attrs = "Treal: type = float32; Tcomplex: type = complex64",
          .shape = ShapeFrom<PlaneTransform<kInverse>::OutputShape>,
          .cost = PlaneCost<kInverse>,
          .cpu = PlaneTransform<kInverse>::Create};
}

const OpRegistration kOps = {
    ComplexOp<1, false>("FFT"),
    ComplexOp<1, true>("IFFT"),
    ComplexOp<2, false>("FFT2D"),
    ComplexOp<2, true>("IFFT2D"),
    ComplexOp<3, false>("FFT3D"),
    ComplexOp<3, true>("IFFT3D"),
    PlaneOp<false>("RFFT2D",
                   "(input: Treal, fft_length: int32) -> (output: Tcomplex)"),
    PlaneOp<true>("IRFFT2D",
                  "(input: Tcomplex, fft_length: int32) -> (output: Treal)"),
};

}  // namespace
}  // namespace stepscope
