// Writes the stages of an iterator as tf.data's ModelProto.

#ifndef STEPSCOPE_RUNTIME_FORMATS_DATA_MODEL_H_
#define STEPSCOPE_RUNTIME_FORMATS_DATA_MODEL_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/types/span.h"

namespace stepscope {

struct StageCount {
  std::string_view name;
  int64_t elements = 0;
  // The index of the stage that reads this one, or -1.
  int reader = -1;
};

// A stage comes after its reader.
std::string DataModelBytes(absl::Span<const StageCount> stages);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_DATA_MODEL_H_
