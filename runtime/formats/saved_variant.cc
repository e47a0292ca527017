#include "runtime/formats/saved_variant.h"

#include <limits>

#include "absl/strings/escaping.h"
#include "proto/tensorflow/tensor.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

constexpr std::string_view kTypeName = "stepscope.SavedVariant";

}  // namespace

absl::StatusOr<ObjectElement> SavedVariant::FromBytes(std::string_view bytes,
                                                      Allocator& allocator) {
  tensorflow::VariantTensorDataProto proto;
  if (!proto.ParseFromString(bytes))
    return absl::DataLossError("a variant is malformed");
  if (proto.type_name() != kTypeName || proto.tensors_size() != 1)
    return Unimplemented(
        "it holds a '", absl::CEscape(proto.type_name()),
        "', which only TensorFlow can read; restore the checkpoint without it");
  auto saved = std::make_shared<SavedVariant>();
  ASSIGN_OR_RETURN(saved->tensor, TensorFromProto(proto.tensors(0), allocator));
  if (HoldsObject(saved->tensor.dtype()))
    return absl::DataLossError("a variant holds another");
  return saved;
}

absl::StatusOr<std::string> SavedVariant::ToBytes(const ObjectElement& object) {
  const auto* saved = dynamic_cast<const SavedVariant*>(object.get());
  if (saved == nullptr)
    return Unimplemented(
        object != nullptr ? object->kind() : "an empty variant",
        " cannot be saved");
  tensorflow::VariantTensorDataProto proto;
  proto.set_type_name(kTypeName);
  TensorToProto(saved->tensor, *proto.add_tensors());
  if (proto.ByteSizeLong() > std::numeric_limits<int>::max())
    return InvalidArgument("a variant of more than 2 GiB cannot be saved");
  return proto.SerializeAsString();
}

}  // namespace stepscope
