// Our own Switches inside a ConfigProto: they travel as the parameter_map of
// the entry named "stepscope" in rewrite_options.custom_optimizers.

#ifndef STEPSCOPE_RUNTIME_OPTIONS_SWITCHES_H_
#define STEPSCOPE_RUNTIME_OPTIONS_SWITCHES_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "proto/stepscope/options.pb.h"

namespace stepscope {

// Fails if a parameter names no switch, or has a value that is invalid for its
// switch.
absl::StatusOr<proto::Switches> ReadSwitches(
    const tensorflow::ConfigProto& config);

// Like the above, but fills in any message that has the fields of
// proto::Switches, such as its twin (twin_message.h).
absl::Status ReadSwitches(const tensorflow::ConfigProto& config,
                          google::protobuf::Message& switches);

// Replaces the entry with the fields that are present in `switches`, a message
// with the fields of proto::Switches. With none, the entry is removed.
void WriteSwitches(const google::protobuf::Message& switches,
                   tensorflow::ConfigProto& config);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPTIONS_SWITCHES_H_
