// The value of one field, to and from one line of text.

#ifndef STEPSCOPE_RUNTIME_OPTIONS_FIELD_TEXT_H_
#define STEPSCOPE_RUNTIME_OPTIONS_FIELD_TEXT_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace stepscope {

// Replaces the field's value. After a failure, the value is unspecified.
absl::Status SetFieldFromText(google::protobuf::Message& message,
                              const google::protobuf::FieldDescriptor& field,
                              std::string_view text);

// SetFieldFromText reads the result back.
std::string FieldToText(const google::protobuf::Message& message,
                        const google::protobuf::FieldDescriptor& field);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPTIONS_FIELD_TEXT_H_
