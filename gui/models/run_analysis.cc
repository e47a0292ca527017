#include "gui/models/run_analysis.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <string>
#include <utility>

#include "gui/models/text.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/profile/labels.h"
#include "runtime/profile/op_table.h"
#include "runtime/profile/step_times.h"
#include "runtime/profile/units.h"

namespace stepscope::gui {
namespace {

QString Describe(const proto::TensorSpec& tensor) {
  return ToQt(tensor.name() + "  " +
              TensorLabel(tensor.dtype(), tensor.shape()));
}

template <typename Row>
Cost CostOf(const Row& row) {
  const double nanoseconds = row.time_us * 1000;
  return {
      .time_us = row.time_us,
      .share = row.share,
      .gflops_per_second =
          nanoseconds > 0 ? static_cast<double>(row.flops) / nanoseconds : 0};
}

void AddSummary(const proto::Run& run, RunAnalysis& analysis) {
  analysis.run_id = run.summary().run_id();
  analysis.model_name = ToQt(run.summary().model_name());
  analysis.engine = ToQt(run.summary().engine());
  analysis.machine = QString("%1, %2 cores, %3")
                         .arg(ToQt(run.machine().cpu_model()),
                              QString::number(run.machine().cores()),
                              ToQt(FormatBytes(run.machine().memory_bytes())));
  for (const proto::InputDescription& input : run.inputs()) {
    analysis.inputs.append(Describe(input.tensor()) + ", " +
                           ToQt(input.source()));
  }
  for (const proto::TensorSpec& output : run.outputs()) {
    analysis.outputs.append(Describe(output));
  }
  analysis.notes = ToQtList(run.notes());
  analysis.verdicts = ReadVerdicts(run.options_report());
  analysis.first_step_ms = run.first_step_ms();
  analysis.step_ms.assign(run.step_ms().begin(), run.step_ms().end());
  const StepTimes times = SummarizeStepTimes(analysis.step_ms);
  analysis.median_step_ms = times.median;
  analysis.fastest_step_ms = times.min;
  analysis.p90_step_ms = times.p90;
}

// The index of the node of that name, which is added if it is new.
int NodeIndex(const std::string& name, const std::string& device,
              RunAnalysis& analysis) {
  const QString key = ToQt(name);
  if (const int known = analysis.node_by_name.value(key, -1); known >= 0) {
    return known;
  }
  const QString label = ToQt(DeviceLabel(device));
  if (!analysis.devices.contains(label)) analysis.devices.append(label);
  NodeProfile& node = analysis.nodes.emplace_back();
  node.name = key;
  node.device = static_cast<int>(analysis.devices.indexOf(label));
  return analysis.node_by_name[key] =
             static_cast<int>(analysis.nodes.size()) - 1;
}

// "node" for "node", "node:1" and "^node".
QString ProducerName(std::string_view input) {
  if (input.starts_with('^')) input.remove_prefix(1);
  return ToQt(input.substr(0, input.rfind(':')));
}

void AddPlan(const proto::PlanReport& plan, RunAnalysis& analysis) {
  for (const proto::PlannedNode& planned : plan.nodes()) {
    const int index = NodeIndex(planned.name(), planned.device(), analysis);
    NodeProfile& node = analysis.nodes[index];
    node.op = ToQt(planned.op());
    node.bytes_accessed = planned.bytes_accessed();
    node.placement_reason = ToQt(planned.placement_reason());
    node.fused_nodes = ToQtList(planned.fused_nodes());
    node.notes = ToQtList(planned.notes());
    for (const std::string& input : planned.inputs()) {
      const int source = analysis.node_by_name.value(ProducerName(input), -1);
      if (source < 0 || source == index) continue;
      std::vector<int>& consumers = analysis.nodes[source].consumers;
      if (!consumers.empty() && consumers.back() == index) continue;
      consumers.push_back(index);
      node.inputs.push_back(source);
    }
  }
}

void AddCosts(const OpTable& table, RunAnalysis& analysis) {
  std::map<std::string_view, int> op_types;
  for (const OpRow& row : table.ops) {
    op_types[row.op] = static_cast<int>(analysis.op_types.size());
    analysis.op_types.push_back({.op = ToQt(row.op), .cost = CostOf(row)});
  }
  for (const NodeRow& row : table.nodes) {
    const int index = NodeIndex(row.name, row.device, analysis);
    NodeProfile& node = analysis.nodes[index];
    node.op = ToQt(row.op);
    node.op_type = op_types[row.op];
    node.cost = CostOf(row);
    node.outputs = ToQtList(row.outputs);
    analysis.op_types[node.op_type].nodes.push_back(index);
    analysis.nodes_by_cost.push_back(index);
  }
}

// Feeds and constants have no step stats, so their shapes are only here.
void AddShapes(const tensorflow::CostGraphDef& graph, RunAnalysis& analysis) {
  for (const tensorflow::CostGraphDef::Node& costed : graph.node()) {
    const int index = analysis.node_by_name.value(ToQt(costed.name()), -1);
    if (index < 0 || !analysis.nodes[index].outputs.isEmpty()) continue;
    for (const auto& output : costed.output_info()) {
      analysis.nodes[index].outputs.append(
          ToQt(TensorLabel(output.dtype(), output.shape())));
    }
  }
}

void AddTimeline(const tensorflow::StepStats& stats, RunAnalysis& analysis) {
  int64_t origin = std::numeric_limits<int64_t>::max();
  for (const tensorflow::DeviceStepStats& device : stats.dev_stats()) {
    for (const tensorflow::NodeExecStats& node : device.node_stats()) {
      origin = std::min(origin, node.all_start_nanos());
    }
  }
  for (const tensorflow::DeviceStepStats& device : stats.dev_stats()) {
    std::map<uint32_t, std::vector<Span>> threads;
    for (const tensorflow::NodeExecStats& node : device.node_stats()) {
      const int64_t begin = node.all_start_nanos() - origin;
      threads[node.thread_id()].push_back(
          {.begin_ns = begin,
           .end_ns = begin + std::max<int64_t>(node.all_end_rel_nanos(), 0),
           .node = NodeIndex(node.node_name(), device.device(), analysis)});
    }
    for (auto& [id, spans] : threads) {
      const auto name = device.thread_names().find(id);
      analysis.timeline.AddThread(ToQt(DeviceLabel(device.device())),
                                  name == device.thread_names().end()
                                      ? QString("thread %1").arg(id)
                                      : ToQt(name->second),
                                  std::move(spans));
    }
  }
  for (int lane = 0; lane < analysis.timeline.lanes.size(); ++lane) {
    for (const Span& span : analysis.timeline.lanes[lane].spans()) {
      NodeProfile& node = analysis.nodes[span.node];
      if (node.lane >= 0) continue;
      node.lane = lane;
      node.span = span;
    }
  }
}

const proto::TracedStep& MedianTracedStep(const proto::Run& run) {
  std::vector<int> order(run.traced_steps_size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](int step) { return run.traced_steps(step).step_ms(); });
  return run.traced_steps(order[(order.size() - 1) / 2]);
}

}  // namespace

QString Verdict::StatusText() const {
  if (status == Status::kHonoured) return "honoured";
  return status == Status::kAdjusted ? "adjusted" : "no effect";
}

std::vector<Verdict> ReadVerdicts(const proto::OptionsReport& report) {
  std::vector<Verdict> verdicts;
  for (const proto::OptionVerdict& verdict : report.verdicts()) {
    Verdict::Status status = Verdict::Status::kNoEffect;
    if (verdict.status() == proto::OptionVerdict::HONOURED) {
      status = Verdict::Status::kHonoured;
    } else if (verdict.status() == proto::OptionVerdict::ADJUSTED) {
      status = Verdict::Status::kAdjusted;
    }
    verdicts.push_back({.path = ToQt(verdict.field()),
                        .value = ToQt(verdict.value()),
                        .status = status,
                        .reason = ToQt(verdict.reason())});
  }
  return verdicts;
}

const NodeProfile* RunAnalysis::FindNode(const QString& name) const {
  const int index = node_by_name.value(name, -1);
  return index < 0 ? nullptr : &nodes[index];
}

const OpTypeProfile* RunAnalysis::FindOpType(const QString& op) const {
  const auto found = std::ranges::find(op_types, op, &OpTypeProfile::op);
  return found == op_types.end() ? nullptr : &*found;
}

RunAnalysis AnalyseRun(proto::Run run) {
  RunAnalysis analysis;
  AddSummary(run, analysis);
  AddPlan(run.plan(), analysis);
  AddCosts(BuildOpTable(run), analysis);
  for (const proto::TracedStep& step : run.traced_steps()) {
    AddShapes(step.metadata().cost_graph(), analysis);
  }
  if (!run.traced_steps().empty()) {
    AddTimeline(MedianTracedStep(run).metadata().step_stats(), analysis);
  }
  analysis.options =
      std::make_shared<const proto::Options>(std::move(*run.mutable_options()));
  return analysis;
}

}  // namespace stepscope::gui
