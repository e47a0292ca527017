// Loads a model file, whatever its name ends in.

#ifndef STEPSCOPE_RUNTIME_FORMATS_MODEL_H_
#define STEPSCOPE_RUNTIME_FORMATS_MODEL_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/core/allocator.h"
#include "runtime/graph/graph.h"

namespace stepscope {

struct Model {
  // Has at least one node. Names, ops and devices are valid UTF-8.
  Graph graph;
  // "graphdef" or "graphdef_text".
  std::string format;
  // The SHA-256 of the file, in hexadecimal.
  std::string content_hash;
  // What the user should know, such as fields that were skipped.
  std::vector<std::string> notes;
};

// Constants are copied into `allocator`. An error names the file and the cause;
// for another kind of file, it says what that is and what to do about it.
absl::StatusOr<Model> LoadModel(const std::string& path, Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_MODEL_H_
