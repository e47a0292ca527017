#include "runtime/formats/model_wire.h"

#include <limits>

#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/coded_stream.h"
#include "utf8_validity.h"

namespace stepscope {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// The low three bits of a tag. TensorFlow's messages have no groups.
enum WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

constexpr int kMaxVarintBytes = 10;

WireType WireTypeOf(const FieldDescriptor& field) {
  switch (field.type()) {
    case FieldDescriptor::TYPE_MESSAGE:
    case FieldDescriptor::TYPE_STRING:
    case FieldDescriptor::TYPE_BYTES:
      return kDelimited;
    case FieldDescriptor::TYPE_FLOAT:
    case FieldDescriptor::TYPE_FIXED32:
    case FieldDescriptor::TYPE_SFIXED32:
      return kFixed32;
    case FieldDescriptor::TYPE_DOUBLE:
    case FieldDescriptor::TYPE_FIXED64:
    case FieldDescriptor::TYPE_SFIXED64:
      return kFixed64;
    default:
      return kVarint;
  }
}

class Scanner {
 public:
  explicit Scanner(std::string_view bytes)
      : bytes_(bytes),
        stream_(reinterpret_cast<const uint8_t*>(bytes.data()),
                static_cast<int>(bytes.size())) {}

  WireScan Scan(const Descriptor& type) {
    // The outermost message has no length, so the file alone limits it.
    while (remaining() > 0 && scan_.fault == WireFault::kNone)
      scan_.fault = ScanField(type, std::numeric_limits<int32_t>::max(), 0);
    return scan_;
  }

 private:
  int64_t position() const { return stream_.CurrentPosition(); }
  int64_t remaining() const { return std::ssize(bytes_) - position(); }

  // `end` is where the enclosing message says that it ends.
  WireFault ReadVarint(int64_t end, uint64_t& value) {
    const bool near_end_of_file = remaining() < kMaxVarintBytes;
    if (!stream_.ReadVarint64(&value))
      return near_end_of_file ? WireFault::kTruncated : WireFault::kDamaged;
    return position() > end ? WireFault::kDamaged : WireFault::kNone;
  }

  WireFault ScanField(const Descriptor& type, int64_t end, int depth) {
    scan_.fault_offset = position();
    uint64_t tag = 0;
    if (const WireFault fault = ReadVarint(end, tag); fault != WireFault::kNone)
      return fault;
    const uint64_t number = tag >> 3;
    const uint64_t wire_type = tag & 7;
    if (number == 0 || number > FieldDescriptor::kMaxNumber)
      return WireFault::kDamaged;
    const FieldDescriptor* field =
        type.FindFieldByNumber(static_cast<int>(number));
    if (field != nullptr) {
      const bool packed = field->is_packable() && wire_type == kDelimited;
      if (wire_type != WireTypeOf(*field) && !packed)
        return WireFault::kDamaged;
      ++scan_.matched_fields;
    }

    uint64_t value = 0;
    switch (wire_type) {
      case kVarint:
        return ReadVarint(end, value);
      case kFixed32:
        return ScanPayload(field, sizeof(uint32_t), end, depth);
      case kFixed64:
        return ScanPayload(field, sizeof(uint64_t), end, depth);
      case kDelimited: {
        const WireFault fault = ReadVarint(end, value);
        return fault == WireFault::kNone ? ScanPayload(field, value, end, depth)
                                         : fault;
      }
      default:
        return WireFault::kDamaged;
    }
  }

  WireFault ScanPayload(const FieldDescriptor* field, uint64_t length,
                        int64_t end, int depth) {
    if (length > static_cast<uint64_t>(end - position()))
      return WireFault::kDamaged;
    const int size = static_cast<int>(length);
    if (field != nullptr && field->message_type() != nullptr) {
      if (depth == kMaxMessageDepth) return WireFault::kTooDeep;
      const int64_t own_end = position() + size;
      WireFault fault = WireFault::kNone;
      while (position() < own_end && fault == WireFault::kNone)
        fault = ScanField(*field->message_type(), own_end, depth + 1);
      return fault;
    }
    if (size > remaining()) return WireFault::kTruncated;
    if (field != nullptr && field->type() == FieldDescriptor::TYPE_STRING &&
        !utf8_range::IsStructurallyValid(bytes_.substr(position(), size))) {
      return WireFault::kDamaged;
    }
    stream_.Skip(size);
    return WireFault::kNone;
  }

  const std::string_view bytes_;
  google::protobuf::io::CodedInputStream stream_;
  WireScan scan_;
};

}  // namespace

WireScan ScanWire(std::string_view bytes, const Descriptor& type) {
  return Scanner(bytes).Scan(type);
}

}  // namespace stepscope
