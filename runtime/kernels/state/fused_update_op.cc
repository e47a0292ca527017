// Element-wise nodes, and the AssignAddVariableOp or AssignSubVariableOp that
// takes their result, as one pass over the variable. Keras writes its
// optimisers so.
//
// The loop's first input is the variable's value, for which the node takes its
// handle. The last member is the addition or the subtraction.

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "runtime/kernels/math/fused_loop.h"
#include "runtime/kernels/state/variable_op.h"
#include "runtime/ops/fused_members.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

class FusedUpdate final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    auto kernel = std::make_unique<FusedUpdate>();
    kernel->dtype_ = spec.attrs.Type("T");
    ASSIGN_OR_RETURN(kernel->loop_, FusedLoop::Create(spec.attrs));
    return kernel;
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Variable* variable, VariableOf(context));
    // An input that was read from the variable would force a copy of it. The
    // loop reads the variable itself in its place.
    absl::InlinedVector<const Tensor*, kMaxFusedInputs> inputs = {nullptr};
    for (int i = 1; i < context.num_inputs(); ++i)
      inputs.push_back(&context.input(i));
    if (const Tensor now = variable->Peek(); now.num_elements() > 0) {
      for (int i = 1; i < context.num_inputs(); ++i) {
        if (inputs[i]->bytes() == now.bytes() &&
            inputs[i]->shape() == now.shape() && context.ReleaseInput(i))
          inputs[i] = nullptr;
      }
    }
    return ModifyVariable(context, dtype_, [&](Tensor& value) {
      for (int i = 1; i < context.num_inputs(); ++i) {
        if (inputs[i] == nullptr) context.ReturnInput(i, value);
      }
      std::ranges::replace(inputs, nullptr, &value);
      const auto output = [&](const Shape& /*result*/,
                              const Shape& delta) -> absl::StatusOr<Tensor*> {
        if (delta == value.shape()) return &value;
        return InvalidArgument("the variable's shape is ", value.shape(),
                               " but the update's is ", delta);
      };
      return loop_->Run(inputs, output, context.resources());
    });
  }

 private:
  DType dtype_ = DType::kInvalid;
  std::unique_ptr<FusedLoop> loop_;
};

Cost FusedUpdateCost(const CostContext& context) {
  const TensorType& largest = *std::ranges::max_element(
      context.inputs.subspan(1), {}, &TensorType::num_bytes);
  return {FusedOperations(context.attrs) * largest.shape.num_elements(),
          context.TotalBytes() + largest.num_bytes()};
}

const OpRegistration kOps = {
    // N counts the variable too.
    VariableOp("_FusedUpdate", "(resource: resource, inputs: N * T) -> ()",
               kFusedLoopAttrs, FusedUpdate::Create, FusedUpdateCost)
        .With(op_traits::kUpdatesVariable | op_traits::kAssignment),
};

}  // namespace
}  // namespace stepscope
