// The one kind of variant that a checkpoint can hold: a wrapper around a plain
// tensor. An iterator's position is a vector of them.

#ifndef STEPSCOPE_RUNTIME_FORMATS_SAVED_VARIANT_H_
#define STEPSCOPE_RUNTIME_FORMATS_SAVED_VARIANT_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/core/tensor.h"

namespace stepscope {

struct SavedVariant final : Object {
  static constexpr std::string_view kKind = "a part of an iterator's position";
  std::string_view kind() const override { return kKind; }

  // Both use a serialised VariantTensorDataProto.
  static absl::StatusOr<ObjectElement> FromBytes(std::string_view bytes,
                                                 Allocator& allocator);
  static absl::StatusOr<std::string> ToBytes(const ObjectElement& object);

  // It holds no objects.
  Tensor tensor;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_SAVED_VARIANT_H_
