#include "runtime/runner/tensor_checksum.h"

#include <array>
#include <string>
#include <string_view>

#include "crc32c/crc32c.h"
#include "google/protobuf/wire_format_lite.h"
#include "proto/tensorflow/tensor.pb.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {

SerializedSummary SummarizeSerialized(const Tensor& tensor) {
  using google::protobuf::internal::WireFormatLite;
  SerializedSummary summary;
  const auto add = [&summary](std::string_view bytes) {
    summary.bytes += bytes.size();
    summary.crc32c = crc32c::Extend(
        summary.crc32c, reinterpret_cast<const uint8_t*>(bytes.data()),
        bytes.size());
  };
  const auto add_field = [&add](int field, std::string_view bytes) {
    // A tag takes at most 5 bytes, and a length 10.
    std::array<uint8_t, 15> start = {};
    const uint8_t* end =
        google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(
            bytes.size(), WireFormatLite::WriteTagToArray(
                              field, WireFormatLite::WIRETYPE_LENGTH_DELIMITED,
                              start.data()));
    add({reinterpret_cast<const char*>(start.data()),
         static_cast<size_t>(end - start.data())});
    add(bytes);
  };
  tensorflow::TensorProto head;
  head.set_dtype(DTypeToProto(tensor.dtype()));
  ShapeToProto(tensor.shape(), *head.mutable_tensor_shape());
  add(head.SerializeAsString());
  if (tensor.dtype() == DType::kString) {
    for (const std::string& text : tensor.values<std::string>())
      add_field(tensorflow::TensorProto::kStringValFieldNumber, text);
  } else if (tensor.num_elements() > 0) {
    add_field(tensorflow::TensorProto::kTensorContentFieldNumber,
              std::string_view(tensor.data<char>(), tensor.num_bytes()));
  }
  return summary;
}

}  // namespace stepscope
