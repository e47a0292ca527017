// Joins what the tasks recorded of one step.

#ifndef STEPSCOPE_DAEMON_CLUSTER_TASK_TRACES_H_
#define STEPSCOPE_DAEMON_CLUSTER_TASK_TRACES_H_

#include <cstdint>

#include "absl/types/span.h"
#include "proto/tensorflow/cost_graph.pb.h"
#include "proto/tensorflow/step_stats.pb.h"
#include "runtime/cluster/mailbox.h"

namespace stepscope {

// As TensorFlow has them: nodes called RecvTensor, in a further entry for the
// receiving device.
void AddArrivals(absl::Span<const Arrival> arrivals,
                 tensorflow::StepStats& stats);

// Another task's work happened between our request and its reply, which are in
// Unix microseconds. If its clock says otherwise, all its times move to the
// middle of that span, and are then off by at most half of the round trip.
void CorrectClock(int64_t asked, int64_t answered, tensorflow::StepStats& stats,
                  tensorflow::StepStats& transfers);

// Appends the nodes, with ids that follow those that are there.
void AddCostGraph(tensorflow::CostGraphDef part,
                  tensorflow::CostGraphDef& whole);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLUSTER_TASK_TRACES_H_
