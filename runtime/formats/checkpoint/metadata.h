// Reads and checks the metadata that both checkpoint formats keep in their
// tables.

#ifndef STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_METADATA_H_
#define STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_METADATA_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/core/shape.h"
#include "runtime/formats/checkpoint/table.h"

namespace google::protobuf {
class MessageLite;
}  // namespace google::protobuf

namespace tensorflow {
class TensorShapeProto;
class VersionDef;
}  // namespace tensorflow

namespace stepscope {

// The revision of either format that we read, and of V2 that we write.
inline constexpr int kCheckpointRevision = 1;

// The key of the entry that describes the table itself. It sorts first.
inline constexpr std::string_view kHeaderKey = "";

// Parses the entry under `key`. A missing entry is an error.
absl::Status ReadEntry(TableReader& table, std::string_view key,
                       google::protobuf::MessageLite& entry);

absl::Status CheckRevision(const tensorflow::VersionDef& versions,
                           const InputFile& file);

// Fails with DATA_LOSS unless the shape is valid for a tensor.
absl::StatusOr<Shape> StoredShape(const tensorflow::TensorShapeProto& proto,
                                  const InputFile& file);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_METADATA_H_
