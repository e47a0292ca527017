// Ops that rank the elements of each row. Among equal elements the earlier
// ranks higher, and NaN ranks above every number.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "hwy/contrib/sort/vqsort.h"
#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/math/element.h"
#include "runtime/ops/composition.h"

namespace stepscope {
namespace {

constexpr double kCyclesPerComparison = 4;

// A strict weak order even with NaN, which the standard algorithms need to stay
// within their range.
template <typename T>
bool IsAbove(T x, T y) {
  return !(x <= y) && !IsNotANumber(y);
}

// An integer that ranks as `x` does.
template <typename T>
uint64_t OrderedBits(T x) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(x)) return UINT64_MAX;
    // The sum makes both zeros the same.
    const auto bits = std::bit_cast<uint64_t>(x + 0.0);
    return (bits & kSign) != 0 ? ~bits : bits | kSign;
  } else {
    return static_cast<uint64_t>(x) ^ (std::is_signed_v<T> ? kSign : 0);
  }
}

// Lists where the `k` highest elements of the row at `first` are, highest
// first.
template <typename T>
void FindTop(const Tensor& keys, int64_t first, int64_t k, int64_t* top) {
  const T* x = keys.data<T>();
  const auto ranks_higher = [x](int64_t a, int64_t b) {
    return a < b ? !IsAbove(x[b], x[a]) : IsAbove(x[a], x[b]);
  };
  std::iota(top, top + k, first);
  if (const int64_t end = first + keys.shape().back(); first + k < end) {
    // The lowest of those that are kept is at the front.
    std::make_heap(top, top + k, ranks_higher);
    T lowest = x[*top];
    for (int64_t i = first + k; i < end; ++i) {
      if (!IsAbove(x[i], lowest)) continue;
      std::pop_heap(top, top + k, ranks_higher);
      top[k - 1] = i;
      std::push_heap(top, top + k, ranks_higher);
      lowest = x[*top];
    }
  }
  absl::InlinedVector<hwy::uint128_t, 64> ranked(k);
  for (int64_t i = 0; i < k; ++i)
    ranked[i] = {.lo = ~static_cast<uint64_t>(top[i]),
                 .hi = OrderedBits(x[top[i]])};
  hwy::VQSort(ranked.data(), k, hwy::SortDescending());
  for (int64_t i = 0; i < k; ++i) top[i] = static_cast<int64_t>(~ranked[i].lo);
}

// Puts the place of the `n`th lowest element of the row at `first` at
// `places[n]`, which has room for a row.
template <typename T>
void FindNth(const Tensor& keys, int64_t first, int64_t n, int64_t* places) {
  const T* x = keys.data<T>();
  int64_t* end = places + keys.shape().back();
  std::iota(places, end, first);
  std::nth_element(places, places + n, end,
                   [x](int64_t a, int64_t b) { return IsAbove(x[b], x[a]); });
}

using RowSearch = void (*)(const Tensor& keys, int64_t first, int64_t rank,
                           int64_t* places);

// The input in one of a few types that keep its order.
struct Keys {
  Tensor values;
  RowSearch find_top = nullptr;
  RowSearch find_nth = nullptr;
};

absl::StatusOr<Keys> KeysOf(const KernelContext& context, const Tensor& x) {
  DType dtype = x.dtype();
  if (!kRealTypes.Contains(dtype)) return UnsupportedDType(dtype);
  if (kIntegerTypes.Contains(dtype)) {
    if (dtype != DType::kUint64) dtype = DType::kInt64;
  } else if (dtype != DType::kFloat64) {
    dtype = DType::kFloat32;
  }
  ASSIGN_OR_RETURN(Tensor values, Converted(context, x, dtype));
  return VisitDType(kWideFloats + Types<int64_t, uint64_t>(), dtype,
                    [&]<typename T>() -> absl::StatusOr<Keys> {
                      return Keys{std::move(values), FindTop<T>, FindNth<T>};
                    });
}

// `attribute` if the op has one, or else the scalar at `index` if that is
// known.
absl::StatusOr<std::optional<int64_t>> ReadRank(
    const Operands& operands, int index, std::optional<int64_t> attribute,
    std::string_view what) {
  if (attribute) return attribute;
  RETURN_IF_ERROR(operands.CheckScalar(index, what));
  return operands.Single(index, what);
}

std::optional<int64_t> AttributeK(const Attrs& attrs) {
  if (attrs.Find("k") == nullptr) return std::nullopt;
  return attrs.Int("k");
}

absl::Status CheckHasRows(const Shape& shape) {
  if (shape.has_rank() && shape.rank() == 0)
    return InvalidArgument("the input must not be a scalar");
  return absl::OkStatus();
}

// The output is sorted whatever the attribute `sorted` says.
class TopKKernel final : public Kernel {
 public:
  explicit TopKKernel(const KernelSpec& spec)
      : k_(AttributeK(spec.attrs)),
        index_type_(k_ ? DType::kInt32 : spec.attrs.Type("index_type")) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    ASSIGN_OR_RETURN(const std::optional<int64_t> k,
                     ReadRank(operands, 1, k_, "k"));
    Shape shape = operands.shape(0);
    RETURN_IF_ERROR(CheckHasRows(shape));
    if (!shape.has_rank()) return shape;
    if (k && (*k < 0 || (shape.back() != kUnknownDim && *k > shape.back()))) {
      return InvalidArgument(
          "k is ", *k, ", but must be from 0 to the last dimension of ", shape);
    }
    shape[shape.rank() - 1] = k.value_or(kUnknownDim);
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    const Tensor& x = context.input(0);
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    const int64_t length = x.shape().back();
    const int64_t k = shape.back();
    RETURN_IF_ERROR(CheckIndexType(length));
    ASSIGN_OR_RETURN(const Keys keys, KeysOf(context, x));
    ASSIGN_OR_RETURN(Tensor * values,
                     context.AllocateOutput(0, x.dtype(), shape));
    ASSIGN_OR_RETURN(Tensor indices,
                     context.AllocateTemporary(DType::kInt64, shape));
    const int64_t comparisons = length + k * std::bit_width<uint64_t>(k);
    context.pool().ParallelFor(
        k == 0 ? 0 : indices.num_elements() / k,
        kCyclesPerComparison * static_cast<double>(comparisons),
        [&](int64_t begin, int64_t end) {
          for (int64_t row = begin; row < end; ++row) {
            const absl::Span<int64_t> top =
                indices.mutable_values<int64_t>().subspan(row * k, k);
            keys.find_top(keys.values, row * length, k, top.data());
            CopyRuns(x, top, 1, *values, row * k);
            for (int64_t& place : top) place -= row * length;
          }
        });
    ASSIGN_OR_RETURN(indices, Converted(context, indices, index_type_));
    context.SetOutput(1, std::move(indices));
    return absl::OkStatus();
  }

 private:
  absl::Status CheckIndexType(int64_t length) const {
    return VisitDType(
        Types<int16_t>() + kIndexTypes, index_type_, [&]<typename T>() {
          if (length <= std::numeric_limits<T>::max()) return absl::OkStatus();
          return InvalidArgument("rows of ", length,
                                 " elements need a wider index_type than ",
                                 index_type_);
        });
  }

  // Absent if k is an input.
  const std::optional<int64_t> k_;
  const DType index_type_;
};

class NthElementKernel final : public Kernel {
 public:
  explicit NthElementKernel(const KernelSpec& spec)
      : counts_from_top_(spec.attrs.Bool("reverse")) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    ASSIGN_OR_RETURN(const std::optional<int64_t> n,
                     ReadRank(operands, 1, std::nullopt, "n"));
    Shape shape = operands.shape(0);
    RETURN_IF_ERROR(CheckHasRows(shape));
    if (!shape.has_rank()) return shape;
    if (n && (*n < 0 || (shape.back() != kUnknownDim && *n >= shape.back()))) {
      return InvalidArgument(
          "n is ", *n, ", but must be an index on the last axis of ", shape);
    }
    shape.Erase(shape.rank() - 1);
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    const Tensor& x = context.input(0);
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    const int64_t length = x.shape().back();
    const int64_t given = *context.input(1).data<int32_t>();
    const int64_t n = counts_from_top_ ? length - 1 - given : given;
    ASSIGN_OR_RETURN(const Keys keys, KeysOf(context, x));
    ASSIGN_OR_RETURN(Tensor * values,
                     context.AllocateOutput(0, x.dtype(), shape));
    ASSIGN_OR_RETURN(Tensor scratch,
                     context.AllocateTemporary(DType::kInt64, x.shape()));
    context.pool().ParallelFor(
        values->num_elements(),
        3 * kCyclesPerComparison * static_cast<double>(length),
        [&](int64_t begin, int64_t end) {
          int64_t* places = scratch.mutable_data<int64_t>() + begin * length;
          for (int64_t row = begin; row < end; ++row) {
            keys.find_nth(keys.values, row * length, n, places);
            CopyRuns(x, {places[n]}, 1, *values, row);
          }
        });
    return absl::OkStatus();
  }

 private:
  const bool counts_from_top_;
};

// Ties count in the target's favour. A row that is not finite has no top.
bool IsInTop(absl::Span<const float> row, int64_t target, int64_t k) {
  if (target < 0 || target >= std::ssize(row)) return false;
  int64_t higher = 0;
  for (const float prediction : row) {
    if (!std::isfinite(prediction)) return false;
    higher += prediction > row[target] ? 1 : 0;
  }
  return higher < k;
}

class InTopKKernel final : public Kernel {
 public:
  explicit InTopKKernel(const KernelSpec& spec) : k_(AttributeK(spec.attrs)) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    ASSIGN_OR_RETURN(const Shape predictions,
                     WithRank(operands.shape(0), 2, "the predictions"));
    ASSIGN_OR_RETURN(const Integers targets,
                     operands.Vector(1, predictions[0], "the targets"));
    return Shape{std::max(predictions[0], targets.size())};
  }

  absl::Status Run(KernelContext& context) const override {
    const Operands operands(context);
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(operands));
    ASSIGN_OR_RETURN(const Integers targets, operands.Elements(1));
    ASSIGN_OR_RETURN(const std::optional<int64_t> k,
                     ReadRank(operands, 2, k_, "k"));
    ASSIGN_OR_RETURN(Tensor * hits,
                     context.AllocateOutput(0, DType::kBool, shape));
    const absl::Span<const float> scores = context.input(0).values<float>();
    const int64_t classes = context.input(0).dim(1);
    context.pool().ParallelFor(
        shape[0], static_cast<double>(classes),
        [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            hits->mutable_data<bool>()[i] =
                IsInTop(scores.subspan(i * classes, classes), targets[i], *k);
          }
        });
    return absl::OkStatus();
  }

 private:
  // Absent if k is an input.
  const std::optional<int64_t> k_;
};

// On a CPU the exact answer is as quick as an approximation.
absl::Status ExactTopK(KernelContext& context, const Attrs& attrs) {
  const Tensor& input = context.input(0);
  const int64_t given = attrs.Int("reduction_dimension");
  if (given < -input.rank() || given >= input.rank())
    return InvalidArgument("an input of rank ", input.rank(), " has no axis ",
                           given);
  Dims order(input.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[(given + input.rank()) % input.rank()], order.back());
  Composition op(context);
  const auto swapped = [&](const Tensor& x) {
    return op("Transpose", {x, op.Integers(order)});
  };
  const auto signed_as_asked = [&](const Tensor& x) {
    return attrs.Bool("is_max_k") ? x : op("Neg", {x});
  };
  const Tensor rows = signed_as_asked(swapped(input));
  RETURN_IF_ERROR(op.status());
  ASSIGN_OR_RETURN(const std::vector<Tensor> top,
                   Evaluate("TopK", attrs, {rows}, context.resources()));
  return op.Return({swapped(signed_as_asked(top[0])), swapped(top[1])});
}

template <typename KernelClass>
constexpr OpDefinition RankingOp(std::string_view name,
                                 std::string_view signature,
                                 std::string_view attrs) {
  return {.name = name,
          .signature = signature,
          .attrs = attrs,
          .shape = ShapeFromKernel<KernelClass>,
          .cost = FlopsPerInput<1>,
          .cpu = Construct<KernelClass>};
}

const OpRegistration kOps = {
    RankingOp<TopKKernel>(
        "TopKV2", "(input: T, k: Tk) -> (values: T, indices: index_type)",
        "sorted: bool = true; T: type; Tk: type = int32; index_type: type = "
        "int32"),
    RankingOp<TopKKernel>("TopK", "(input: T) -> (values: T, indices: int32)",
                          "k: int >= 0; sorted: bool = true; T: type"),
    PureOp("ApproxTopK", "(input: T) -> (values: T, indices: int32)",
           "k: int >= 0; reduction_dimension: int = -1; recall_target: float = "
           "0.95; is_max_k: bool = true; reduction_input_size_override: int = "
           "-1; aggregate_to_topk: bool = true; T: type",
           WithAttrs<ExactTopK>),
    RankingOp<NthElementKernel>("NthElement",
                                "(input: T, n: int32) -> (values: T)",
                                "reverse: bool = false; T: type"),
    RankingOp<InTopKKernel>(
        "InTopKV2",
        "(predictions: float32, targets: T, k: T) -> (precision: bool)",
        "T: type = int32"),
    RankingOp<InTopKKernel>(
        "InTopK", "(predictions: float32, targets: T) -> (precision: bool)",
        "k: int; T: type = int32"),
};

}  // namespace
}  // namespace stepscope
