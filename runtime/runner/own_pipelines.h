// The input pipelines that a model brings along: its iterators and queue
// runners.

#ifndef STEPSCOPE_RUNTIME_RUNNER_OWN_PIPELINES_H_
#define STEPSCOPE_RUNTIME_RUNNER_OWN_PIPELINES_H_

#include <string>
#include <vector>

#include "runtime/runner/engine.h"
#include "runtime/runner/typed_graph.h"

namespace stepscope {

// Whether the node takes from an iterator, or from a queue that a queue runner
// fills.
bool ReadsPipeline(const TypedGraph& typed, NodeId id);

class OwnPipelines {
 public:
  OwnPipelines() = default;
  // `nodes` are those of a step whose pipelines are not cut off.
  OwnPipelines(const TypedGraph& typed, absl::Span<const NodeId> nodes);

  // The nodes of the step that read a pipeline.
  const std::vector<std::string>& ends() const { return ends_; }

  // Initialises the iterators, and starts the queue runners.
  absl::Status Start(Engine& engine) const;

 private:
  std::vector<std::string> ends_;
  std::vector<std::string> initialisers_;
  std::vector<QueueRunner> runners_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_OWN_PIPELINES_H_
