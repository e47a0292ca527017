// Ops on sets. The last axis of a tensor holds the members of one set.

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <set>

#include "runtime/kernels/sparse/sparse_tensor.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// The sets that have members, by their coordinates. Integers are widened to
// int64.
template <typename T>
struct Sets {
  Dims shape;
  std::map<Dims, std::set<T>> members;
};

// Reads one dense input, or three sparse ones, and advances `input`.
template <typename T>
absl::StatusOr<Sets<T>> ReadSets(KernelContext& context, const Attrs& attrs,
                                 bool is_sparse, int& input) {
  SparseTensor sparse;
  if (is_sparse) {
    ASSIGN_OR_RETURN(sparse, SparseTensor::At(context, input));
    if (attrs.Bool("validate_indices")) RETURN_IF_ERROR(sparse.CheckOrder());
    RETURN_IF_ERROR(sparse.CheckBounds());
  }
  const Tensor& given = is_sparse ? sparse.values : context.input(input);
  input += is_sparse ? 3 : 1;
  const Shape shape = is_sparse ? Shape(sparse.shape) : given.shape();
  if (shape.rank() < 2)
    return InvalidArgument("sets must have rank 2 or more, but their shape is ",
                           shape);
  Composition op(context);
  const Tensor values = op.Cast(given, kDTypeOf<T>);
  RETURN_IF_ERROR(op.status());
  Sets<T> sets = {{shape.dims().begin(), shape.dims().end() - 1}};
  const Dims strides = RowMajorStrides(given.shape());
  Dims at = sets.shape;
  for (int64_t i = 0; i < values.num_elements(); ++i) {
    for (int axis = 0; axis < std::ssize(at); ++axis)
      at[axis] = is_sparse ? sparse[i][axis] : i / strides[axis] % shape[axis];
    sets.members[at].insert(values.data<T>()[i]);
  }
  return sets;
}

template <typename Visit>
absl::Status VisitMemberType(DType dtype, const Visit& visit) {
  if (!(kIntegerTypes + Types<std::string>()).Contains(dtype))
    return UnsupportedDType(dtype);
  return VisitDType(Types<int64_t, std::string>(),
                    dtype == DType::kString ? dtype : DType::kInt64, visit);
}

template <int kSparseOperands>
absl::Status Combine(KernelContext& context, const Attrs& attrs) {
  const std::string& name = attrs.String("set_operation");
  if (name != "a-b" && name != "b-a" && name != "intersection" &&
      name != "union")
    return InvalidArgument(
        "set_operation must be a-b, b-a, intersection or union, not '", name,
        "'");
  return VisitMemberType(attrs.Type("T"), [&]<typename T>() {
    int input = 0;
    ASSIGN_OR_RETURN(Sets<T> a,
                     ReadSets<T>(context, attrs, kSparseOperands > 1, input));
    ASSIGN_OR_RETURN(Sets<T> b,
                     ReadSets<T>(context, attrs, kSparseOperands > 0, input));
    if (a.shape != b.shape)
      return InvalidArgument("the sets are arranged as ", Shape(a.shape),
                             " and as ", Shape(b.shape));
    if (name == "b-a") std::swap(a, b);
    for (const auto& [at, members] : b.members) a.members.try_emplace(at);
    std::vector<int64_t> indices;
    std::vector<T> values;
    int64_t largest = 0;
    for (const auto& [at, left] : a.members) {
      const std::set<T>& right = b.members[at];
      const int64_t before = std::ssize(values);
      if (name == "union") {
        std::ranges::set_union(left, right, std::back_inserter(values));
      } else if (name == "intersection") {
        std::ranges::set_intersection(left, right, std::back_inserter(values));
      } else {
        std::ranges::set_difference(left, right, std::back_inserter(values));
      }
      largest = std::max(largest, std::ssize(values) - before);
      for (int64_t i = before; i < std::ssize(values); ++i) {
        indices.insert(indices.end(), at.begin(), at.end());
        indices.push_back(i - before);
      }
    }
    a.shape.push_back(largest);
    Composition op(context);
    const Tensor result = op.Cast(Tensor::Vector(values), attrs.Type("T"));
    RETURN_IF_ERROR(op.status());
    return SetSparseOutputs(context, std::move(indices), result, a.shape);
  });
}

absl::Status Sizes(KernelContext& context, const Attrs& attrs) {
  return VisitMemberType(attrs.Type("T"), [&]<typename T>() {
    int input = 0;
    ASSIGN_OR_RETURN(const Sets<T> sets,
                     ReadSets<T>(context, attrs, /*is_sparse=*/true, input));
    ASSIGN_OR_RETURN(Tensor * sizes, context.AllocateOutput(0, DType::kInt32,
                                                            Shape(sets.shape)));
    std::ranges::fill(sizes->mutable_values<int32_t>(), 0);
    const Dims strides = RowMajorStrides(sizes->shape());
    for (const auto& [at, members] : sets.members)
      sizes->mutable_data<int32_t>()[std::inner_product(
          at.begin(), at.end(), strides.begin(), int64_t{0})] = members.size();
    return absl::OkStatus();
  });
}

const OpRegistration kOps = {
    PureOp("DenseToDenseSetOperation",
           "(set1: T, set2: T) -> (result_indices: int64, result_values: T, "
           "result_shape: int64)",
           "set_operation: string; validate_indices: bool = true; T: type",
           WithAttrs<Combine<0>>),
    PureOp("DenseToSparseSetOperation",
           "(set1: T, set2_indices: int64, set2_values: T, set2_shape: int64) "
           "-> (result_indices: int64, result_values: T, result_shape: int64)",
           "set_operation: string; validate_indices: bool = true; T: type",
           WithAttrs<Combine<1>>),
    PureOp("SparseToSparseSetOperation",
           "(set1_indices: int64, set1_values: T, set1_shape: int64, "
           "set2_indices: int64, set2_values: T, set2_shape: int64) -> "
           "(result_indices: int64, result_values: T, result_shape: int64)",
           "set_operation: string; validate_indices: bool = true; T: type",
           WithAttrs<Combine<2>>),
    PureOp("SetSize",
           "(set_indices: int64, set_values: T, set_shape: int64) -> (size: "
           "int32)",
           "validate_indices: bool = true; T: type", WithAttrs<Sizes>),
};

}  // namespace
}  // namespace stepscope
