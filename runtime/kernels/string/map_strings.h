// The loop of an op that makes one element from each string.

#ifndef STEPSCOPE_RUNTIME_KERNELS_STRING_MAP_STRINGS_H_
#define STEPSCOPE_RUNTIME_KERNELS_STRING_MAP_STRINGS_H_

#include <string>

#include "runtime/ops/op.h"

namespace stepscope {

// `map(text, element)` returns a status, and gets an element of output 0 to
// set.
template <typename T, typename Map>
absl::Status MapStrings(KernelContext& context, const Map& map) {
  const Tensor& input = context.input(0);
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(0, kDTypeOf<T>, input.shape()));
  for (int64_t i = 0; i < input.num_elements(); ++i) {
    RETURN_IF_ERROR(context.resources().cancellation.status());
    const absl::Status status =
        map(input.data<std::string>()[i], output->mutable_data<T>()[i]);
    if (!status.ok()) return WithContext(status, absl::StrCat("element ", i));
  }
  return absl::OkStatus();
}

constexpr OpDefinition MapStringsOp(
    std::string_view name, std::string_view attrs, KernelFactory cpu,
    std::string_view signature = "(input: string) -> (output: string)") {
  return {name, signature, attrs, SameShapeAsInput, FlopsPerOutput<0>, cpu};
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_STRING_MAP_STRINGS_H_
