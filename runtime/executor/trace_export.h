// Turns a plan and the trace of one of its steps into messages, after the step.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACE_EXPORT_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACE_EXPORT_H_

#include <cstdint>
#include <vector>

#include "runtime/devices/device.h"
#include "runtime/executor/plan.h"
#include "runtime/executor/trace.h"

namespace tensorflow {
class CostGraphDef;
class NodeExecStats;
class StepStats;
}  // namespace tensorflow

namespace stepscope {

namespace proto {
class PlanReport;
}  // namespace proto

// Refers to its arguments. The step must have succeeded.
class TraceExport {
 public:
  TraceExport(const Plan& plan, const Trace& trace,
              absl::Span<const Device> devices);

  // One entry for each instruction, by device and then by start time.
  void ToStepStats(tensorflow::StepStats& stats) const;

  // One node for each of the plan's, feeds and constants included.
  void ToCostGraph(tensorflow::CostGraphDef& graph) const;
  void ToPlanReport(proto::PlanReport& report) const;

 private:
  struct Execution {
    int thread = 0;
    int64_t start_nanos = 0;
    int64_t end_nanos = 0;
  };

  const TensorRecord& TensorOf(Endpoint tensor) const {
    return tensors_[plan_.SlotOf(tensor)];
  }
  // The input whose memory the output shares or took over, or -1.
  int AliasedInput(NodeId id, int port) const;
  // When the last of what the node waits for was done.
  int64_t ReadyNanos(NodeId id) const;
  Cost CostOf(NodeId id) const;
  void ToNodeStats(NodeId id, tensorflow::NodeExecStats& stats) const;

  const Plan& plan_;
  const StepGraph& graph_;
  const Trace& trace_;
  const absl::Span<const Device> devices_;
  // By node; zero for feeds and constants.
  std::vector<Execution> executions_;
  // By slot.
  std::vector<TensorRecord> tensors_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACE_EXPORT_H_
