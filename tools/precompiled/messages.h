// What is precompiled for the code that handles runs and their options.

#ifndef STEPSCOPE_TOOLS_PRECOMPILED_MESSAGES_H_
#define STEPSCOPE_TOOLS_PRECOMPILED_MESSAGES_H_

#include "google/protobuf/text_format.h"
#include "proto/stepscope/run.pb.h"

#endif  // STEPSCOPE_TOOLS_PRECOMPILED_MESSAGES_H_
