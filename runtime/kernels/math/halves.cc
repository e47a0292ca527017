#include "runtime/kernels/math/halves.h"

#include <numeric>
#include <vector>

#include "absl/container/fixed_array.h"
#include "runtime/kernels/math/conversion.h"

namespace stepscope {
namespace {

class HalfKernel final : public Kernel {
 public:
  HalfKernel(DType half, std::unique_ptr<Kernel> wide)
      : half_(half), wide_(std::move(wide)) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(Tensor result, RunWide(context));
    if (result.dtype() == DType::kFloat32) {
      ASSIGN_OR_RETURN(result, Converted(context, result, half_));
    }
    context.SetOutput(0, std::move(result));
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Tensor> RunWide(const KernelContext& context) const {
    const int num_inputs = context.num_inputs();
    absl::FixedArray<Slot, 4> slots(num_inputs + 1);
    absl::FixedArray<int32_t, 4> input_slots(num_inputs);
    std::iota(input_slots.begin(), input_slots.end(), 0);
    for (int i = 0; i < num_inputs; ++i) {
      const Tensor& input = context.input(i);
      const DType dtype =
          input.dtype() == half_ ? DType::kFloat32 : input.dtype();
      ASSIGN_OR_RETURN(slots[i].tensor, Converted(context, input, dtype));
      slots[i].readers = 1;
    }
    KernelContext wide_context(context.resources(), slots.data(), input_slots,
                               num_inputs, 1);
    RETURN_IF_ERROR(wide_->Run(wide_context));
    return std::move(slots.back().tensor);
  }

  const DType half_;
  const std::unique_ptr<Kernel> wide_;
};

}  // namespace

KernelOrError MakeWithHalves(KernelFactory factory, const KernelSpec& spec,
                             std::string_view type_attr) {
  const DType dtype = spec.attrs.Type(type_attr);
  if (dtype != DType::kFloat16 && dtype != DType::kBFloat16)
    return factory(spec);
  Attrs attrs = spec.attrs;
  attrs.Set(type_attr, DType::kFloat32);
  const std::vector<const Tensor*> no_constants(spec.constant_inputs.size());
  ASSIGN_OR_RETURN(std::unique_ptr<Kernel> wide,
                   factory({attrs, no_constants}));
  return std::make_unique<HalfKernel>(dtype, std::move(wide));
}

}  // namespace stepscope
