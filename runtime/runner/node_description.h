// What a model says of one node: its attributes, and the weights that it reads.

#ifndef STEPSCOPE_RUNTIME_RUNNER_NODE_DESCRIPTION_H_
#define STEPSCOPE_RUNTIME_RUNNER_NODE_DESCRIPTION_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "proto/stepscope/model.pb.h"
#include "runtime/formats/model.h"

namespace stepscope {

inline constexpr int kMaxDescribedWeights = 8;

// `name` is as in the model's outline. NOT_FOUND if there is no such node.
absl::StatusOr<proto::NodeDescription> DescribeNode(const Model& model,
                                                    std::string_view name,
                                                    Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_NODE_DESCRIPTION_H_
