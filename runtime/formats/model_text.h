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

// A field that our schema lacks is an error, since without it the model might
// compute something else. An error gives the line and column.
absl::Status ParseTextModel(std::string_view text,
                            google::protobuf::Message& message);

// Parses a trace. Unlike ParseTextModel, it skips unknown fields, and returns a
// note if it skipped any.
absl::StatusOr<std::vector<std::string>> ParseTextTrace(
    std::string_view text, google::protobuf::Message& message);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_MODEL_TEXT_H_
