// A loaded model, as clients see it.

#ifndef STEPSCOPE_DAEMON_RUNNER_MODEL_INFO_H_
#define STEPSCOPE_DAEMON_RUNNER_MODEL_INFO_H_

#include <string>

#include "daemon/runner/typed_graph.h"
#include "proto/stepscope/model.pb.h"
#include "runtime/formats/model.h"

namespace stepscope {

// `typed` is that of the model's graph.
proto::ModelInfo DescribeModel(const std::string& path, const Model& model,
                               const TypedGraph& typed);

proto::TensorSpec MakeTensorSpec(const std::string& name,
                                 const TensorType& type);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_RUNNER_MODEL_INFO_H_
