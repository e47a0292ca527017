// Describes a loaded model for clients: its inputs, outputs, signatures and
// ops.

#ifndef STEPSCOPE_RUNTIME_RUNNER_MODEL_INFO_H_
#define STEPSCOPE_RUNTIME_RUNNER_MODEL_INFO_H_

#include <string>

#include "proto/stepscope/model.pb.h"
#include "runtime/runner/typed_graph.h"

namespace stepscope {

// `path` is the model's path as the user gave it.
proto::ModelInfo DescribeModel(const std::string& path,
                               const TypedGraph& typed);

proto::TensorSpec MakeTensorSpec(const std::string& name,
                                 const TensorType& type,
                                 const std::string& key);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_MODEL_INFO_H_
