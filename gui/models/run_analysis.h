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

#include "gui/models/timeline.h"

namespace stepscope::proto {
class Options;
class OptionsReport;
class Run;
}  // namespace stepscope::proto

namespace stepscope::gui {

// Of one node, or of all nodes of one op type, in one step.
struct Cost {
  double time_us = 0;
  // Of the time of all nodes, from 0 to 1.
  double share = 0;
  // 0 if unknown.
  double gflops_per_second = 0;
};

struct NodeProfile {
  QString name;
  QString op;
  // Into RunAnalysis::op_types; -1 for constants and feeds, which do not run.
  int op_type = -1;
  // Into RunAnalysis::devices.
  int device = 0;
  Cost cost;
  int64_t bytes_accessed = 0;
  QString placement_reason;
  QStringList fused_nodes;
  QStringList notes;
  // Such as "float32[1,8,8,3]".
  QStringList outputs;
  // Into RunAnalysis::nodes, each once. Control edges count.
  std::vector<int> inputs;
  std::vector<int> consumers;
  // Where it first ran in the timeline; -1 if it is not there.
  int lane = -1;
  Span span;

  bool ran() const { return op_type >= 0; }
};

struct OpTypeProfile {
  QString op;
  Cost cost;
  // Into RunAnalysis::nodes, costliest first.
  std::vector<int> nodes;
};

// What the runtime did with a field that the user set.
struct Verdict {
  enum class Status : uint8_t { kHonoured, kAdjusted, kNoEffect };

  QString StatusText() const;

  QString path;
  QString value;
  Status status = Status::kHonoured;
  QString reason;
};

std::vector<Verdict> ReadVerdicts(const proto::OptionsReport& report);

struct RunAnalysis {
  // Null if the run has no such node or op type.
  const NodeProfile* FindNode(const QString& name) const;
  const OpTypeProfile* FindOpType(const QString& op) const;

  std::shared_ptr<const proto::Options> options;
  int64_t run_id = 0;
  QString model_name;
  QString engine;
  QString machine;
  // Such as "image:0  float32[1,8,8,3], random".
  QStringList inputs;
  QStringList outputs;
  QStringList notes;
  std::vector<Verdict> verdicts;

  double first_step_ms = 0;
  // The warm, untraced steps. The figures are 0 if there were none.
  std::vector<double> step_ms;
  double median_step_ms = 0;
  double fastest_step_ms = 0;
  double p90_step_ms = 0;

  // Such as "CPU:0".
  QStringList devices;
  // Producers come before consumers.
  std::vector<NodeProfile> nodes;
  QHash<QString, int> node_by_name;
  // Into `nodes`: those that ran, costliest first.
  std::vector<int> nodes_by_cost;
  // Costliest first.
  std::vector<OpTypeProfile> op_types;
  // Of the traced step with the median time.
  Timeline timeline;
};

RunAnalysis AnalyseRun(proto::Run run);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_RUN_ANALYSIS_H_
