#include "daemon/client/file_feed.h"

#include <utility>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/tensor_file.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

// With some elements in the value itself, a daemon that does not know of the
// rest finds them missing. It would take a value without any to be all zeros.
constexpr size_t kLeadingBytes = 64 << 10;

// Takes the elements out of the proto, as tensor_content would hold them. A
// typed list stays, unless it is one of strings with nothing left to repeat.
absl::Cord TakeContent(tensorflow::TensorProto& proto) {
  if (!proto.tensor_content().empty())
    return absl::Cord(std::exchange(*proto.mutable_tensor_content(), {}));
  absl::Cord content;
  const absl::StatusOr<Shape> shape = ShapeFromProto(proto.tensor_shape());
  if (proto.dtype() != tensorflow::DT_STRING || !shape.ok() ||
      shape->num_elements() != proto.string_val_size())
    return content;
  std::string lengths;
  {
    google::protobuf::io::StringOutputStream sink(&lengths);
    google::protobuf::io::CodedOutputStream stream(&sink);
    for (const std::string& text : proto.string_val())
      stream.WriteVarint64(text.size());
  }
  content.Append(std::move(lengths));
  for (std::string& text : *proto.mutable_string_val())
    content.Append(std::exchange(text, {}));
  proto.clear_string_val();
  return content;
}

}  // namespace

absl::Status ReadFeedFile(const std::string& path, proto::Feed& feed) {
  tensorflow::TensorProto& value = *feed.mutable_value();
  ASSIGN_OR_RETURN(value, ReadTensorProtoFile(path, feed.name()));
  if (value.ByteSizeLong() <= kLeadingBytes) return absl::OkStatus();
  absl::Cord content = TakeContent(value);
  value.set_tensor_content(std::string(content.Subcord(0, kLeadingBytes)));
  content.RemovePrefix(value.tensor_content().size());
  feed.set_more_content(content);
  return absl::OkStatus();
}

std::optional<std::string> FeedFileOf(const proto::Run& run,
                                      const proto::InputDescription& input) {
  // The source is the path as it was typed, and the run's files are absolute.
  std::filesystem::path tail;
  for (const auto& part : std::filesystem::path(input.source())
                              .lexically_normal()
                              .relative_path()) {
    if (part != "..") tail /= part;
  }
  for (const std::string& file : run.input_files()) {
    if (file.ends_with("/" + tail.native())) return file;
  }
  return std::nullopt;
}

}  // namespace stepscope
