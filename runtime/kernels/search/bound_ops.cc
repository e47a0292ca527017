// Binary search in sorted rows: where each value would be inserted.

#include <algorithm>
#include <bit>
#include <limits>

#include "runtime/kernels/math/conversion.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr double kCyclesPerProbe = 8;

// Before the elements that equal the value, or after them.
enum class Side { kLower, kUpper };

// Finds the places of the values [begin, end), counted over all the rows.
using SearchLoop = void (*)(const Tensor& sorted, const Tensor& values,
                            Side side, int64_t begin, int64_t end,
                            int64_t* places);

// The rows are the user's and may be unsorted or hold NaN, which the standard
// library's searches do not allow.
template <typename T>
void Search(const Tensor& sorted, const Tensor& values, Side side,
            int64_t begin, int64_t end, int64_t* places) {
  const int64_t length = sorted.dim(1);
  for (int64_t i = begin; i < end; ++i) {
    const T* row = sorted.data<T>() + i / values.dim(1) * length;
    const T value = values.data<T>()[i];
    int64_t low = 0;
    int64_t high = length;
    while (low < high) {
      const int64_t middle = low + (high - low) / 2;
      const bool is_later =
          side == Side::kLower ? row[middle] < value : !(value < row[middle]);
      low = is_later ? middle + 1 : low;
      high = is_later ? high : middle;
    }
    places[i] = low;
  }
}

absl::StatusOr<Shape> PlacesShape(const Shape& sorted_inputs,
                                  const Shape& values) {
  ASSIGN_OR_RETURN(const Shape sorted,
                   WithRank(sorted_inputs, 2, "sorted_inputs"));
  ASSIGN_OR_RETURN(Shape shape, WithRank(values, 2, "the values"));
  if (!DimsAgree(sorted[0], shape[0])) {
    return InvalidArgument("sorted_inputs ", sorted, " and the values ", shape,
                           " must have the same number of rows");
  }
  shape[0] = std::max(sorted[0], shape[0]);
  return shape;
}

absl::Status BoundShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(context.outputs[0],
                   PlacesShape(context.inputs[0], context.inputs[1]));
  return absl::OkStatus();
}

int64_t ProbesFor(int64_t length) {
  return std::bit_width(static_cast<uint64_t>(length));
}

class BoundKernel final : public Kernel {
 public:
  template <Side kSide>
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    const DType out_type = spec.attrs.Type("out_type");
    if (!kIndexTypes.Contains(out_type)) return UnsupportedDType(out_type);
    ASSIGN_OR_RETURN(const SearchLoop loop, LoopFor(spec.attrs.Type("T")));
    return std::make_unique<BoundKernel>(loop, kSide, out_type);
  }

  BoundKernel(SearchLoop loop, Side side, DType out_type)
      : loop_(loop), side_(side), out_type_(out_type) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& sorted = context.input(0);
    const Tensor& values = context.input(1);
    ASSIGN_OR_RETURN(const Shape shape,
                     PlacesShape(sorted.shape(), values.shape()));
    if (out_type_ == DType::kInt32 &&
        sorted.dim(1) > std::numeric_limits<int32_t>::max()) {
      return InvalidArgument("rows of ", sorted.dim(1),
                             " elements need out_type int64");
    }
    ASSIGN_OR_RETURN(Tensor places,
                     context.AllocateTemporary(DType::kInt64, shape));
    context.pool().ParallelFor(
        places.num_elements(),
        kCyclesPerProbe * static_cast<double>(1 + ProbesFor(sorted.dim(1))),
        [&](int64_t begin, int64_t end) {
          loop_(sorted, values, side_, begin, end,
                places.mutable_data<int64_t>());
        });
    ASSIGN_OR_RETURN(Tensor output, Converted(context, places, out_type_));
    context.SetOutput(0, std::move(output));
    return absl::OkStatus();
  }

 private:
  static absl::StatusOr<SearchLoop> LoopFor(DType dtype) {
    return VisitDType(kRealTypes, dtype,
                      []<typename T>() -> absl::StatusOr<SearchLoop> {
                        return SearchLoop{Search<T>};
                      });
  }

  const SearchLoop loop_;
  const Side side_;
  const DType out_type_;
};

// Only the elements that are probed are read.
Cost BoundCost(const CostContext& context) {
  const TensorType& sorted = context.inputs[0];
  const TensorType& values = context.inputs[1];
  const int64_t probes =
      values.shape.num_elements() * ProbesFor(sorted.shape[1]);
  return {probes,
          std::min(sorted.num_bytes(), probes * DTypeSize(sorted.dtype)) +
              values.num_bytes() + context.outputs[0].num_bytes()};
}

template <Side kSide>
constexpr OpDefinition BoundOp(std::string_view name) {
  return {.name = name,
          .signature = "(sorted_inputs: T, values: T) -> (output: out_type)",
          .attrs = "T: type; out_type: type = int32",
          .shape = BoundShape,
          .cost = BoundCost,
          .cpu = BoundKernel::Create<kSide>};
}

const OpRegistration kOps = {
    BoundOp<Side::kLower>("LowerBound"),
    BoundOp<Side::kUpper>("UpperBound"),
};

}  // namespace
}  // namespace stepscope
