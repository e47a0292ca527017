#include "gui/models/run_analysis.h"

#include <algorithm>
#include <future>
#include <map>
#include <string>
#include <utility>

#include "gui/models/advice_text.h"
#include "gui/models/freed_in_background.h"
#include "gui/models/text.h"
#include "gui/models/timeline_builder.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/profile/analysis/critical_path.h"
#include "runtime/profile/analysis/op_table.h"
#include "runtime/profile/analysis/roofline.h"
#include "runtime/profile/analysis/step_times.h"
#include "runtime/profile/report/labels.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {
namespace {

QString Describe(const proto::TensorSpec& tensor) {
  return ToQt(tensor.name() + "  " +
              TensorLabel(tensor.dtype(), tensor.shape()));
}

QStringList Describe(const proto::GpuStep& gpu) {
  return {QString("Launches in a step: %1, %2")
              .arg(gpu.launches())
              .arg(gpu.replayed() ? "replayed" : "not all replayed"),
          QString("Host waits: %1").arg(gpu.host_waits()),
          ToQt("Moved: " + FormatBytes(gpu.bytes_moved()) + ", of which " +
               FormatBytes(gpu.bytes_moved_outside_contractions()) +
               " outside convolutions and matmuls")};
}

Roof ToRoof(const QString& device_type, const proto::PeakSpeeds& peaks) {
  return {device_type, peaks.flops_per_second(), peaks.bytes_per_second()};
}

Cost CostOf(const proto::Run& run, const NodeRow& row) {
  const std::optional<double> of_peak = ShareOfPeak(run, row);
  return {.time_us = row.time_us,
          .share = row.share,
          .calls = row.calls,
          .flops = static_cast<double>(row.flops),
          .bytes = static_cast<double>(row.bytes_accessed),
          .rated_us = of_peak ? row.time_us : 0,
          .at_peak_us = of_peak.value_or(0) * row.time_us};
}

// Returns 0 if the work or the peaks are unknown.
double IdealMicros(const Cost& cost, const Roof& roof) {
  if (!roof.is_known()) return 0;
  return 1e6 * std::max(cost.flops / roof.flops_per_second,
                        cost.bytes / roof.bytes_per_second);
}

void AddSummary(const proto::Run& run, RunAnalysis& analysis) {
  analysis.run_id = run.summary().run_id();
  analysis.model_name = ToQt(run.summary().model_name());
  analysis.engine = ToQt(run.summary().engine());
  if (run.machine().cores() > 0) {
    analysis.machine =
        QString("%1, %2 cores, %3")
            .arg(ToQt(run.machine().cpu_model()),
                 QString::number(run.machine().cores()),
                 ToQt(FormatBytes(run.machine().memory_bytes())));
  }
  for (const proto::InputDescription& input : run.inputs())
    analysis.inputs.append(Describe(input.tensor()) + ", " +
                           ToQt(input.source()));
  for (int i = 0; i < run.outputs_size(); ++i) {
    analysis.outputs.append(Describe(run.outputs(i)) +
                            (i < run.output_previews_size()
                                 ? '\n' + ToQt(run.output_previews(i))
                                 : QString()));
  }
  analysis.notes = WithoutFlags(ToQtList(run.notes()));
  analysis.outcomes = ReadOutcomes(run.options_report());
  analysis.cpu_roof = ToRoof("CPU", run.peaks());
  analysis.gpu_roof = ToRoof("GPU", run.gpu_peaks());
  if (run.has_gpu()) analysis.gpu_work = Describe(run.gpu());
}

void AddStepTimes(const proto::Run& run, RunAnalysis& analysis) {
  analysis.first_step_ms = run.first_step_ms();
  analysis.step_ms.assign(run.step_ms().begin(), run.step_ms().end());
  if (analysis.step_ms.empty()) {
    analysis.step_ms_are_traced = true;
    for (const proto::TracedStep& step : run.traced_steps())
      analysis.step_ms.push_back(step.step_ms());
  }
  const StepTimes times = SummarizeStepTimes(analysis.step_ms);
  analysis.median_step_ms = times.median;
  analysis.p90_step_ms = times.p90;
}

// Numbers devices as it meets them. Several spellings may mean one device.
class DeviceList {
 public:
  explicit DeviceList(RunAnalysis& analysis) : analysis_(analysis) {}

  int IndexOf(std::string_view name) {
    const auto [known, is_new] = by_name_.try_emplace(name);
    if (!is_new) return known->second;
    const QString label = name.empty() ? "unknown" : ToQt(DeviceLabel(name));
    const auto [labelled, is_new_label] = by_label_.try_emplace(
        label, static_cast<int>(analysis_.devices.size()));
    if (is_new_label) {
      analysis_.devices.append(label);
      analysis_.device_costs.emplace_back();
    }
    return known->second = labelled->second;
  }

 private:
  RunAnalysis& analysis_;
  std::map<std::string_view, int> by_name_;
  std::map<QString, int> by_label_;
};

void AddNodes(DeviceList& devices, RunAnalysis& analysis) {
  analysis.nodes.resize(analysis.activity.nodes.size());
  for (int index = 0; index < analysis.nodes.size(); ++index) {
    const ActiveNode& active = analysis.activity.nodes[index];
    NodeProfile& node = analysis.nodes[index];
    node.name = ToQt(active.name);
    node.op = ToQt(active.op);
    node.device = devices.IndexOf(active.device);
    analysis.node_by_name.insert(node.name, index);
    for (const NodeInput input : active.sources) {
      std::vector<int>& consumers = analysis.nodes[input.node].consumers;
      if (input.node == index ||
          (!consumers.empty() && consumers.back() == index))
        continue;
      consumers.push_back(index);
      node.inputs.push_back(input.node);
    }
    if (active.planned == nullptr) continue;
    node.placement_reason = ToQt(active.planned->placement_reason());
    node.fused_nodes = ToQtList(active.planned->fused_nodes());
    node.notes = ToQtList(active.planned->notes());
  }
  for (int index = 0; index < analysis.nodes.size(); ++index) {
    const auto* planned = analysis.activity.nodes[index].planned;
    if (planned != nullptr && !planned->computed_by().empty())
      analysis.nodes[index].host =
          analysis.node_by_name.value(ToQt(planned->computed_by()), -1);
  }
}

void AddAbsentNodes(const proto::Run& run, RunAnalysis& analysis) {
  for (const proto::RemovedNode& removed : run.plan().removed())
    analysis.absent_nodes.insert(ToQt(removed.name()),
                                 {ToQt(removed.op()), ToQt(removed.reason())});
  for (int host = 0; host < analysis.nodes.size(); ++host) {
    for (const QString& name : analysis.nodes[host].fused_nodes) {
      if (name != analysis.nodes[host].name)
        analysis.absent_nodes[name].host = host;
    }
  }
  for (const proto::OutlineNode& outlined : run.graph().nodes()) {
    const QString name = ToQt(outlined.name());
    if (!analysis.node_by_name.contains(name))
      analysis.absent_nodes[name].op = ToQt(outlined.op());
  }
}

// A node that ran on several devices is shown on the one where it took longest.
void AddCosts(const proto::Run& run, DeviceList& devices,
              RunAnalysis& analysis) {
  const OpTable table = BuildOpTable(analysis.activity);
  std::map<std::string_view, int> op_types;
  for (const OpRow& row : table.ops) {
    op_types[row.op] = static_cast<int>(analysis.op_types.size());
    analysis.op_types.push_back({.op = ToQt(row.op)});
  }
  for (const NodeRow& row : table.nodes) {
    NodeProfile& node = analysis.nodes[row.node];
    const int device = devices.IndexOf(row.device);
    Roof& roof = IsGpu(row.device) ? analysis.gpu_roof : analysis.cpu_roof;
    Cost cost = CostOf(run, row);
    const double ideal_us = IdealMicros(cost, roof);
    cost.ideal_us =
        ideal_us > 0 ? std::min(ideal_us, cost.time_us) : cost.time_us;
    node.has_ideal_time |= ideal_us > 0;
    node.cost += cost;
    if (cost.flops > 0 && cost.time_us > 0) {
      const double rate = 1e6 * cost.bytes / cost.time_us;
      if (rate > std::max(roof.bytes_per_second, roof.cached_bytes_per_second))
        roof.cached_bytes_per_second = rate;
    }
    analysis.device_costs[device] += cost;
    analysis.op_types[op_types[row.op]].cost += cost;
    if (node.ran()) continue;
    // A copy runs on a GPU's stream, even for a node that is on the CPU.
    if (analysis.activity.nodes[row.node].planned == nullptr)
      node.device = device;
    node.op_type = op_types[row.op];
    analysis.op_types[node.op_type].nodes.push_back(row.node);
    analysis.nodes_by_cost.push_back(row.node);
  }
  std::ranges::stable_sort(
      analysis.nodes_by_cost, std::greater<>(),
      [&](int node) { return analysis.nodes[node].cost.time_us; });
  std::vector<QString> names;
  names.reserve(analysis.nodes_by_cost.size());
  for (const int node : analysis.nodes_by_cost)
    names.push_back(analysis.nodes[node].name);
  analysis.scopes = ScopeTree(names);
  analysis.scope_items.resize(analysis.nodes.size());
  for (int i = 0; i < std::ssize(names); ++i)
    analysis.scope_items[analysis.nodes_by_cost[i]] = analysis.scopes.LeafOf(i);
}

// Feeds and constants have no calls, so their shapes are only in their costs.
void AddOutputs(RunAnalysis& analysis) {
  constexpr int kMaxPorts = 1 << 16;
  for (const StepActivity& step : analysis.activity.steps) {
    for (const Call& call : step.calls) {
      std::vector<NodeOutput>& outputs = analysis.nodes[call.node].outputs;
      if (!outputs.empty()) continue;
      for (const proto::TracedTensor& output : call.detail->outputs()) {
        if (output.port() < 0 || output.port() >= kMaxPorts) continue;
        outputs.resize(std::max<size_t>(outputs.size(), output.port() + 1));
        outputs[output.port()] = {ToQt(TensorLabel(output)), output.bytes()};
      }
    }
  }
  for (size_t i = 0; i < analysis.nodes.size(); ++i) {
    const auto* costs = analysis.activity.nodes[i].costs;
    std::vector<NodeOutput>& outputs = analysis.nodes[i].outputs;
    for (int port = 0; costs != nullptr && port < costs->outputs_size();
         ++port) {
      const auto& output = costs->outputs(port);
      if (port == outputs.size())
        outputs.push_back({ToQt(TensorLabel(output))});
      if (outputs[port].bytes <= 0)
        outputs[port].bytes = std::max<int64_t>(output.bytes(), 0);
    }
  }
}

void AddNodeMemory(RunAnalysis& analysis) {
  // Keeps the sums of a damaged trace's sizes from overflowing.
  const auto bounded = [](int64_t bytes) {
    return std::clamp<int64_t>(bytes, 0, int64_t{1} << 40);
  };
  const std::vector<ActiveNode>& active = analysis.activity.nodes;
  for (size_t i = 0; i < active.size(); ++i) {
    NodeProfile& node = analysis.nodes[i];
    const auto keep = [&](const proto::NodeCosts& costs) {
      node.persistent_bytes +=
          bounded(costs.persistent_bytes()) + bounded(costs.packed_bytes());
    };
    if (active[i].costs == nullptr) continue;
    node.temporary_bytes = bounded(active[i].costs->scratch_bytes());
    keep(*active[i].costs);
    for (const int input : node.inputs) {
      if (active[input].op == "Const" && active[input].costs != nullptr)
        keep(*active[input].costs);
    }
  }
}

void AddSlack(RunAnalysis& analysis) {
  // Finding the slack takes several times the memory of the calls.
  constexpr size_t kMaxCalls = 1'000'000;
  if (analysis.activity.steps.empty()) return;
  const StepActivity& step = analysis.activity.steps[analysis.typical_step];
  if (step.calls.size() > kMaxCalls) return;
  const std::vector<int64_t> slack_ns = FindSlackNanos(analysis.activity, step);
  for (size_t i = 0; i < slack_ns.size(); ++i)
    analysis.nodes[i].slack_us = static_cast<double>(slack_ns[i]) / 1e3;
}

}  // namespace

QStringList NodeProfile::OutputLabels() const {
  QStringList labels;
  for (const NodeOutput& output : outputs) labels.append(output.label);
  return labels;
}

const NodeProfile* RunAnalysis::FindNode(const QString& name) const {
  const int index = node_by_name.value(name, -1);
  return index < 0 ? nullptr : &nodes[index];
}

const OpTypeProfile* RunAnalysis::FindOpType(const QString& op) const {
  const auto found = std::ranges::find(op_types, op, &OpTypeProfile::op);
  return found == op_types.end() ? nullptr : &*found;
}

int RunAnalysis::NodeRunningAs(const QString& name) const {
  const int node = node_by_name.value(name, -1);
  if (node < 0) return absent_nodes.value(name).host;
  return nodes[node].host >= 0 ? nodes[node].host : node;
}

QStringList RunAnalysis::NameForms(const QString& name) const {
  const int node = node_by_name.value(name, -1);
  const int item = node >= 0 ? scope_items[node] : scopes.FindScope(name);
  return item > 0 ? scopes.ShorterPaths(item) : QStringList{ShortName(name)};
}

const Call* RunAnalysis::CallOf(const Span& span) const {
  if (span.call < 0) return nullptr;
  // A span that takes no time may lie where the next step begins.
  for (int step = timeline.StepAt(span.begin_ns); step >= 0; --step) {
    const std::vector<Call>& calls = activity.steps[step].calls;
    if (span.call < std::ssize(calls) && calls[span.call].node == span.node &&
        timeline.steps[step].begin_ns + calls[span.call].end_ns == span.end_ns)
      return &calls[span.call];
  }
  return nullptr;
}

const Roof& RunAnalysis::RoofOf(const NodeProfile& node) const {
  return IsGpu(devices[node.device].toStdString()) ? gpu_roof : cpu_roof;
}

std::shared_ptr<const RunAnalysis> AnalyseRun(
    std::shared_ptr<const proto::Run> run) {
  const auto analysis = FreedInBackground(new RunAnalysis);
  analysis->activity = ReadActivity(*run);
  if (!run->traced_steps().empty())
    analysis->typical_step = MedianTracedStep(*run);
  analysis->steps.resize(std::max(run->traced_steps_size(), 1));
  auto timeline = std::async(std::launch::async, [&] {
    return BuildTimeline(run->trace(), analysis->activity, analysis->steps);
  });
  analysis->breakdown = BreakDown(*run, analysis->activity);
  AddSummary(*run, *analysis);
  AddStepTimes(*run, *analysis);
  DeviceList devices(*analysis);
  AddNodes(devices, *analysis);
  AddAbsentNodes(*run, *analysis);
  AddCosts(*run, devices, *analysis);
  AddOutputs(*analysis);
  AddNodeMemory(*analysis);
  AddSlack(*analysis);
  analysis->timeline = timeline.get();
  // The analysis waits for this thread when it is destroyed.
  analysis->timeline.coming_summary =
      std::async(std::launch::async, SummarizeTimeline,
                 std::cref(analysis->activity), analysis->timeline.steps);
  constexpr size_t kMaxCallsToWaitFor = 1'000'000;
  if (analysis->timeline.by_node.size() <= kMaxCallsToWaitFor) {
    analysis->memory = std::make_shared<const RunMemory>(analysis->activity);
    analysis->timeline.coming_summary.wait();
  }
  analysis->source = std::move(run);
  return analysis;
}

}  // namespace stepscope::gui
