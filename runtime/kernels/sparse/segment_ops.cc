// Reductions of the rows that share a segment id. Each segment is reduced by
// one thread in the order of its rows, so the result does not depend on the
// pool.

#include <algorithm>
#include <cmath>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/row_shape.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/math/element.h"
#include "runtime/kernels/math/halves.h"
#include "runtime/kernels/math/row_folds.h"

namespace stepscope {
namespace {

// The rough cost of joining so many rows.
double Cycles(int64_t rows, int64_t width) {
  constexpr double kCyclesPerRow = 8;
  return static_cast<double>(rows) *
         (kCyclesPerRow + RowFold::kCyclesEach * static_cast<double>(width));
}

// Indices as int64, so that the loops over them have one form.
absl::StatusOr<Tensor> Widened(const KernelContext& context, int index) {
  const Tensor& input = context.input(index);
  if (!kSignedTypes.Contains(input.dtype()))
    return UnsupportedDType(input.dtype());
  return Converted(context, input, DType::kInt64);
}

// The input `index`, or kUnknownDim.
absl::StatusOr<int64_t> NumSegments(const Operands& operands, int index) {
  RETURN_IF_ERROR(operands.CheckScalar(index, "num_segments"));
  ASSIGN_OR_RETURN(const std::optional<int64_t> segments,
                   operands.Single(index, "num_segments"));
  if (segments && *segments < 0)
    return InvalidArgument("num_segments must not be negative, but is ",
                           *segments);
  return segments.value_or(kUnknownDim);
}

absl::StatusOr<Shape> UnsortedShape(const Operands& operands) {
  ASSIGN_OR_RETURN(const int64_t segments, NumSegments(operands, 2));
  ASSIGN_OR_RETURN(Shape shape, RowShape(operands.shape(1), operands.shape(0),
                                         "segment_ids"));
  if (shape.has_rank()) shape.Insert(0, segments);
  return shape;
}

// Rows with a negative id are left out.
class UnsortedKernel final : public Kernel {
 public:
  template <Fold kFold>
  static KernelOrError Create(const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const RowFold fold,
                     RowFold::Find(kFold, spec.attrs.Type("T")));
    return std::make_unique<UnsortedKernel>(fold);
  }

  explicit UnsortedKernel(const RowFold& fold) : fold_(fold) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& data = context.input(0);
    ASSIGN_OR_RETURN(const Shape shape, UnsortedShape(Operands(context)));
    ASSIGN_OR_RETURN(const Tensor wide_ids, Widened(context, 1));
    const absl::Span<const int64_t> ids = wide_ids.values<int64_t>();
    const int64_t segments = shape[0];
    // As in TensorFlow, the ids of empty rows are not looked at.
    for (size_t i = 0; data.num_elements() > 0 && i < ids.size(); ++i) {
      if (ids[i] >= segments) {
        return InvalidArgument("element ", i, " of segment_ids is ", ids[i],
                               ", but num_segments is ", segments);
      }
    }
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, data.dtype(), shape));
    if (output->num_elements() == 0) return absl::OkStatus();

    // Every share reads all the ids, so there are no more shares than threads.
    const int64_t width = output->num_elements() / segments;
    const int64_t shares = std::min<int64_t>(context.pool().width(), segments);
    context.pool().ParallelFor(
        shares, Cycles((std::ssize(ids) + segments) / shares, width),
        [&](int64_t first_share, int64_t end_share) {
          const int64_t begin = segments * first_share / shares;
          const int64_t end = segments * end_share / shares;
          fold_.Clear(*output, begin * width, (end - begin) * width);
          for (int64_t row = 0; row < std::ssize(ids); ++row) {
            if (ids[row] >= begin && ids[row] < end)
              fold_.Join(data, row * width, *output, ids[row] * width, width);
          }
        });
    return absl::OkStatus();
  }

 private:
  const RowFold fold_;
};

// The inputs are the data, perhaps indices that pick its rows, the sorted ids,
// and perhaps the number of segments.
bool PicksRows(const Operands& operands) { return operands.size() > 2; }

absl::StatusOr<Shape> SortedShape(const Operands& operands) {
  Shape shape = operands.shape(0);
  if (shape.has_rank() && shape.rank() == 0)
    return InvalidArgument("the data must not be a scalar");
  int64_t rows = shape.has_rank() ? shape[0] : kUnknownDim;
  if (PicksRows(operands)) {
    ASSIGN_OR_RETURN(const Integers indices,
                     operands.Vector(1, kUnknownDim, "the indices"));
    rows = indices.size();
  }
  ASSIGN_OR_RETURN(
      const Integers ids,
      operands.Vector(PicksRows(operands) ? 2 : 1, rows, "segment_ids"));
  int64_t last = -1;
  for (int64_t i = 0; ids.known() && i < ids.size(); ++i) {
    if (ids[i] < std::max<int64_t>(last, 0)) {
      return InvalidArgument(
          "segment_ids must be sorted and not negative, but element ", i,
          " is ", ids[i]);
    }
    last = ids[i];
  }
  int64_t segments = ids.known() ? 0 : kUnknownDim;
  if (operands.size() > 3) {
    ASSIGN_OR_RETURN(segments, NumSegments(operands, 3));
    if (segments != kUnknownDim && last >= segments)
      return InvalidArgument("segment_ids holds ", last,
                             ", but num_segments is ", segments);
  } else if (last >= 0) {
    ASSIGN_OR_RETURN(segments, AddDims(last, 1));
  }
  if (shape.has_rank()) shape[0] = segments;
  return shape;
}

// What a segment's sum is divided by.
enum class Divisor { kOne, kCount, kRootOfCount };

using DivideLoop = void (*)(Tensor& sums, int64_t first, int64_t width,
                            double divisor);

template <typename T>
void DivideRow(Tensor& sums, int64_t first, int64_t width, double divisor) {
  using Real = std::conditional_t<std::is_integral_v<T>, int64_t,
                                  decltype(std::real(T{}))>;
  for (T& sum : sums.mutable_values<T>().subspan(first, width))
    sum /= static_cast<Real>(divisor);
}

// A segment without rows is 0, or 1 for SegmentProd.
class SortedKernel final : public Kernel {
 public:
  template <Fold kFold, Divisor kDivisor>
  static KernelOrError Create(const KernelSpec& spec) {
    const DType dtype = spec.attrs.Type("T");
    ASSIGN_OR_RETURN(const RowFold fold, RowFold::Find(kFold, dtype));
    ASSIGN_OR_RETURN(
        const RowFold empty,
        RowFold::Find(kFold == Fold::kMultiply ? kFold : Fold::kAdd, dtype));
    ASSIGN_OR_RETURN(const DivideLoop divide,
                     VisitDType(kWideNumbers, dtype,
                                []<typename T>() -> absl::StatusOr<DivideLoop> {
                                  return DivideLoop{DivideRow<T>};
                                }));
    return std::make_unique<SortedKernel>(fold, empty, divide, kDivisor);
  }

  SortedKernel(const RowFold& fold, const RowFold& empty, DivideLoop divide,
               Divisor divisor)
      : fold_(fold), empty_(empty), divide_(divide), divisor_(divisor) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& data = context.input(0);
    const bool picks = PicksRows(Operands(context));
    ASSIGN_OR_RETURN(const Shape shape, SortedShape(Operands(context)));
    ASSIGN_OR_RETURN(const Tensor wide_rows,
                     picks ? Widened(context, 1) : Tensor());
    ASSIGN_OR_RETURN(const Tensor wide_ids, Widened(context, picks ? 2 : 1));
    const absl::Span<const int64_t> rows = wide_rows.values<int64_t>();
    const absl::Span<const int64_t> ids = wide_ids.values<int64_t>();
    for (size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] < 0 || rows[i] >= data.dim(0)) {
        return InvalidArgument("element ", i, " of the indices is ", rows[i],
                               ", which is outside the range [0, ", data.dim(0),
                               ")");
      }
    }
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, data.dtype(), shape));
    if (output->num_elements() == 0) return absl::OkStatus();

    const int64_t width = output->num_elements() / shape[0];
    const auto source = [&](int64_t i) {
      return (picks ? rows[i] : i) * width;
    };
    context.pool().ParallelFor(
        shape[0], Cycles(1 + std::ssize(ids) / shape[0], width),
        [&](int64_t begin, int64_t end) {
          empty_.Clear(*output, begin * width, (end - begin) * width);
          int64_t i = std::ranges::lower_bound(ids, begin) - ids.begin();
          while (i < std::ssize(ids) && ids[i] < end) {
            const int64_t first = i;
            const int64_t target = ids[first] * width;
            CopyRuns(data, {source(first)}, width, *output, target);
            for (++i; i < std::ssize(ids) && ids[i] == ids[first]; ++i)
              fold_.Join(data, source(i), *output, target, width);
            const auto count = static_cast<double>(i - first);
            if (divisor_ != Divisor::kOne)
              divide_(*output, target, width,
                      divisor_ == Divisor::kCount ? count : std::sqrt(count));
          }
        });
    return absl::OkStatus();
  }

 private:
  const RowFold fold_;
  const RowFold empty_;
  const DivideLoop divide_;
  const Divisor divisor_;
};

// Only the rows that are picked are read.
Cost SortedCost(const CostContext& context) {
  const TensorType& data = context.inputs[0];
  const int64_t picked = context.inputs[1].shape.num_elements() *
                         data.shape.Product(1, data.shape.rank());
  return {picked, context.TotalBytes() - data.num_bytes() +
                      picked * DTypeSize(data.dtype)};
}

template <Fold kFold>
constexpr OpDefinition UnsortedOp(std::string_view name) {
  // A minimum or maximum needs no wider type, and its value for an empty
  // segment depends on the dtype.
  constexpr bool kIsExtreme =
      kFold == Fold::kMinOrNan || kFold == Fold::kMaxOrNan;
  return {.name = name,
          .signature =
              "(data: T, segment_ids: Tindices, num_segments: Tnumsegments) -> "
              "(output: T)",
          .attrs = "T: type; Tindices: type; Tnumsegments: type = int32",
          .shape = ShapeFrom<UnsortedShape>,
          .cost = FlopsPerInput<1>,
          .cpu = kIsExtreme ? KernelFactory{UnsortedKernel::Create<kFold>}
                            : KernelFactory{
                                  WithHalves<UnsortedKernel::Create<kFold>>}};
}

template <Fold kFold, Divisor kDivisor = Divisor::kOne>
constexpr OpDefinition SortedOp(
    std::string_view name,
    std::string_view signature =
        "(data: T, segment_ids: Tindices) -> (output: T)",
    std::string_view attrs = "T: type; Tindices: type") {
  return {name,       signature,
          attrs,      ShapeFrom<SortedShape>,
          SortedCost, WithHalves<SortedKernel::Create<kFold, kDivisor>>};
}

#define SPARSE_ATTRS                                         \
  "T: type; Tidx: type = int32; Tsegmentids: type = int32; " \
  "sparse_gradient: bool = false; "

template <Divisor kDivisor>
constexpr OpDefinition SparseOp(std::string_view name) {
  return SortedOp<Fold::kAdd, kDivisor>(
      name, "(data: T, indices: Tidx, segment_ids: Tsegmentids) -> (output: T)",
      SPARSE_ATTRS);
}

template <Divisor kDivisor>
constexpr OpDefinition CountedSparseOp(std::string_view name) {
  return SortedOp<Fold::kAdd, kDivisor>(
      name,
      "(data: T, indices: Tidx, segment_ids: Tsegmentids, num_segments: "
      "Tnumsegments) -> (output: T)",
      SPARSE_ATTRS "Tnumsegments: type = int32");
}

const OpRegistration kOps = {
    UnsortedOp<Fold::kAdd>("UnsortedSegmentSum"),
    UnsortedOp<Fold::kMultiply>("UnsortedSegmentProd"),
    UnsortedOp<Fold::kMinOrNan>("UnsortedSegmentMin"),
    UnsortedOp<Fold::kMaxOrNan>("UnsortedSegmentMax"),
    SortedOp<Fold::kAdd>("SegmentSum"),
    SortedOp<Fold::kAdd, Divisor::kCount>("SegmentMean"),
    SortedOp<Fold::kMultiply>("SegmentProd"),
    SortedOp<Fold::kMinOrNan>("SegmentMin"),
    SortedOp<Fold::kMaxOrNan>("SegmentMax"),
    SparseOp<Divisor::kOne>("SparseSegmentSum"),
    SparseOp<Divisor::kCount>("SparseSegmentMean"),
    SparseOp<Divisor::kRootOfCount>("SparseSegmentSqrtN"),
    CountedSparseOp<Divisor::kOne>("SparseSegmentSumWithNumSegments"),
    CountedSparseOp<Divisor::kCount>("SparseSegmentMeanWithNumSegments"),
    CountedSparseOp<Divisor::kRootOfCount>("SparseSegmentSqrtNWithNumSegments"),
};

}  // namespace
}  // namespace stepscope
