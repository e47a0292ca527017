// Messages that remember a field set to zero.
//
// Proto3 has no such memory, which is why proto::Options carries set_paths. A
// twin has the schema of a generated message, except that every field is
// `optional`. So protobuf's own text, JSON and binary parsers and printers keep
// exactly what the user wrote.

#ifndef STEPSCOPE_RUNTIME_OPTIONS_TWIN_MESSAGE_H_
#define STEPSCOPE_RUNTIME_OPTIONS_TWIN_MESSAGE_H_

#include <memory>

#include "google/protobuf/message.h"

namespace stepscope {

// Returns a twin with the same values. The type of `original` must be defined
// in options.proto or in a file that it imports. Thread-safe.
std::unique_ptr<google::protobuf::Message> WithFieldPresence(
    const google::protobuf::Message& original);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPTIONS_TWIN_MESSAGE_H_
