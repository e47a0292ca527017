// Parses text and JSON protos that users wrote, with errors that point to the
// line and the field.

#ifndef STEPSCOPE_RUNTIME_OPTIONS_TEXT_PROTO_H_
#define STEPSCOPE_RUNTIME_OPTIONS_TEXT_PROTO_H_

#include <optional>
#include <string>
#include <string_view>

#include "google/protobuf/message.h"

namespace stepscope {

struct SyntaxError {
  // Counts from 1. It is 0 if the parser gave no line.
  int line = 0;
  std::string message;
};

// Both replace the contents of `message`.
std::optional<SyntaxError> ParseTextProto(std::string_view text,
                                          google::protobuf::Message& message);
std::optional<SyntaxError> ParseJsonProto(std::string_view text,
                                          google::protobuf::Message& message);

// The dotted path from `type` to the shallowest field called `name`, if any.
std::optional<std::string> FindNestedField(
    const google::protobuf::Descriptor& type, std::string_view name);

// "GPUOptions has no field 'alow_growth'; did you mean 'allow_growth'?"
std::string NoSuchField(const google::protobuf::Descriptor& type,
                        std::string_view name);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPTIONS_TEXT_PROTO_H_
