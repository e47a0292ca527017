// What is precompiled for the code that uses protocol buffers.

#ifndef STEPSCOPE_TOOLS_PRECOMPILED_PROTO_H_
#define STEPSCOPE_TOOLS_PRECOMPILED_PROTO_H_

#include "google/protobuf/extension_set.h"
#include "google/protobuf/generated_message_bases.h"
#include "google/protobuf/generated_message_tctable_decl.h"
#include "google/protobuf/map_entry.h"
#include "google/protobuf/map_field.h"
#include "google/protobuf/message.h"
#include "tools/precompiled/abseil.h"

#endif  // STEPSCOPE_TOOLS_PRECOMPILED_PROTO_H_
