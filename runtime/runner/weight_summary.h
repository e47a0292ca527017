// Reads a weight's values from the graph or from the checkpoint, without a
// session, and sums them up.

#ifndef STEPSCOPE_RUNTIME_RUNNER_WEIGHT_SUMMARY_H_
#define STEPSCOPE_RUNTIME_RUNNER_WEIGHT_SUMMARY_H_

#include "proto/stepscope/model.pb.h"
#include "runtime/formats/model.h"
#include "runtime/runner/flat_graph.h"

namespace stepscope {

inline constexpr int kHistogramBins = 24;

// `weight` is a constant or a variable of `flat`, which is the model's graph.
// The values are in `allocator` only during the call.
proto::WeightSummary SummarizeWeight(const Model& model, const FlatGraph& flat,
                                     NodeId weight, Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_WEIGHT_SUMMARY_H_
