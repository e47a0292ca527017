// Models in protobuf's text format, as editors and other versions of
// TensorFlow save them.

#ifndef STEPSCOPE_RUNTIME_FORMATS_MODEL_TEXT_H_
#define STEPSCOPE_RUNTIME_FORMATS_MODEL_TEXT_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace stepscope {

inline constexpr std::string_view kUtf8ByteOrderMark = "\xEF\xBB\xBF";

// Skips fields that our schema lacks, and returns a note for the user if it
// did: they may be newer, or misspelled. An error gives the line and column.
absl::StatusOr<std::vector<std::string>> ParseTextModel(
    std::string_view text, google::protobuf::Message& message);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_MODEL_TEXT_H_
