#include "runtime/options/twin_message.h"

#include "absl/base/no_destructor.h"
#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/dynamic_message.h"
#include "proto/stepscope/options.pb.h"

namespace stepscope {
namespace {

using google::protobuf::DescriptorProto;
using google::protobuf::FieldDescriptorProto;
using google::protobuf::Message;

// As protoc does for the keyword `optional`: a oneof with a single member.
void MakeFieldsOptional(DescriptorProto& type) {
  if (type.options().map_entry()) return;
  for (FieldDescriptorProto& field : *type.mutable_field()) {
    if (field.label() == FieldDescriptorProto::LABEL_REPEATED ||
        field.type() == FieldDescriptorProto::TYPE_MESSAGE ||
        field.has_oneof_index()) {
      continue;
    }
    field.set_proto3_optional(true);
    field.set_oneof_index(type.oneof_decl_size());
    type.add_oneof_decl()->set_name(absl::StrCat("_", field.name()));
  }
  for (DescriptorProto& nested : *type.mutable_nested_type())
    MakeFieldsOptional(nested);
}

class TwinSchema {
 public:
  TwinSchema() { Add(*proto::Options::descriptor()->file()); }

  std::unique_ptr<Message> WithFieldPresence(const Message& original) {
    std::unique_ptr<Message> twin(
        factory_
            .GetPrototype(pool_.FindMessageTypeByName(original.GetTypeName()))
            ->New());
    // Fails only for a string that is not UTF-8, which no request can carry.
    if (!twin->ParseFromString(original.SerializeAsString())) twin->Clear();
    return twin;
  }

 private:
  void Add(const google::protobuf::FileDescriptor& file) {
    if (pool_.FindFileByName(file.name()) != nullptr) return;
    for (int i = 0; i < file.dependency_count(); ++i) Add(*file.dependency(i));
    google::protobuf::FileDescriptorProto twin;
    file.CopyTo(&twin);
    // Proto2 fields already remember that they were set.
    if (twin.syntax() == "proto3") {
      for (DescriptorProto& type : *twin.mutable_message_type())
        MakeFieldsOptional(type);
    }
    ABSL_CHECK(pool_.BuildFile(twin) != nullptr) << file.name();
  }

  google::protobuf::DescriptorPool pool_;
  google::protobuf::DynamicMessageFactory factory_;
};

}  // namespace

std::unique_ptr<Message> WithFieldPresence(const Message& original) {
  static absl::NoDestructor<TwinSchema> schema;
  return schema->WithFieldPresence(original);
}

}  // namespace stepscope
