// Ops whose output never shares its elements, so that it may be changed in
// place. They are stateful to keep them from being folded or merged.

#include "runtime/kernels/array/listed_shape.h"
#include "runtime/kernels/array/strided_copy.h"

namespace stepscope {
namespace {

// Zeroes the elements even without `init`, as the memory may hold the data of
// another step.
class EmptyKernel final : public Kernel {
 public:
  explicit EmptyKernel(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("dtype")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Shape shape, ListedShape(Operands(context)));
    ASSIGN_OR_RETURN(Tensor * output, context.AllocateOutput(0, dtype_, shape));
    FillRegion(nullptr, *output, Region::Whole(shape), context.resources());
    return absl::OkStatus();
  }

 private:
  const DType dtype_;
};

absl::Status DeepCopy(KernelContext& context) {
  const Tensor& x = context.input(0);
  ASSIGN_OR_RETURN(Tensor * y, context.AllocateOutput(0, x.dtype(), x.shape()));
  const Region whole = Region::Whole(x.shape());
  CopyRegion(x, whole, *y, whole, context.resources());
  return absl::OkStatus();
}

const OpRegistration kOps = {
    {.name = "Empty",
     .signature = "(shape: int32) -> (output: dtype)",
     .attrs = "dtype: type; init: bool = false",
     .shape = ShapeInFirstInput,
     .cost = FlopsPerOutput<0>,
     .cpu = Construct<EmptyKernel>,
     .stateful = true},
    {.name = "DeepCopy",
     .signature = "(x: T) -> (y: T)",
     .attrs = "T: type",
     .shape = SameShapeAsInput,
     .cost = CopyCost,
     .cpu = FromFunction<DeepCopy>,
     .stateful = true},
};

}  // namespace
}  // namespace stepscope
