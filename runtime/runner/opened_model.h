// A model that has been read and analysed once, and that any number of runs can
// then share. Its weights in a checkpoint are not read here: each session
// restores those itself.

#ifndef STEPSCOPE_RUNTIME_RUNNER_OPENED_MODEL_H_
#define STEPSCOPE_RUNTIME_RUNNER_OPENED_MODEL_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "proto/stepscope/model.pb.h"
#include "runtime/formats/model.h"
#include "runtime/runner/typed_graph.h"

namespace stepscope {

// Says which model to open. Its paths must be absolute.
struct ModelSource {
  std::string path;
  ModelChoices choices;

  bool operator==(const ModelSource&) const = default;
};

// Immutable, and therefore thread-safe.
class OpenedModel {
 public:
  // The model's constants live in `allocator`, which must outlive them. Opening
  // succeeds even if the model has ops that we lack.
  static absl::StatusOr<std::shared_ptr<const OpenedModel>> Open(
      const ModelSource& source, Allocator& allocator);

  OpenedModel(const OpenedModel&) = delete;
  OpenedModel& operator=(const OpenedModel&) = delete;

  const ModelSource& source() const { return source_; }
  const Model& model() const { return model_; }
  const Graph& graph() const { return model_.graph; }
  const TypedGraph& typed() const { return typed_; }
  const proto::ModelInfo& info() const { return info_; }

  // Whether opening the source again is certain to give the same model.
  bool IsUpToDate() const;

 private:
  OpenedModel(ModelSource source, Model model);

  const ModelSource source_;
  const Model model_;
  const TypedGraph typed_;
  const proto::ModelInfo info_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_OPENED_MODEL_H_
