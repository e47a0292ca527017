// What is precompiled for the code that protoc generates.

#ifndef STEPSCOPE_TOOLS_PRECOMPILED_PROTOBUF_H_
#define STEPSCOPE_TOOLS_PRECOMPILED_PROTOBUF_H_

#include "google/protobuf/extension_set.h"
#include "google/protobuf/generated_message_bases.h"
#include "google/protobuf/generated_message_tctable_decl.h"
#include "google/protobuf/generated_message_tctable_impl.h"
#include "google/protobuf/map_entry.h"
#include "google/protobuf/map_field.h"
#include "google/protobuf/message.h"
#include "google/protobuf/reflection_ops.h"
#include "google/protobuf/wire_format.h"

#endif  // STEPSCOPE_TOOLS_PRECOMPILED_PROTOBUF_H_
