// A value that may be absent.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LIST_OPTIONAL_H_
#define STEPSCOPE_RUNTIME_KERNELS_LIST_OPTIONAL_H_

#include <algorithm>
#include <memory>
#include <utility>

#include "runtime/kernels/list/element_tree.h"
#include "runtime/kernels/list/variant.h"

namespace stepscope {

struct Optional final : Variant {
  static constexpr std::string_view kKind = "an optional";

  explicit Optional(ElementTree components, int depth = 0)
      : Variant(depth), components(std::move(components)) {}

  std::string_view kind() const override { return kKind; }

  OrError Zeros(const StepResources& resources) const override {
    ASSIGN_OR_RETURN(ElementTree zeros, components.Zeros(resources));
    return std::make_shared<Optional>(std::move(zeros), depth());
  }

  OrError Plus(const Tensor& other,
               const StepResources& resources) const override {
    ASSIGN_OR_RETURN(const Optional* optional, ObjectOf<Optional>(other));
    if (components.size() != optional->components.size()) {
      return InvalidArgument("optionals of ", components.size(), " and ",
                             optional->components.size(),
                             " components cannot be added");
    }
    ASSIGN_OR_RETURN(ElementTree sums,
                     components.Plus(optional->components, resources));
    return std::make_shared<Optional>(std::move(sums),
                                      std::max(depth(), optional->depth()));
  }

  // Empty if the optional has no value.
  ElementTree components;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LIST_OPTIONAL_H_
