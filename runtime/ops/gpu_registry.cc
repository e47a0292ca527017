#include "runtime/ops/gpu_registry.h"

#include <algorithm>
#include <map>

#include "absl/log/absl_check.h"
#include "runtime/ops/op_traits.h"
#include "runtime/ops/portable/gpu_types.h"

namespace stepscope {
namespace {

std::map<std::string_view, GpuKernelDefinition>& Registry() {
  static auto* const kernels =
      new std::map<std::string_view, GpuKernelDefinition>();
  return *kernels;
}

GpuKernelDefinition (*kernel_of_expression)(const Op&) = nullptr;

// Made on first use, since ops and kernels register in no fixed order.
const std::map<std::string_view, GpuKernelDefinition>& AllKernels() {
  static const auto* const all = [] {
    for (const Op* op : AllOps()) {
      if (op->expression != nullptr && kernel_of_expression != nullptr)
        Registry().try_emplace(op->name, kernel_of_expression(*op));
    }
    return &Registry();
  }();
  return *all;
}

bool IsIndexLike(DType dtype) {
  return kIndexTypes.Contains(dtype) || dtype == DType::kBool;
}

bool Takes(const GpuKernelDefinition& kernel, DType dtype) {
  const bool only_moves = kernel.factory == nullptr;
  if (dtype == DType::kFloat64) return only_moves || kernel.takes_float64;
  if (dtype == DType::kComplex64) return only_moves || kernel.takes_complex64;
  return kGpuTypes.Contains(dtype);
}

bool TakesHandleOr(const GpuKernelDefinition& kernel, DType dtype) {
  return HoldsObject(dtype) || Takes(kernel, Dereferenced(dtype));
}

// The dtype that it cannot take, or kInvalid.
DType RefusedType(const GpuKernelDefinition& kernel, const Attrs& attrs,
                  absl::Span<const DType> inputs,
                  absl::Span<const DType> outputs) {
  const int count = static_cast<int>(inputs.size());
  for (int i = 0; i < count; ++i) {
    const InputPlace place = kernel.inputs.Of(i, count);
    if ((place == InputPlace::kDevice && !Takes(kernel, inputs[i])) ||
        (place == InputPlace::kAnywhere && !TakesHandleOr(kernel, inputs[i])))
      return inputs[i];
  }
  for (const DType output : outputs) {
    if (!TakesHandleOr(kernel, output)) return output;
  }
  if (kernel.takes_integers) return DType::kInvalid;
  for (const std::string_view name : {"dtype", "element_dtype", "T"}) {
    if (attrs.Find(name) == nullptr) continue;
    const DType dtype = attrs.Type(name);
    // A list of bools is the mask of a recurrent layer, and holds no index.
    if (name == "element_dtype" && dtype == DType::kBool) break;
    const bool is_taken =
        kFloatTypes.Contains(dtype)
            ? Takes(kernel, dtype)
            : dtype == DType::kComplex64 && kernel.takes_complex64;
    return is_taken ? DType::kInvalid : dtype;
  }
  return DType::kInvalid;
}

// What it passes to its branches or its body may stay in main memory.
bool RunsFunctions(const Op& op) {
  return op.Has(op_traits::kFrame) ||
         std::ranges::count(op.schema.attrs, AttrValue::Kind::kFunction,
                            &AttrSchema::kind) > 0;
}

}  // namespace

GpuKernelRegistration::GpuKernelRegistration(
    std::initializer_list<GpuKernelDefinition> kernels)
    : GpuKernelRegistration(
          absl::MakeConstSpan(kernels.begin(), kernels.size())) {}

GpuKernelRegistration::GpuKernelRegistration(
    absl::Span<const GpuKernelDefinition> kernels) {
  for (const GpuKernelDefinition& kernel : kernels)
    ABSL_CHECK(Registry().emplace(kernel.op, kernel).second)
        << kernel.op << " has two GPU kernels";
}

GpuKernelRegistration::GpuKernelRegistration(
    GpuKernelDefinition (*of_expression)(const Op&)) {
  kernel_of_expression = of_expression;
}

const GpuKernelDefinition* FindGpuKernel(std::string_view op) {
  const auto found = AllKernels().find(op);
  return found != AllKernels().end() ? &found->second : nullptr;
}

GpuChoice ChooseGpuKernel(const Op& op, const Attrs& attrs,
                          absl::Span<const DType> inputs,
                          absl::Span<const DType> outputs) {
  GpuChoice choice{.only_integers = !op.stateful &&
                                    std::ranges::all_of(inputs, IsIndexLike) &&
                                    std::ranges::all_of(outputs, IsIndexLike)};
  const GpuKernelDefinition* kernel = FindGpuKernel(op.name);
  if (kernel == nullptr) {
    choice.refusal = absl::StrCat(op.name, " has no GPU kernel");
  } else if (const DType dtype =
                 RunsFunctions(op)
                     ? DType::kInvalid
                     : RefusedType(*kernel, attrs, inputs, outputs);
             dtype != DType::kInvalid) {
    choice.refusal =
        absl::StrCat(op.name, " has no GPU kernel for ", Dereferenced(dtype));
  } else if (const std::string_view why =
                 kernel->refusal != nullptr ? kernel->refusal(attrs) : "";
             !why.empty()) {
    choice.refusal = absl::StrCat(op.name, " has no GPU kernel ", why);
  } else {
    choice.kernel = kernel;
  }
  return choice;
}

}  // namespace stepscope
