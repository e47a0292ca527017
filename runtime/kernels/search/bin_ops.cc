// Ops that sort values into bins.

#include <algorithm>
#include <cmath>
#include <vector>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/math/element.h"

namespace stepscope {
namespace {

absl::StatusOr<int64_t> ReadCount(const Operands& operands, int index,
                                  int64_t least, std::string_view what) {
  RETURN_IF_ERROR(operands.CheckScalar(index, what));
  ASSIGN_OR_RETURN(const std::optional<int64_t> count,
                   operands.Single(index, what));
  if (count && *count < least)
    return InvalidArgument(what, " must be at least ", least, ", but is ",
                           *count);
  return count.value_or(kUnknownDim);
}

// Values beyond the last bin are left out. Without weights, each counts as 1.
class BincountKernel final : public Kernel {
 public:
  explicit BincountKernel(const KernelSpec& spec)
      : is_dense_(spec.attrs.Find("binary_output") != nullptr),
        is_binary_(is_dense_ && spec.attrs.Bool("binary_output")) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    ASSIGN_OR_RETURN(const int64_t size, ReadCount(operands, 1, 0, "the size"));
    if (!is_dense_) return Shape{size};
    const Shape& input = operands.shape(0);
    if (!input.has_rank()) return input;
    if (input.rank() > 2) {
      return InvalidArgument(
          "the input must have at most 2 dimensions, but its shape is ", input);
    }
    return input.rank() == 2 ? Shape{input[0], size} : Shape{size};
  }

  absl::Status Run(KernelContext& context) const override {
    const Operands operands(context);
    const Tensor& input = context.input(0);
    const Tensor& weights = context.input(2);
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(operands));
    ASSIGN_OR_RETURN(const Integers values, operands.Elements(0));
    const bool fits = is_dense_ ? weights.shape() == input.shape()
                                : weights.num_elements() == values.size();
    if (weights.num_elements() > 0 && !fits) {
      return InvalidArgument(
          "the weights must be empty, or one for each of the values ",
          input.shape(), ", but their shape is ", weights.shape());
    }
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, weights.dtype(), shape));
    const int64_t row_length = shape.rank() == 2 ? input.dim(1) : values.size();
    return VisitDType(kWideFloats + kIndexTypes, weights.dtype(),
                      [&]<typename T>() {
                        return Tally(values, row_length, weights.values<T>(),
                                     output->mutable_values<T>(), shape.back());
                      });
  }

 private:
  template <typename T>
  absl::Status Tally(const Integers& values, int64_t row_length,
                     absl::Span<const T> weights, absl::Span<T> bins,
                     int64_t size) const {
    std::ranges::fill(bins, T{0});
    for (int64_t i = 0, first_bin = 0; i < values.size(); first_bin += size) {
      for (const int64_t end = i + row_length; i < end; ++i) {
        const int64_t value = values[i];
        if (value < 0) {
          return InvalidArgument("element ", i, " of the values is ", value,
                                 ", but must not be negative");
        }
        if (value >= size) continue;
        T& bin = bins[first_bin + value];
        bin = is_binary_ ? 1 : Plus(bin, weights.empty() ? T{1} : weights[i]);
      }
    }
    return absl::OkStatus();
  }

  // DenseBincount counts each row of a matrix on its own.
  const bool is_dense_;
  const bool is_binary_;
};

// Values outside the range count towards the nearest bin.
class HistogramKernel final : public Kernel {
 public:
  explicit HistogramKernel(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("dtype")) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    if (!MergeShapes(operands.shape(1), {2}).ok()) {
      return InvalidArgument("value_range must have the shape [2], not ",
                             operands.shape(1));
    }
    ASSIGN_OR_RETURN(const int64_t bins, ReadCount(operands, 2, 1, "nbins"));
    return Shape{bins};
  }

  absl::Status Run(KernelContext& context) const override {
    if (!kIndexTypes.Contains(dtype_)) return UnsupportedDType(dtype_);
    if (!kRealTypes.Contains(context.input(0).dtype()))
      return UnsupportedDType(context.input(0).dtype());
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    ASSIGN_OR_RETURN(const Tensor values,
                     Converted(context, context.input(0), DType::kFloat64));
    ASSIGN_OR_RETURN(const Tensor range,
                     Converted(context, context.input(1), DType::kFloat64));
    const double low = range.data<double>()[0];
    const double high = range.data<double>()[1];
    if (!(low < high)) {
      return InvalidArgument("value_range must rise, but is from ", low, " to ",
                             high);
    }
    ASSIGN_OR_RETURN(Tensor counts,
                     context.AllocateTemporary(DType::kInt64, shape));
    std::ranges::fill(counts.mutable_values<int64_t>(), 0);
    const auto bins = static_cast<double>(shape[0]);
    // The difference of the two ends could overflow.
    const double width = high / bins - low / bins;
    for (const double value : values.values<double>()) {
      if (std::isnan(value)) return InvalidArgument("the values hold NaN");
      // An infinite range gives NaN here, which goes to the first bin.
      const double place = (value - low) / width;
      ++counts.mutable_data<int64_t>()[static_cast<int64_t>(
          place > 0 ? std::min(place, bins - 1) : 0)];
    }
    ASSIGN_OR_RETURN(counts, Converted(context, counts, dtype_));
    context.SetOutput(0, std::move(counts));
    return absl::OkStatus();
  }

 private:
  const DType dtype_;
};

class BucketizeKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    const DType dtype = spec.attrs.Type("T");
    if (!kRealTypes.Contains(dtype)) return UnsupportedDType(dtype);
    if (!std::ranges::is_sorted(spec.attrs.Floats("boundaries")))
      return InvalidArgument("the boundaries must be sorted");
    return Construct<BucketizeKernel>(spec);
  }

  explicit BucketizeKernel(const KernelSpec& spec)
      : boundaries_(spec.attrs.Floats("boundaries")) {}

  absl::Status Run(KernelContext& context) const override {
    // As in TensorFlow, integers are rounded to the boundaries' type.
    return context.input(0).dtype() == DType::kFloat64 ? Search<double>(context)
                                                       : Search<float>(context);
  }

 private:
  static constexpr double kCyclesEach = 30;

  template <typename T>
  absl::Status Search(KernelContext& context) const {
    ASSIGN_OR_RETURN(const Tensor x,
                     Converted(context, context.input(0), kDTypeOf<T>));
    ASSIGN_OR_RETURN(Tensor * buckets,
                     context.AllocateOutput(0, DType::kInt32, x.shape()));
    context.pool().ParallelFor(
        x.num_elements(), kCyclesEach, [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            buckets->mutable_data<int32_t>()[i] = static_cast<int32_t>(
                std::upper_bound(boundaries_.begin(), boundaries_.end(),
                                 x.data<T>()[i]) -
                boundaries_.begin());
          }
        });
    return absl::OkStatus();
  }

  const std::vector<float> boundaries_;
};

const OpRegistration kOps = {
    {.name = "Bincount",
     .signature = "(arr: int32, size: int32, weights: T) -> (bins: T)",
     .attrs = "T: type",
     .shape = ShapeFromKernel<BincountKernel>,
     .cost = FlopsPerInput<1>,
     .cpu = Construct<BincountKernel>},
    {.name = "DenseBincount",
     .signature = "(input: Tidx, size: Tidx, weights: T) -> (output: T)",
     .attrs = "Tidx: type; T: type; binary_output: bool = false",
     .shape = ShapeFromKernel<BincountKernel>,
     .cost = FlopsPerInput<1>,
     .cpu = Construct<BincountKernel>},
    {.name = "HistogramFixedWidth",
     .signature = "(values: T, value_range: T, nbins: int32) -> (out: dtype)",
     .attrs = "T: type; dtype: type = int32",
     .shape = ShapeFromKernel<HistogramKernel>,
     .cost = FlopsPerInput<3>,
     .cpu = Construct<HistogramKernel>},
    {.name = "Bucketize",
     .signature = "(input: T) -> (output: int32)",
     .attrs = "T: type; boundaries: list(float)",
     .shape = SameShapeAsInput,
     .cost = FlopsPerInput<1>,
     .cpu = BucketizeKernel::Create},
};

}  // namespace
}  // namespace stepscope
