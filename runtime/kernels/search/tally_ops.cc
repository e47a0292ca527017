// Ops that group equal elements: Unique and Bincount.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "absl/hash/hash.h"
#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/math/element.h"

namespace stepscope {
namespace {

template <typename Key>
bool EqualsNothing(const Key& /*key*/) {
  return false;
}
bool EqualsNothing(double key) { return std::isnan(key); }

// Gives each key the number of its group, in order of first appearance, notes
// in `firsts` where each group first appears, and returns how many there are.
// `table` is a power of two of slots, more than there are keys: a hash table of
// our own, so that its memory counts towards the session's limit.
template <typename Key>
int64_t NumberGroups(absl::Span<const Key> keys, absl::Span<int32_t> table,
                     int32_t* groups, int64_t* firsts) {
  constexpr int32_t kFree = -1;
  std::ranges::fill(table, kFree);
  const size_t mask = table.size() - 1;
  int32_t count = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    int32_t group = count;
    // Many NaNs would only clog the table.
    if (!EqualsNothing(keys[i])) {
      size_t slot = absl::Hash<Key>()(keys[i]) & mask;
      while (table[slot] != kFree && keys[firsts[table[slot]]] != keys[i])
        slot = (slot + 1) & mask;
      if (table[slot] == kFree) table[slot] = count;
      group = table[slot];
    }
    if (group == count) firsts[count++] = static_cast<int64_t>(i);
    groups[i] = group;
  }
  return count;
}

// The widest type of the same kind, in which distinct values stay distinct.
absl::StatusOr<DType> KeyType(DType dtype) {
  if (dtype == DType::kString) return dtype;
  if (kFloatTypes.Contains(dtype)) return DType::kFloat64;
  if (kIntegerTypes.Contains(dtype) || dtype == DType::kBool)
    return DType::kInt64;
  return UnsupportedDType(dtype);
}

absl::Status UniqueShape(const ShapeContext& context) {
  context.outputs[0] = Shape::UnknownDims(1);
  ASSIGN_OR_RETURN(context.outputs[1], WithRank(context.inputs[0], 1, "x"));
  return absl::OkStatus();
}

class UniqueKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const DType key_type, KeyType(spec.attrs.Type("T")));
    const DType index_type = spec.attrs.Type("out_idx");
    if (!kIndexTypes.Contains(index_type)) return UnsupportedDType(index_type);
    return std::make_unique<UniqueKernel>(key_type, index_type);
  }

  UniqueKernel(DType key_type, DType index_type)
      : key_type_(key_type), index_type_(index_type) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& x = context.input(0);
    RETURN_IF_ERROR(WithRank(x.shape(), 1, "x").status());
    if (x.num_elements() > std::numeric_limits<int32_t>::max()) {
      return InvalidArgument("x must have fewer than 2^31 elements, not ",
                             x.num_elements());
    }
    const auto slots = static_cast<int64_t>(
        std::bit_ceil(static_cast<uint64_t>(2 * x.num_elements())));
    ASSIGN_OR_RETURN(const Tensor keys, Converted(context, x, key_type_));
    ASSIGN_OR_RETURN(Tensor table,
                     context.AllocateTemporary(DType::kInt32, {slots}));
    ASSIGN_OR_RETURN(Tensor groups,
                     context.AllocateTemporary(DType::kInt32, x.shape()));
    ASSIGN_OR_RETURN(Tensor firsts,
                     context.AllocateTemporary(DType::kInt64, x.shape()));
    ASSIGN_OR_RETURN(
        const int64_t count,
        VisitDType(Types<int64_t, double, std::string>(), key_type_,
                   [&]<typename Key>() -> absl::StatusOr<int64_t> {
                     return NumberGroups(keys.values<Key>(),
                                         table.mutable_values<int32_t>(),
                                         groups.mutable_data<int32_t>(),
                                         firsts.mutable_data<int64_t>());
                   }));
    ASSIGN_OR_RETURN(Tensor * y, context.AllocateOutput(0, x.dtype(), {count}));
    CopyRuns(x, firsts.values<int64_t>().first(count), 1, *y, 0);
    ASSIGN_OR_RETURN(Tensor idx, Converted(context, groups, index_type_));
    context.SetOutput(1, std::move(idx));
    return absl::OkStatus();
  }

 private:
  const DType key_type_;
  const DType index_type_;
};

absl::StatusOr<Shape> BinsShape(const Operands& operands) {
  RETURN_IF_ERROR(operands.CheckScalar(1, "the size"));
  ASSIGN_OR_RETURN(const std::optional<int64_t> size,
                   operands.Single(1, "the size"));
  if (size && *size < 0)
    return InvalidArgument("the size must not be negative, but is ", *size);
  return Shape{size.value_or(kUnknownDim)};
}

// Values beyond the last bin are left out. Without weights, each counts as 1.
absl::Status Bincount(KernelContext& context) {
  ASSIGN_OR_RETURN(const Shape shape, BinsShape(Operands(context)));
  const absl::Span<const int32_t> values = context.input(0).values<int32_t>();
  const Tensor& weights = context.input(2);
  const bool is_weighted = weights.num_elements() > 0;
  if (is_weighted && weights.num_elements() != std::ssize(values)) {
    return InvalidArgument("the weights must be empty, or one for each of the ",
                           values.size(), " values, but their shape is ",
                           weights.shape());
  }
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(0, weights.dtype(), shape));
  return VisitDType(
      kWideFloats + kIndexTypes, weights.dtype(), [&]<typename T>() {
        const absl::Span<T> bins = output->mutable_values<T>();
        std::ranges::fill(bins, T{0});
        for (size_t i = 0; i < values.size(); ++i) {
          const int32_t bin = values[i];
          if (bin < 0) {
            return InvalidArgument("element ", i, " of arr is ", bin,
                                   ", but must not be negative");
          }
          if (bin >= shape[0]) continue;
          bins[bin] =
              Plus(bins[bin], is_weighted ? weights.data<T>()[i] : T{1});
        }
        return absl::OkStatus();
      });
}

const OpRegistration kOps = {
    {.name = "Unique",
     .signature = "(x: T) -> (y: T, idx: out_idx)",
     .attrs = "T: type; out_idx: type = int32",
     .shape = UniqueShape,
     .cost = FlopsPerInput<1>,
     .cpu = UniqueKernel::Create},
    {.name = "Bincount",
     .signature = "(arr: int32, size: int32, weights: T) -> (bins: T)",
     .attrs = "T: type",
     .shape = ShapeFrom<BinsShape>,
     .cost = FlopsPerInput<1>,
     .cpu = FromFunction<Bincount>},
};

}  // namespace
}  // namespace stepscope
