// The kernel of the element-wise nodes that the pass FuseElementwise has
// joined.

#include "absl/container/inlined_vector.h"
#include "runtime/kernels/math/fused_loop.h"
#include "runtime/ops/fused_members.h"

namespace stepscope {
namespace {

class FusedElementwise final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    auto kernel = std::make_unique<FusedElementwise>();
    ASSIGN_OR_RETURN(kernel->loop_, FusedLoop::Create(spec.attrs));
    return kernel;
  }

  absl::Status Run(KernelContext& context) const override {
    absl::InlinedVector<const Tensor*, kMaxFusedInputs> inputs;
    for (int i = 0; i < context.num_inputs(); ++i)
      inputs.push_back(&context.input(i));
    const auto output = [&](const Shape& shape, const Shape& /*last_operand*/) {
      const int64_t size = shape.num_elements();
      int spare = 0;
      while (spare + 1 < context.num_inputs() &&
             (inputs[spare]->num_elements() != size ||
              !context.IsLastUseOfInput(spare)))
        ++spare;
      return context.ReuseInputOrAllocateOutput({spare}, 0, inputs[0]->dtype(),
                                                shape);
    };
    return loop_->Run(inputs, output, context.resources());
  }

 private:
  std::unique_ptr<FusedLoop> loop_;
};

absl::Status FusedShape(const ShapeContext& context) {
  Shape shape;
  for (const Shape& input : context.inputs) {
    ASSIGN_OR_RETURN(shape, BroadcastShapes(shape, input));
  }
  context.outputs[0] = shape;
  return absl::OkStatus();
}

Cost FusedCost(const CostContext& context) {
  return {
      FusedOperations(context.attrs) * context.outputs[0].shape.num_elements(),
      context.TotalBytes()};
}

const OpRegistration kOps = {
    {.name = "_FusedElementwise",
     .signature = "(inputs: N * T) -> (output: T)",
     .attrs = kFusedLoopAttrs,
     .shape = FusedShape,
     .cost = FusedCost,
     .cpu = FusedElementwise::Create},
};

}  // namespace
}  // namespace stepscope
