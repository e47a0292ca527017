// A loaded model, as clients see it.

#ifndef STEPSCOPE_DAEMON_RUNNER_MODEL_INFO_H_
#define STEPSCOPE_DAEMON_RUNNER_MODEL_INFO_H_

#include <string>

#include "daemon/runner/typed_graph.h"
#include "proto/stepscope/model.pb.h"

namespace stepscope {

// `typed` is that of the model that `spec` names.
proto::ModelInfo DescribeModel(const proto::ModelSpec& spec,
                               const TypedGraph& typed);

proto::TensorSpec MakeTensorSpec(const std::string& name,
                                 const TensorType& type,
                                 const std::string& key);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_RUNNER_MODEL_INFO_H_
