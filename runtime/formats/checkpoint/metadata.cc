#include "runtime/formats/checkpoint/metadata.h"

#include <algorithm>

#include "proto/tensorflow/versions.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {

absl::Status ReadEntry(TableReader& table, std::string_view key,
                       google::protobuf::MessageLite& entry) {
  ASSIGN_OR_RETURN(const std::optional<std::string_view> value,
                   table.Find(key));
  if (value && entry.ParseFromString(*value)) return absl::OkStatus();
  return table.file().Damaged(
      absl::StrCat(key == kHeaderKey ? "its header" : "an entry", " is ",
                   value ? "malformed" : "missing"));
}

absl::Status CheckRevision(const tensorflow::VersionDef& versions,
                           const InputFile& file) {
  if (versions.min_consumer() <= kCheckpointRevision &&
      std::ranges::count(versions.bad_consumers(), kCheckpointRevision) == 0)
    return absl::OkStatus();
  return InvalidArgument("'", file.path(), "' has revision ",
                         versions.producer(), " of its format; only revision ",
                         kCheckpointRevision, " can be read");
}

absl::StatusOr<Shape> StoredShape(const tensorflow::TensorShapeProto& proto,
                                  const InputFile& file) {
  absl::StatusOr<Shape> shape = ShapeFromProto(proto);
  if (shape.ok() && shape->has_rank() && shape->Validate().ok()) return shape;
  return file.Damaged("it states a shape that no tensor can have");
}

}  // namespace stepscope
