// Turns a plan and the trace of one of its steps into messages, after the step.
// The nodes of branches and loop bodies are listed among the others.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_TRACE_EXPORT_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_TRACE_EXPORT_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "runtime/devices/device.h"
#include "runtime/executor/tracing/listing.h"
#include "runtime/executor/tracing/peak_rates.h"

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
  TraceExport(const Listing& listing, const Trace& trace,
              absl::Span<const Device> devices);

  // One entry each time that a node ran, by device and then by start time. As
  // in TensorFlow, transfers have none.
  void ToStepStats(tensorflow::StepStats& stats) const;

  // Every node, feeds and constants included. Its times and costs are summed
  // over the times that it ran, and its outputs are those of the last.
  void ToCostGraph(const PeakRates& peaks,
                   tensorflow::CostGraphDef& graph) const;
  void ToPlanReport(proto::PlanReport& report) const;

  // The time of each node, by name.
  absl::flat_hash_map<std::string_view, int64_t> NanosByName() const;

 private:
  // Of the blocks that a kernel took, in bytes.
  struct MemoryUse {
    int64_t total = 0;
    int64_t peak = 0;
    // Not given back, and of that, what no output is in.
    int64_t live = 0;
    int64_t persistent = 0;
  };

  struct Execution {
    // In the listing.
    NodeId node = 0;
    int thread = 0;
    const InstructionRecord* record = nullptr;
    absl::Span<const TensorRecord> inputs;
    absl::Span<const TensorRecord> outputs;
    absl::Span<const AllocationEvent> allocations;

    // The input whose memory the output shares or took over, or -1.
    int AliasedInput(int port) const;
    MemoryUse Memory() const;
  };

  // What all the executions of a node add up to.
  struct Totals {
    std::vector<TensorType> outputs;
    const Execution* last = nullptr;
    int64_t nanos = 0;
  };

  std::vector<Cost> Costs() const;
  void ToNodeStats(const Execution& execution,
                   tensorflow::NodeExecStats& stats) const;
  void AddMemory(const Execution& execution,
                 tensorflow::NodeExecStats& stats) const;

  const Listing& listing_;
  const Trace& trace_;
  const absl::Span<const Device> devices_;
  std::vector<Totals> totals_;
  // By device, then by start time.
  std::vector<Execution> executions_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_TRACE_EXPORT_H_
