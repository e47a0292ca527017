// Sums of the rows that share a segment id. Each segment is summed by one
// thread in the order of its rows, so the result does not depend on the pool.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/row_shape.h"
#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/math/element.h"
#include "runtime/kernels/math/halves.h"

namespace stepscope {
namespace {

constexpr double kCyclesPerRow = 8;
constexpr double kCyclesPerElement = 0.5;

// sum += row.
using AddLoop = void (*)(const void* row, void* sum, int64_t width);
using DivideLoop = void (*)(void* row, int64_t width, double divisor);

template <typename T>
void AddRow(const void* row, void* sum, int64_t width) {
  const auto* x = static_cast<const T*>(row);
  auto* y = static_cast<T*>(sum);
  for (int64_t i = 0; i < width; ++i) y[i] = Plus(y[i], x[i]);
}

template <typename T>
void DivideRow(void* row, int64_t width, double divisor) {
  auto* y = static_cast<T*>(row);
  for (int64_t i = 0; i < width; ++i) y[i] /= static_cast<T>(divisor);
}

absl::StatusOr<AddLoop> AddLoopFor(DType dtype) {
  return VisitDType(kWideNumbers, dtype,
                    []<typename T>() -> absl::StatusOr<AddLoop> {
                      return AddLoop{AddRow<T>};
                    });
}

// Indices as int64, so that the loops over them have one form.
absl::StatusOr<Tensor> Widened(const KernelContext& context, int index) {
  const Tensor& input = context.input(index);
  if (!kSignedTypes.Contains(input.dtype()))
    return UnsupportedDType(input.dtype());
  return Converted(context, input, DType::kInt64);
}

// A matrix of sums, one row for each segment, and the rows that go into them.
class Sums {
 public:
  // `output` is not empty.
  Sums(const Tensor& data, Tensor& output, AddLoop add)
      : add_(add),
        data_(data.bytes()),
        output_(output.mutable_bytes()),
        width_(output.num_elements() / output.dim(0)),
        row_bytes_(width_ * DTypeSize(output.dtype())) {}

  int64_t width() const { return width_; }
  std::byte* of(int64_t segment) const {
    return output_ + segment * row_bytes_;
  }

  void Clear(int64_t begin, int64_t end) const {
    std::memset(of(begin), 0, (end - begin) * row_bytes_);
  }
  void Add(int64_t row, int64_t segment) const {
    add_(data_ + row * row_bytes_, of(segment), width_);
  }

  // The rough cost of adding so many rows.
  double Cycles(int64_t rows) const {
    return static_cast<double>(rows) *
           (kCyclesPerRow + kCyclesPerElement * static_cast<double>(width_));
  }

 private:
  AddLoop add_;
  const std::byte* data_;
  std::byte* output_;
  int64_t width_;
  int64_t row_bytes_;
};

absl::StatusOr<Shape> UnsortedSumShape(const Operands& operands) {
  RETURN_IF_ERROR(operands.CheckScalar(2, "num_segments"));
  ASSIGN_OR_RETURN(const std::optional<int64_t> segments,
                   operands.Single(2, "num_segments"));
  if (segments && *segments < 0) {
    return InvalidArgument("num_segments must not be negative, but is ",
                           *segments);
  }
  ASSIGN_OR_RETURN(Shape shape, RowShape(operands.shape(1), operands.shape(0),
                                         "segment_ids"));
  if (shape.has_rank()) shape.Insert(0, segments.value_or(kUnknownDim));
  return shape;
}

// Rows with a negative id are left out.
class UnsortedSumKernel final : public Kernel {
 public:
  static KernelOrError Create(const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const AddLoop add, AddLoopFor(spec.attrs.Type("T")));
    return std::make_unique<UnsortedSumKernel>(add);
  }

  explicit UnsortedSumKernel(AddLoop add) : add_(add) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& data = context.input(0);
    ASSIGN_OR_RETURN(const Shape shape, UnsortedSumShape(Operands(context)));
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
    const Sums sums(data, *output, add_);
    const int64_t shares = std::min<int64_t>(context.pool().width(), segments);
    context.pool().ParallelFor(
        shares, sums.Cycles((std::ssize(ids) + segments) / shares),
        [&](int64_t first_share, int64_t end_share) {
          const int64_t begin = segments * first_share / shares;
          const int64_t end = segments * end_share / shares;
          sums.Clear(begin, end);
          for (int64_t row = 0; row < std::ssize(ids); ++row) {
            if (ids[row] >= begin && ids[row] < end) sums.Add(row, ids[row]);
          }
        });
    return absl::OkStatus();
  }

 private:
  const AddLoop add_;
};

absl::StatusOr<Shape> SparseSumShape(const Operands& operands) {
  ASSIGN_OR_RETURN(const Integers indices,
                   operands.Vector(1, kUnknownDim, "the indices"));
  ASSIGN_OR_RETURN(const Integers ids,
                   operands.Vector(2, indices.size(), "segment_ids"));
  Shape shape = operands.shape(0);
  if (!shape.has_rank()) return shape;
  if (shape.rank() == 0)
    return InvalidArgument("the data must not be a scalar");
  shape[0] = ids.known() ? 0 : kUnknownDim;
  if (!ids.known() || ids.size() == 0) return shape;
  int64_t last = 0;
  for (int64_t i = 0; i < ids.size(); ++i) {
    if (ids[i] < last) {
      return InvalidArgument(
          "segment_ids must be sorted and not negative, but element ", i,
          " is ", ids[i]);
    }
    last = ids[i];
  }
  ASSIGN_OR_RETURN(shape[0], AddDims(last, 1));
  return shape;
}

// What a segment's sum is divided by.
enum class Divisor { kOne, kCount, kRootOfCount };

// Sums the rows that the indices pick. A segment without any is zero.
class SparseSumKernel final : public Kernel {
 public:
  template <Divisor kDivisor>
  static KernelOrError Create(const KernelSpec& spec) {
    const DType dtype = spec.attrs.Type("T");
    ASSIGN_OR_RETURN(const AddLoop add, AddLoopFor(dtype));
    if (kDivisor == Divisor::kOne)
      return std::make_unique<SparseSumKernel>(add, nullptr, kDivisor);
    return VisitDType(kWideFloats, dtype, [&]<typename T>() -> KernelOrError {
      return std::make_unique<SparseSumKernel>(add, DivideRow<T>, kDivisor);
    });
  }

  SparseSumKernel(AddLoop add, DivideLoop divide, Divisor divisor)
      : add_(add), divide_(divide), divisor_(divisor) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& data = context.input(0);
    ASSIGN_OR_RETURN(const Shape shape, SparseSumShape(Operands(context)));
    ASSIGN_OR_RETURN(const Tensor wide_rows, Widened(context, 1));
    ASSIGN_OR_RETURN(const Tensor wide_ids, Widened(context, 2));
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

    const Sums sums(data, *output, add_);
    context.pool().ParallelFor(
        shape[0], sums.Cycles(1 + std::ssize(ids) / shape[0]),
        [&](int64_t begin, int64_t end) {
          sums.Clear(begin, end);
          int64_t i = std::ranges::lower_bound(ids, begin) - ids.begin();
          while (i < std::ssize(ids) && ids[i] < end) {
            const int64_t first = i;
            for (; i < std::ssize(ids) && ids[i] == ids[first]; ++i)
              sums.Add(rows[i], ids[i]);
            Divide(sums, ids[first], static_cast<double>(i - first));
          }
        });
    return absl::OkStatus();
  }

 private:
  void Divide(const Sums& sums, int64_t segment, double count) const {
    if (divisor_ == Divisor::kOne) return;
    divide_(sums.of(segment), sums.width(),
            divisor_ == Divisor::kCount ? count : std::sqrt(count));
  }

  const AddLoop add_;
  const DivideLoop divide_;
  const Divisor divisor_;
};

// Only the rows that are picked are read.
Cost SparseSumCost(const CostContext& context) {
  const TensorType& data = context.inputs[0];
  const int64_t picked = context.inputs[1].shape.num_elements() *
                         data.shape.Product(1, data.shape.rank());
  return {picked, context.TotalBytes() - data.num_bytes() +
                      picked * DTypeSize(data.dtype)};
}

template <Divisor kDivisor>
constexpr OpDefinition SparseSumOp(std::string_view name) {
  return {.name = name,
          .signature =
              "(data: T, indices: Tidx, segment_ids: Tsegmentids) -> "
              "(output: T)",
          .attrs =
              "T: type; Tidx: type = int32; Tsegmentids: type = int32; "
              "sparse_gradient: bool = false",
          .shape = ShapeFrom<SparseSumShape>,
          .cost = SparseSumCost,
          .cpu = WithHalves<SparseSumKernel::Create<kDivisor>>};
}

const OpRegistration kOps = {
    {.name = "UnsortedSegmentSum",
     .signature = "(data: T, segment_ids: Tindices, num_segments: "
                  "Tnumsegments) -> (output: T)",
     .attrs = "T: type; Tindices: type; Tnumsegments: type = int32",
     .shape = ShapeFrom<UnsortedSumShape>,
     .cost = FlopsPerInput<1>,
     .cpu = WithHalves<UnsortedSumKernel::Create>},
    SparseSumOp<Divisor::kOne>("SparseSegmentSum"),
    SparseSumOp<Divisor::kCount>("SparseSegmentMean"),
    SparseSumOp<Divisor::kRootOfCount>("SparseSegmentSqrtN"),
};

}  // namespace
}  // namespace stepscope
