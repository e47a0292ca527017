// The files beside a model's graph: which of them its ops may read, and whether
// they are still those of an earlier run.

#ifndef STEPSCOPE_RUNTIME_RUNNER_MODEL_FILES_H_
#define STEPSCOPE_RUNTIME_RUNNER_MODEL_FILES_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/formats/model.h"
#include "runtime/ops/file_access.h"

namespace stepscope {

// Allows reading what docs/security.md lists, and no writing.
absl::Status AllowReadingModel(const Model& model, FileAccess& files);

// The files that constants of the graph name for its ops to read, such as a
// vocabulary, as far as `files` allows that.
std::vector<std::string> FilesNamedInGraph(const Graph& graph,
                                           const FileAccess& files);

// Returns one SHA-256 over the checkpoint, the assets and the `named` files.
std::string HashStoredState(const Model& model,
                            const std::vector<std::string>& named);

// FAILED_PRECONDITION unless the graph, the checkpoint and the assets are as
// they were in the earlier run. `state_hash` is the model's.
absl::Status CheckModelUnchanged(const Model& model,
                                 const std::string& state_hash,
                                 const proto::Run& earlier);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_MODEL_FILES_H_
