// Turns a plan and the trace of one of its steps into messages, after the step.
// The nodes of branches and loop bodies are listed among the others.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACE_EXPORT_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACE_EXPORT_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "runtime/devices/device.h"
#include "runtime/executor/executor.h"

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
  TraceExport(const Executor& executor, const Trace& trace,
              absl::Span<const Device> devices);

  // One entry each time that a node ran, by device and then by start time.
  void ToStepStats(tensorflow::StepStats& stats) const;

  // Every node, feeds and constants included. Its times and costs are summed
  // over the times that it ran, and its outputs are those of the last.
  void ToCostGraph(tensorflow::CostGraphDef& graph) const;
  void ToPlanReport(proto::PlanReport& report) const;

 private:
  struct Execution {
    // In `nodes_`.
    NodeId node = 0;
    int thread = 0;
    const InstructionRecord* record = nullptr;
    absl::Span<const TensorRecord> inputs;
    absl::Span<const TensorRecord> outputs;

    // The input whose memory the output shares or took over, or -1.
    int AliasedInput(int port) const;
  };

  // Edges are positions in `nodes_`. A body's feeds read the inputs of the node
  // that owns it, which in turn reads the body's results.
  struct ListedNode {
    const StepNode* node = nullptr;
    std::vector<Endpoint> inputs;
    std::vector<NodeId> control_inputs;
    std::vector<TensorType> outputs;
    const Execution* last = nullptr;
    int64_t nanos = 0;
  };

  // Lists a plan's nodes, and returns where each went.
  const std::vector<NodeId>& List(const Executor& executor,
                                  absl::Span<const Endpoint> arguments);
  std::vector<std::string> InputNames(const ListedNode& node) const;
  void ToNodeStats(const Execution& execution,
                   tensorflow::NodeExecStats& stats) const;

  const Executor& executor_;
  const Trace& trace_;
  const absl::Span<const Device> devices_;
  std::vector<ListedNode> nodes_;
  std::map<const Plan*, std::vector<NodeId>> positions_;
  // By device, then by start time.
  std::vector<Execution> executions_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACE_EXPORT_H_
