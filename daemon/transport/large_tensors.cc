#include "daemon/transport/large_tensors.h"

#include <malloc.h>

#include <algorithm>
#include <utility>

#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/wire_format_lite.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

namespace tf = ::tensorflow;
using google::protobuf::internal::WireFormatLite;

// How much of a tensor is in memory twice while it is moved.
constexpr size_t kStretchBytes = 32 << 20;

// Empties the cord into `take`, in order.
void Drain(absl::Cord& content,
           absl::FunctionRef<void(std::string_view)> take) {
  const bool has_stretches = content.size() > kStretchBytes;
  while (!content.empty()) {
    {
      const absl::Cord stretch = content.Subcord(0, kStretchBytes);
      content.RemovePrefix(stretch.size());
      for (const std::string_view chunk : stretch.Chunks()) take(chunk);
    }
    // The network's buffers are small, so the heap would keep their pages.
    if (has_stretches) malloc_trim(0);
  }
}

Tensor MovePlain(DType dtype, const Shape& shape, absl::Cord& content,
                 TensorMemory memory) {
  if (DTypeSize(dtype) == 0 || !IsPlainData(dtype) ||
      content.size() % DTypeSize(dtype) != 0 ||
      std::cmp_not_equal(content.size() / DTypeSize(dtype),
                         shape.num_elements()))
    return {};
  Tensor tensor;
  for (Allocator* allocator : {memory.pinned, &memory.ordinary}) {
    if (allocator != nullptr && !tensor.has_value())
      tensor = Tensor::Create(dtype, shape, *allocator).value_or(Tensor());
  }
  if (!tensor.has_value()) return {};
  char* target = tensor.mutable_data<char>();
  Drain(content, [&target](std::string_view chunk) {
    target = std::ranges::copy(chunk, target).out;
  });
  if (dtype == DType::kBool) {
    // Any byte but 0 and 1 in a bool is undefined behaviour.
    for (uint8_t& byte : tensor.mutable_values<uint8_t>()) byte = byte != 0;
  }
  return tensor;
}

// The lengths of all strings come first, as varints, and then their bytes.
Tensor MoveStrings(const Shape& shape, absl::Cord& content,
                   Allocator& allocator) {
  if (shape.num_elements() < 0 ||
      std::cmp_greater(shape.num_elements(), content.size()))
    return {};
  Tensor tensor =
      Tensor::Create(DType::kString, shape, allocator).value_or(Tensor());
  if (!tensor.has_value()) return {};
  std::vector<int> lengths(shape.num_elements());
  size_t total = 0;
  {
    google::protobuf::io::CordInputStream source(&content);
    google::protobuf::io::CodedInputStream stream(&source);
    for (int& length : lengths) {
      if (!stream.ReadVarintSizeAsInt(&length)) return {};
      total += length;
    }
    if (total + stream.CurrentPosition() != content.size()) return {};
  }
  if (!tensor.ReserveText(static_cast<double>(total))) return {};
  content.RemovePrefix(content.size() - total);
  size_t next = 0;
  Drain(content, [&](std::string_view chunk) {
    while (!chunk.empty()) {
      std::string& text = tensor.mutable_data<std::string>()[next];
      text.reserve(lengths[next]);
      const std::string_view part =
          chunk.substr(0, lengths[next] - text.size());
      text += part;
      chunk.remove_prefix(part.size());
      if (std::ssize(text) == lengths[next]) ++next;
    }
  });
  return tensor;
}

// Of a field that occurs several times, messages merge and the last bytes win.
bool ParseParts(std::vector<absl::Cord> parts, TensorMemory memory,
                tf::TensorProto& proto, Tensor& value) {
  absl::Cord content;
  for (const absl::Cord& part : parts) {
    const auto contents =
        ParseExcept(part, tf::TensorProto::kTensorContentFieldNumber, proto);
    if (!contents) return false;
    if (!contents->empty()) content = contents->back();
  }
  parts.clear();
  if (content.empty()) return true;
  value = MoveIntoTensor(proto, content, memory);
  if (!value.has_value()) proto.set_tensor_content(std::string(content));
  return true;
}

}  // namespace

Tensor MoveIntoTensor(const tf::TensorProto& proto, absl::Cord& content,
                      TensorMemory memory) {
  const DType dtype = DTypeFromProto(proto.dtype());
  const absl::StatusOr<Shape> shape = ShapeFromProto(proto.tensor_shape());
  if (!shape.ok()) return {};
  return dtype == DType::kString ? MoveStrings(*shape, content, memory.ordinary)
                                 : MovePlain(dtype, *shape, content, memory);
}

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

bool ParseWithTensor(absl::Cord bytes, int field, TensorMemory memory,
                     google::protobuf::MessageLite& message,
                     absl::FunctionRef<tf::TensorProto*()> tensor,
                     Tensor& value) {
  if (bytes.size() < kLargeTensorBytes) return message.ParseFromString(bytes);
  if (!std::in_range<int>(bytes.size())) return false;
  auto parts = ParseExcept(std::exchange(bytes, {}), field, message);
  if (!parts) return false;
  return parts->empty() ||
         ParseParts(*std::move(parts), memory, *tensor(), value);
}

bool ParseTensor(absl::Cord bytes, TensorMemory memory, tf::TensorProto& proto,
                 Tensor& value) {
  if (bytes.size() < kLargeTensorBytes) return proto.ParseFromString(bytes);
  std::vector<absl::Cord> parts;
  parts.push_back(std::move(bytes));
  return ParseParts(std::move(parts), memory, proto, value);
}

void OpenField(int field, size_t length, std::string& bytes) {
  google::protobuf::io::StringOutputStream sink(&bytes);
  google::protobuf::io::CodedOutputStream stream(&sink);
  WireFormatLite::WriteTag(field, WireFormatLite::WIRETYPE_LENGTH_DELIMITED,
                           &stream);
  stream.WriteVarint64(length);
}

}  // namespace stepscope
