// How a conditional hands intermediate values to its gradient: the branch that
// has a value wraps it in an optional, and the other gives a stand-in.

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/kernels/list/element_tree.h"
#include "runtime/kernels/list/elements.h"
#include "runtime/kernels/list/optional.h"
#include "runtime/kernels/list/variant.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

absl::Status FromInputs(KernelContext& context) {
  auto optional =
      std::make_shared<Optional>(ElementTree(context.resources().allocator));
  RETURN_IF_ERROR(optional->components.Resize(context.num_inputs()));
  for (int i = 0; i < context.num_inputs(); ++i) {
    RETURN_IF_ERROR(optional->Admit(context.input(i)));
    RETURN_IF_ERROR(optional->components.Set(i, context.input(i)));
  }
  return SetOutputToVariant(context, 0, std::move(optional));
}

absl::Status HasValue(KernelContext& context) {
  ASSIGN_OR_RETURN(const Optional* optional,
                   ObjectOf<Optional>(context.input(0)));
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(0, DType::kBool, {}));
  *output->mutable_data<bool>() = optional->components.size() > 0;
  return absl::OkStatus();
}

class GetValueKernel final : public Kernel {
 public:
  explicit GetValueKernel(const KernelSpec& spec)
      : dtypes_(spec.attrs.TypeList("output_types")),
        shapes_(spec.attrs.Shapes("output_shapes")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Optional* optional,
                     ObjectOf<Optional>(context.input(0)));
    const ElementTree& components = optional->components;
    if (components.size() == 0)
      return InvalidArgument("the optional has no value");
    if (components.size() != std::ssize(dtypes_) ||
        components.size() != std::ssize(shapes_)) {
      return InvalidArgument("the optional has ", components.size(),
                             " components, but the node gives ", dtypes_.size(),
                             " types and ", shapes_.size(), " shapes");
    }
    for (int i = 0; i < context.num_outputs(); ++i) {
      RETURN_IF_ERROR(CheckElementType(components[i].dtype(), dtypes_[i]));
      RETURN_IF_ERROR(CheckElementShape(shapes_[i], components[i].shape()));
      context.SetOutput(i, components[i]);
    }
    return absl::OkStatus();
  }

 private:
  const std::vector<DType> dtypes_;
  const std::vector<Shape> shapes_;
};

absl::Status GetValueShape(const ShapeContext& context) {
  const std::vector<Shape>& shapes = context.attrs.Shapes("output_shapes");
  if (shapes.size() == context.outputs.size())
    std::ranges::copy(shapes, context.outputs.begin());
  return absl::OkStatus();
}

// An unknown dimension is empty, and an unknown rank a scalar.
Shape StandInShape(const Attrs& attrs) {
  Shape shape;
  if (HoldsObject(attrs.Type("dtype"))) return shape;
  for (const int64_t dim : attrs.ShapeOf("shape").dims())
    shape.Append(std::max<int64_t>(dim, 0));
  return shape;
}

class FakeParamKernel final : public Kernel {
 public:
  explicit FakeParamKernel(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("dtype")), shape_(StandInShape(spec.attrs)) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(Tensor value,
                     HoldsObject(dtype_)
                         ? Tensor::OfObject(dtype_, nullptr)
                         : ZeroElement(dtype_, shape_, context.resources()));
    context.SetOutput(0, std::move(value));
    return absl::OkStatus();
  }

 private:
  const DType dtype_;
  const Shape shape_;
};

absl::Status FakeParamShape(const ShapeContext& context) {
  context.outputs[0] = StandInShape(context.attrs);
  return absl::OkStatus();
}

const OpRegistration kOps = {
    {.name = "OptionalFromValue",
     .signature = "(components: Toutput_types) -> (optional: variant)",
     .attrs = "Toutput_types: list(type) >= 1",
     .shape = ScalarShape,
     .cost = NoCost,
     .cpu = FromFunction<FromInputs>,
     .generic_over_objects = true},
    {.name = "OptionalNone",
     .signature = "() -> (optional: variant)",
     .shape = ScalarShape,
     .cost = NoCost,
     .cpu = FromFunction<FromInputs>},
    {.name = "OptionalHasValue",
     .signature = "(optional: variant) -> (has_value: bool)",
     .shape = ScalarShape,
     .cost = NoCost,
     .cpu = FromFunction<HasValue>},
    {.name = "OptionalGetValue",
     .signature = "(optional: variant) -> (components: output_types)",
     .attrs = "output_types: list(type) >= 1; output_shapes: list(shape) >= 1",
     .shape = GetValueShape,
     .cost = NoCost,
     .cpu = Construct<GetValueKernel>,
     .generic_over_objects = true},
    {.name = "FakeParam",
     .signature = "() -> (output: dtype)",
     .attrs = "dtype: type; shape: shape",
     .shape = FakeParamShape,
     .cost = FlopsPerOutput<0>,
     .cpu = Construct<FakeParamKernel>,
     .generic_over_objects = true},
};

}  // namespace
}  // namespace stepscope
