// Ops that change part of a variable, in place.

#include "runtime/kernels/array/scatter.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/array/subscript.h"
#include "runtime/kernels/state/variable_op.h"
#include "runtime/kernels/state/variable_rows.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// Joins a row of the updates, or a scalar, into each row that the indices pick.
class ScatterRows final : public Kernel {
 public:
  template <Fold kFold>
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const RowFold fold,
                     RowFold::Find(kFold, ElementType(spec.attrs)));
    return std::make_unique<ScatterRows>(fold);
  }

  explicit ScatterRows(const RowFold& fold) : fold_(fold) {}

  absl::Status Run(KernelContext& context) const override {
    Tensor updates = context.input(2);
    RETURN_IF_ERROR(fold_.CheckOperand(updates));
    return ModifyVariable(context, updates.dtype(), [&](Tensor& value) {
      const bool is_scalar = updates.rank() == 0;
      ASSIGN_OR_RETURN(
          const Integers rows,
          PickedRows(context, 1, value.shape(),
                     is_scalar ? Shape::UnknownRank() : updates.shape()));
      const int64_t width = value.shape().Product(1, value.rank());
      if (is_scalar && rows.size() > 0) {
        ASSIGN_OR_RETURN(updates,
                         context.AllocateTemporary(value.dtype(), {width}));
        FillRegion(&context.input(2), updates, Region::Whole({width}),
                   context.resources());
        RETURN_IF_ERROR(updates.CountText());
        if (updates.dtype() == DType::kString &&
            !value.ReserveText(
                static_cast<double>(TextBytes(updates.values<std::string>())) *
                static_cast<double>(rows.size())))
          return value.CountText();
      }
      for (int64_t i = 0; i < rows.size(); ++i)
        fold_.Join(updates, is_scalar ? 0 : i * width, value, rows[i] * width,
                   width);
      return absl::OkStatus();
    });
  }

 private:
  const RowFold fold_;
};

class ScatterSlices final : public Kernel {
 public:
  template <Fold kFold>
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const NdScatter scatter,
                     NdScatter::Create(kFold, spec.attrs));
    return std::make_unique<ScatterSlices>(scatter);
  }

  explicit ScatterSlices(const NdScatter& scatter) : scatter_(scatter) {}

  absl::Status Run(KernelContext& context) const override {
    return ModifyVariable(
        context, context.input(2).dtype(),
        [&](Tensor& value) { return scatter_.Apply(context, 1, value); });
  }

 private:
  const NdScatter scatter_;
};

class AssignSlice final : public Kernel {
 public:
  explicit AssignSlice(const KernelSpec& spec) : subscript_(spec.attrs) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& part = context.input(4);
    return ModifyVariable(context, part.dtype(), [&](Tensor& value) {
      return subscript_.Assign(context, part, value);
    });
  }

 private:
  const Subscript subscript_;
};

constexpr std::string_view kOldSignature =
    "(ref: Ref(T), indices: Tindices, updates: T) -> (output_ref: Ref(T))";

#define LOCKING_ATTRS "T: type; Tindices: type; use_locking: bool = true"
#define UNLOCKED_ATTRS "T: type; Tindices: type; use_locking: bool = false"
#define POLICY_ATTR "; bad_indices_policy: string = ''"

template <Fold kFold>
constexpr OpDefinition OldRows(std::string_view name) {
  return VariableOp(name, kOldSignature,
                    kFold == Fold::kAssign ? LOCKING_ATTRS : UNLOCKED_ATTRS,
                    ScatterRows::Create<kFold>, UpdateCost)
      .With(op_traits::kUpdatesVariable);
}

template <Fold kFold>
constexpr OpDefinition Rows(std::string_view name) {
  return VariableOp(
             name,
             "(resource: resource, indices: Tindices, updates: dtype) -> ()",
             "dtype: type; Tindices: type", ScatterRows::Create<kFold>,
             UpdateCost)
      .With(op_traits::kUpdatesVariable);
}

template <Fold kFold>
constexpr OpDefinition OldSlices(std::string_view name) {
  return VariableOp(name, kOldSignature,
                    kFold == Fold::kAssign ? LOCKING_ATTRS POLICY_ATTR
                                           : UNLOCKED_ATTRS POLICY_ATTR,
                    ScatterSlices::Create<kFold>, UpdateCost)
      .With(op_traits::kUpdatesVariable);
}

template <Fold kFold>
constexpr OpDefinition Slices(std::string_view name) {
  return VariableOp(name,
                    "(ref: resource, indices: Tindices, updates: T) -> ()",
                    LOCKING_ATTRS POLICY_ATTR, ScatterSlices::Create<kFold>,
                    UpdateCost)
      .With(op_traits::kUpdatesVariable);
}

const OpRegistration kOps = {
    OldRows<Fold::kAssign>("ScatterUpdate"),
    OldRows<Fold::kAdd>("ScatterAdd"),
    OldRows<Fold::kSubtract>("ScatterSub"),
    OldRows<Fold::kMultiply>("ScatterMul"),
    OldRows<Fold::kDivide>("ScatterDiv"),
    OldRows<Fold::kMin>("ScatterMin"),
    OldRows<Fold::kMax>("ScatterMax"),
    OldSlices<Fold::kAssign>("ScatterNdUpdate"),
    OldSlices<Fold::kAdd>("ScatterNdAdd"),
    OldSlices<Fold::kSubtract>("ScatterNdSub"),
    OldSlices<Fold::kMin>("ScatterNdMin"),
    OldSlices<Fold::kMax>("ScatterNdMax"),
    VariableOp("StridedSliceAssign",
               "(ref: Ref(T), begin: Index, end: Index, strides: Index, value: "
               "T) -> (output_ref: Ref(T))",
               kSubscriptAttrs, Construct<AssignSlice>, UpdateCost)
        .With(op_traits::kUpdatesVariable),

    Rows<Fold::kAssign>("ResourceScatterUpdate"),
    Rows<Fold::kAdd>("ResourceScatterAdd"),
    Rows<Fold::kSubtract>("ResourceScatterSub"),
    Rows<Fold::kMultiply>("ResourceScatterMul"),
    Rows<Fold::kDivide>("ResourceScatterDiv"),
    Rows<Fold::kMin>("ResourceScatterMin"),
    Rows<Fold::kMax>("ResourceScatterMax"),
    Slices<Fold::kAssign>("ResourceScatterNdUpdate"),
    Slices<Fold::kAdd>("ResourceScatterNdAdd"),
    Slices<Fold::kSubtract>("ResourceScatterNdSub"),
    Slices<Fold::kMin>("ResourceScatterNdMin"),
    Slices<Fold::kMax>("ResourceScatterNdMax"),
    VariableOp("ResourceStridedSliceAssign",
               "(ref: resource, begin: Index, end: Index, strides: Index, "
               "value: T) -> ()",
               kSubscriptAttrs, Construct<AssignSlice>, UpdateCost)
        .With(op_traits::kUpdatesVariable),
};

}  // namespace
}  // namespace stepscope
