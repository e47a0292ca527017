// Tells what a file that was given as a model really is.

#ifndef STEPSCOPE_RUNTIME_FORMATS_MODEL_KIND_H_
#define STEPSCOPE_RUNTIME_FORMATS_MODEL_KIND_H_

#include <string_view>

#include "absl/status/status.h"

namespace stepscope {

enum class FileKind {
  kUnknown,
  kGraphDef,
  kGraphDefText,
  kSavedModel,
  kSavedModelText,
  kMetaGraph,
  kMetaGraphText,
  kCheckpoint,
  kKeras,
  kHdf5,
  kTfLite,
  kOnnx,
  kTensor,
  kGzip,
  kZip,
  kGitLfsPointer,
  kWebPage,
  kUtf16Text,
};

// Judges mostly by how `bytes` begin, so a truncated file keeps its kind. The
// name matters only for a checkpoint's data shard, which is bare numbers.
FileKind IdentifyFile(std::string_view bytes, std::string_view file_name);

// Says what a file that holds no graph is, and what to do about it.
absl::Status WrongKindError(FileKind kind);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_MODEL_KIND_H_
