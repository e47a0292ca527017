// Checks bytes against a protobuf schema without building a message.
//
// Protobuf's parser says neither why nor where it failed, logs when a string is
// not UTF-8, and takes almost any message for any other. This scan tells a
// truncated file from a damaged one, and one kind of message from another.

#ifndef STEPSCOPE_RUNTIME_FORMATS_MODEL_WIRE_H_
#define STEPSCOPE_RUNTIME_FORMATS_MODEL_WIRE_H_

#include <cstdint>
#include <string_view>

namespace google::protobuf {
class Descriptor;
}  // namespace google::protobuf

namespace stepscope {

// The default of protobuf's binary parser.
inline constexpr int kMaxMessageDepth = 100;

enum class WireFault { kNone, kTruncated, kDamaged, kTooDeep };

struct WireScan {
  // The first fault that was found. The scan stops at that fault.
  WireFault fault = WireFault::kNone;
  int64_t fault_offset = 0;
  // The number of fields, at any depth, whose number and wire type are in the
  // schema. Fields that the schema lacks are skipped.
  int64_t matched_fields = 0;
};

// `bytes` must be under 2 GiB.
WireScan ScanWire(std::string_view bytes,
                  const google::protobuf::Descriptor& type);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_MODEL_WIRE_H_
