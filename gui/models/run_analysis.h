// A run in the form that the views draw. It is built once, off the UI thread,
// and never changes. Views read this and no protobuf.

#ifndef STEPSCOPE_GUI_MODELS_RUN_ANALYSIS_H_
#define STEPSCOPE_GUI_MODELS_RUN_ANALYSIS_H_

#include <QtCore/QHash>
#include <QtCore/QString>
#include <QtCore/QStringList>
#include <cstdint>
#include <memory>
#include <vector>

#include "gui/models/option_outcome.h"
#include "gui/models/run_memory.h"
#include "gui/models/scope_tree.h"
#include "gui/models/step_analysis.h"
#include "gui/models/timeline.h"
#include "runtime/profile/analysis/activity.h"
#include "runtime/profile/analysis/breakdown.h"

namespace stepscope::gui {

// The cost in one step of one node, or of several nodes together.
struct Cost {
  // 0 if unknown.
  double gflops_per_second() const {
    return time_us > 0 ? flops / time_us / 1e3 : 0;
  }

  // See ShareOfPeak. It covers only the nodes that have a share, and is 0 if
  // there are none.
  double share_of_peak() const {
    return rated_us > 0 ? at_peak_us / rated_us : 0;
  }

  Cost& operator+=(const Cost& other) {
    time_us += other.time_us;
    share += other.share;
    calls += other.calls;
    flops += other.flops;
    bytes += other.bytes;
    rated_us += other.rated_us;
    at_peak_us += other.at_peak_us;
    ideal_us += other.ideal_us;
    return *this;
  }

  double time_us = 0;
  // The share of the time of all nodes, from 0 to 1.
  double share = 0;
  int64_t calls = 0;
  double flops = 0;
  // Counts both the bytes read and the bytes written.
  double bytes = 0;
  // The time of the nodes that can be held against the GPU's peaks, and what
  // they would take at those peaks.
  double rated_us = 0;
  double at_peak_us = 0;
  // What the arithmetic or the memory traffic would take at the device's peak.
  // It is the measured time where that is less, or where the work is unknown.
  double ideal_us = 0;
};

// The highest rates that one kind of device reached.
struct Roof {
  bool is_known() const { return flops_per_second > 0 && bytes_per_second > 0; }

  // "CPU" or "GPU".
  QString device_type;
  double flops_per_second = 0;
  double bytes_per_second = 0;
  // The best rate of the run's own kernels, if that is above the memory's. Such
  // a kernel's tensors stay in a cache.
  double cached_bytes_per_second = 0;
};

struct NodeOutput {
  // Such as "float32[1,8,8,3]".
  QString label;
  int64_t bytes = 0;
};

struct NodeProfile {
  bool ran() const { return op_type >= 0; }
  QStringList OutputLabels() const;

  QString name;
  QString op;
  // An index into RunAnalysis::op_types. It is -1 for constants and feeds,
  // which do not run.
  int op_type = -1;
  // An index into RunAnalysis::devices.
  int device = 0;
  Cost cost;
  // Whether the node's work and its device's peak are known.
  bool has_ideal_time = false;
  // In the step with the median time: how much longer the node could take
  // before the critical path would grow. It is negative if unknown.
  double slack_us = -1;
  // The scratch space of a call.
  int64_t temporary_bytes = 0;
  // What stays from step to step: the constants that the node reads, their
  // packed copies, and its own state.
  int64_t persistent_bytes = 0;
  QString placement_reason;
  QStringList fused_nodes;
  // The node whose GPU kernel does this node's work, or -1 if it has its own.
  int host = -1;
  QStringList notes;
  std::vector<NodeOutput> outputs;
  // Both hold distinct indices into RunAnalysis::nodes, and include control
  // edges.
  std::vector<int> inputs;
  std::vector<int> consumers;
};

// A node of the user's graph that does not run under its own name.
struct AbsentNode {
  QString op;
  QString reason;
  // The node that it was fused into, or -1.
  int host = -1;
};

struct OpTypeProfile {
  QString op;
  Cost cost;
  // Indices into RunAnalysis::nodes, costliest first.
  std::vector<int> nodes;
};

struct RunAnalysis {
  // Null if the run has no such node or op type.
  const NodeProfile* FindNode(const QString& name) const;
  const OpTypeProfile* FindOpType(const QString& op) const;
  // Returns the index of the node with that name, or of the node that it was
  // fused into, or else -1.
  int NodeRunningAs(const QString& name) const;
  // Returns ever shorter forms of a node's name, for a view to pick the first
  // that fits.
  QStringList NameForms(const QString& name) const;
  // Returns what the span stands for. Null on an intra-op thread.
  const Call* CallOf(const Span& span) const;
  const Roof& RoofOf(const NodeProfile& node) const;

  std::shared_ptr<const proto::Run> source;
  // Its nodes are those of `nodes`, in the same order.
  Activity activity;
  // Absent if no step was traced.
  std::optional<Breakdown> breakdown;

  int64_t run_id = 0;
  QString model_name;
  QString engine;
  // Empty if unknown.
  QString machine;
  // Such as "image:0  float32[1,8,8,3], random".
  QStringList inputs;
  // Like `inputs`, with a preview of each output's values on a second line.
  QStringList outputs;
  QStringList notes;
  std::vector<OptionOutcome> outcomes;
  Roof cpu_roof;
  Roof gpu_roof;
  // What a warm step asks of the GPUs, as lines of text. It is empty if the run
  // used none.
  QStringList gpu_work;

  double first_step_ms = 0;
  // The warm, untraced steps, or the traced ones if there were none.
  std::vector<double> step_ms;
  bool step_ms_are_traced = false;
  double median_step_ms = 0;
  double p90_step_ms = 0;

  // Such as "CPU:0".
  QStringList devices;
  // For each of `devices`, the sum of its nodes' costs.
  std::vector<Cost> device_costs;
  std::vector<NodeProfile> nodes;
  QHash<QString, int> node_by_name;
  QHash<QString, AbsentNode> absent_nodes;
  // The indices in `nodes` of the nodes that ran, costliest first.
  std::vector<int> nodes_by_cost;
  // Costliest first.
  std::vector<OpTypeProfile> op_types;
  // The scope tree of the names of `nodes_by_cost`, in that order.
  ScopeTree scopes;

  // For each node that ran, its item in `scopes`.
  std::vector<int> scope_items;

  Timeline timeline;
  // Never empty: a run that was not traced has one empty step.
  std::vector<StepAnalysis> steps;
  // The index in `steps` of the step with the median time.
  int typical_step = 0;
  // Null for a very large run, which would open too slowly with it. Views get
  // it from ViewState.
  std::shared_ptr<const RunMemory> memory;
};

// Freeing a large analysis takes long too, so when its last owner lets go, it
// is freed on a background thread.
std::shared_ptr<const RunAnalysis> AnalyseRun(
    std::shared_ptr<const proto::Run> run);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_RUN_ANALYSIS_H_
