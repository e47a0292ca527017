#include "daemon/transport/large_tensors.h"

#include <algorithm>
#include <utility>

#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/wire_format_lite.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

namespace tf = ::tensorflow;
using google::protobuf::internal::WireFormatLite;

// Holds nothing unless the bytes are just the elements of such a tensor.
Tensor CopyElements(const tf::TensorProto& proto, const absl::Cord& content,
                    Allocator& allocator) {
  const DType dtype = DTypeFromProto(proto.dtype());
  const absl::StatusOr<Shape> shape = ShapeFromProto(proto.tensor_shape());
  // A boolean's bytes must be cleaned.
  if (DTypeSize(dtype) == 0 || !IsPlainData(dtype) || dtype == DType::kBool ||
      !shape.ok() || content.size() % DTypeSize(dtype) != 0 ||
      std::cmp_not_equal(content.size() / DTypeSize(dtype),
                         shape->num_elements()))
    return {};
  Tensor tensor = Tensor::Create(dtype, *shape, allocator).value_or(Tensor());
  if (!tensor.has_value()) return {};
  char* target = tensor.mutable_data<char>();
  for (const std::string_view chunk : content.Chunks())
    target = std::ranges::copy(chunk, target).out;
  return tensor;
}

}  // namespace

std::optional<std::vector<absl::Cord>> ParseExcept(
    const absl::Cord& bytes, int field,
    google::protobuf::MessageLite& message) {
  const uint32_t wanted =
      WireFormatLite::MakeTag(field, WireFormatLite::WIRETYPE_LENGTH_DELIMITED);
  google::protobuf::io::CordInputStream source(&bytes);
  google::protobuf::io::CodedInputStream stream(&source);
  std::vector<absl::Cord> values;
  absl::Cord rest;
  int kept_from = 0;
  for (int start = 0; std::cmp_less(start, bytes.size());
       start = stream.CurrentPosition()) {
    const uint32_t tag = stream.ReadTag();
    if (tag != wanted) {
      if (!WireFormatLite::SkipField(&stream, tag)) return std::nullopt;
      continue;
    }
    int length = 0;
    if (!stream.ReadVarintSizeAsInt(&length) ||
        !stream.ReadCord(&values.emplace_back(), length))
      return std::nullopt;
    rest.Append(bytes.Subcord(kept_from, start - kept_from));
    kept_from = stream.CurrentPosition();
  }
  rest.Append(bytes.Subcord(kept_from, bytes.size() - kept_from));
  return message.MergeFromString(rest) ? std::optional(std::move(values))
                                       : std::nullopt;
}

bool ParseWithTensor(const absl::Cord& bytes, int field, Allocator& allocator,
                     google::protobuf::MessageLite& message,
                     absl::FunctionRef<tf::TensorProto*()> tensor,
                     Tensor& value) {
  if (bytes.size() < kLargeTensorBytes) return message.ParseFromString(bytes);
  if (!std::in_range<int>(bytes.size())) return false;
  const auto parts = ParseExcept(bytes, field, message);
  if (!parts) return false;
  // Of a repeated field, messages merge and the last bytes win.
  absl::Cord content;
  for (const absl::Cord& part : *parts) {
    const auto contents = ParseExcept(
        part, tf::TensorProto::kTensorContentFieldNumber, *tensor());
    if (!contents) return false;
    if (!contents->empty()) content = contents->back();
  }
  if (content.empty()) return true;
  value = CopyElements(*tensor(), content, allocator);
  if (!value.has_value()) tensor()->set_tensor_content(std::string(content));
  return true;
}

}  // namespace stepscope
