// Tensor lists and optionals, in TensorFlow's encoding.

#ifndef STEPSCOPE_DAEMON_CLUSTER_VARIANT_PROTO_H_
#define STEPSCOPE_DAEMON_CLUSTER_VARIANT_PROTO_H_

#include "absl/status/statusor.h"
#include "google/protobuf/io/coded_stream.h"
#include "proto/tensorflow/tensor.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/core/tensor.h"

namespace stepscope {

// Both also take a plain tensor.
absl::Status VariantToProto(const Tensor& tensor,
                            tensorflow::TensorProto& proto);
absl::StatusOr<Tensor> VariantFromProto(const tensorflow::TensorProto& proto,
                                        Allocator& allocator, int depth = 0);

// Reads the message of a scalar resource or variant. The message is in the
// proto's typed list, or else in tensor_content after its length.
template <typename List, typename Message>
absl::Status ReadOnlyElement(const tensorflow::TensorProto& proto,
                             const List& list, Message& element) {
  if (proto.tensor_shape().dim_size() > 0)
    return Unimplemented("a resource or a variant must be a scalar");
  if (!list.empty()) element = list[0];
  const std::string_view content = proto.tensor_content();
  if (content.empty()) return absl::OkStatus();
  google::protobuf::io::CodedInputStream stream(
      reinterpret_cast<const uint8_t*>(content.data()),
      static_cast<int>(content.size()));
  int length = 0;
  if (stream.ReadVarintSizeAsInt(&length) &&
      element.ParseFromString(content.substr(stream.CurrentPosition())))
    return absl::OkStatus();
  return InvalidArgument("a resource's or a variant's bytes are damaged");
}

// Fails unless the tensor of resources or variants is a scalar, since only
// scalars can travel.
absl::Status CheckMayLeaveTask(const Tensor& objects);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLUSTER_VARIANT_PROTO_H_
