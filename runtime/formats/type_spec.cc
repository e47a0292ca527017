#include "runtime/formats/type_spec.h"

#include "google/protobuf/wrappers.pb.h"
#include "proto/tensorflow/struct.pb.h"
#include "runtime/core/status_macros.h"

namespace stepscope {

absl::StatusOr<std::string> TypeSpecClassIn(std::string_view metadata) {
  // The metadata has one field, with the number 1, as this wrapper does.
  google::protobuf::BytesValue wrapper;
  tensorflow::TypeSpecProto spec;
  if (!wrapper.ParseFromString(metadata) ||
      !spec.ParseFromString(wrapper.value()))
    return InvalidArgument("the attribute 'metadata' is malformed");
  return tensorflow::TypeSpecProto::TypeSpecClass_Name(spec.type_spec_class());
}

}  // namespace stepscope
