#include "runtime/runner/opened_model.h"

#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/runner/model_info.h"

namespace stepscope {

absl::StatusOr<std::shared_ptr<const OpenedModel>> OpenedModel::Open(
    const ModelSource& source, Allocator& allocator) {
  if (source.path.empty()) return InvalidArgument("no model file was named");
  // The path may come from a client, whose working directory is not ours.
  if (!source.path.starts_with('/')) {
    return InvalidArgument("the model's path must be absolute, but it is '",
                           source.path, "'");
  }
  const std::string& checkpoint = source.choices.checkpoint;
  if (!checkpoint.empty() && !checkpoint.starts_with('/')) {
    return InvalidArgument(
        "the checkpoint's path must be absolute, but it is '", checkpoint, "'");
  }
  ASSIGN_OR_RETURN(Model model,
                   LoadModel(source.path, allocator, source.choices));
  return std::shared_ptr<const OpenedModel>(
      new OpenedModel(source, std::move(model)));
}

OpenedModel::OpenedModel(ModelSource source, Model model)
    : source_(std::move(source)),
      model_(std::move(model)),
      typed_(model_),
      info_(DescribeModel(source_.path, typed_)) {}

bool OpenedModel::IsUpToDate() const {
  return stepscope::IsUpToDate(model_, source_.path, source_.choices);
}

}  // namespace stepscope
