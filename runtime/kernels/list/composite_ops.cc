// The ops that pack a composite tensor, such as an extension type, into one
// variant, and take it out again.

#include <algorithm>
#include <utility>

#include "runtime/formats/type_spec.h"
#include "runtime/kernels/list/variant.h"
#include "runtime/ops/host_values.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

struct Composite final : Container {
  static constexpr std::string_view kKind = "a composite tensor";
  std::string_view kind() const override { return kKind; }

  std::string spec_class;
  std::vector<Tensor> components;
};

absl::StatusOr<std::unique_ptr<Kernel>> Pack(const KernelSpec& spec) {
  ASSIGN_OR_RETURN(const std::string spec_class,
                   TypeSpecClassIn(spec.attrs.String("metadata")));
  return MakeClosureKernel([spec_class](KernelContext& context) {
    auto packed = std::make_shared<Composite>();
    packed->spec_class = spec_class;
    packed->components = InputsOf(context);
    for (const Tensor& component : packed->components)
      RETURN_IF_ERROR(packed->Admit(component));
    return SetOutputToObject(context, 0, DType::kVariant, std::move(packed));
  });
}

absl::StatusOr<std::unique_ptr<Kernel>> Unpack(const KernelSpec& spec) {
  ASSIGN_OR_RETURN(const std::string spec_class,
                   TypeSpecClassIn(spec.attrs.String("metadata")));
  return MakeClosureKernel(
      [spec_class,
       dtypes = spec.attrs.TypeList("Tcomponents")](KernelContext& context) {
        ASSIGN_OR_RETURN(const Composite* packed,
                         ObjectOf<Composite>(context.input(0)));
        if (packed->spec_class != spec_class)
          return InvalidArgument("the variant holds a ", packed->spec_class,
                                 ", not a ", spec_class);
        if (!std::ranges::equal(packed->components, dtypes, {}, &Tensor::dtype))
          return InvalidArgument(
              "the variant's components do not have the dtypes of Tcomponents");
        return SetOutputs(context, packed->components);
      });
}

const OpRegistration kOps = {
    OpaqueOp("CompositeTensorVariantFromComponents",
             "(components: Tcomponents) -> (encoded: variant)",
             "metadata: string; Tcomponents: list(type) >= 0", Pack,
             /*stateful=*/false),
    OpaqueOp("CompositeTensorVariantToComponents",
             "(encoded: variant) -> (components: Tcomponents)",
             "metadata: string; Tcomponents: list(type) >= 0", Unpack,
             /*stateful=*/false),
};

}  // namespace
}  // namespace stepscope
