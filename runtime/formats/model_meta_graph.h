// What a MetaGraph adds to a graph: tags, a saver, assets and an init op.

#ifndef STEPSCOPE_RUNTIME_FORMATS_MODEL_META_GRAPH_H_
#define STEPSCOPE_RUNTIME_FORMATS_MODEL_META_GRAPH_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/formats/model.h"

namespace tensorflow {
class MetaGraphDef;
class SavedModel;
}  // namespace tensorflow

namespace stepscope {

// Returns the MetaGraph with exactly these tags. If `tags` is empty, returns
// the only MetaGraph, or else the MetaGraph tagged just "serve". Fills in the
// model's tags and tag sets.
absl::StatusOr<tensorflow::MetaGraphDef*> ChooseMetaGraph(
    tensorflow::SavedModel& saved, const std::vector<std::string>& tags,
    Model& model);

// Fills in the checkpoint and the load steps of `model`. `def` was read from
// `file`, and `model` must already have its format and the graph of `def`. If
// `checkpoint` is not empty, it replaces the model's own checkpoint.
absl::Status PlanLoading(const tensorflow::MetaGraphDef& def,
                         const std::filesystem::path& file,
                         const std::string& checkpoint, Model& model);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_MODEL_META_GRAPH_H_
