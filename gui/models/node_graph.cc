#include "gui/models/node_graph.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "gui/models/freed_in_background.h"
#include "gui/models/repeated_blocks.h"
#include "gui/models/text.h"
#include "gui/models/transfers.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/profile/compare/node_changes.h"
#include "runtime/trace/input_name.h"

namespace stepscope::gui {
namespace {

void AddNode(NodeGraph::Node node, NodeGraph& graph) {
  graph.node_by_name.insert(node.name, static_cast<int>(graph.nodes.size()));
  graph.nodes.push_back(std::move(node));
}

// The edge has the tensor that the run saw, or else `declared`.
void AddEdge(int from, int port, int to, NodeGraph& graph,
             const NodeOutput* declared = nullptr) {
  if (from < 0 || to < 0 || from == to) return;
  NodeGraph::Edge edge{from, to, declared, port == NodeInput::kControl};
  const NodeGraph::Node& source = graph.nodes[from];
  if (source.profile >= 0 && !edge.is_control) {
    const NodeProfile& profile = graph.run->nodes[source.profile];
    // The tensors inside a fused kernel never exist.
    if (profile.name == source.name && port < profile.outputs.size())
      edge.tensor = &profile.outputs[port];
  }
  graph.edges.push_back(edge);
}

void AddOriginal(const ModelGraph* model, NodeGraph& graph) {
  const RunAnalysis& run = *graph.run;
  const proto::GraphOutline& outline =
      model != nullptr ? *model->outline : run.source->graph();
  graph.cut_short = outline.cut_short();
  std::vector<const proto::OutlineNode*> kept;
  for (const proto::OutlineNode& node : outline.nodes()) {
    if (node.is_weight() || node.op() == "Const") continue;
    const QString name = ToQt(node.name());
    const int profile = run.NodeRunningAs(name);
    if (node.is_outside_signature() && profile < 0 &&
        run.absent_nodes.value(name).reason.isEmpty()) {
      ++graph.outside_signature;
      continue;
    }
    AddNode({name, ToQt(node.op()), profile, node.is_unsupported()}, graph);
    kept.push_back(&node);
  }
  std::vector<size_t> first_tensors;
  for (const proto::OutlineNode* node : kept) {
    first_tensors.push_back(graph.model_tensors.size());
    for (const proto::TracedTensor& output : node->outputs())
      graph.model_tensors.push_back({TypeLabel(output)});
  }
  for (int to = 0; to < kept.size(); ++to) {
    for (const std::string& input : kept[to]->inputs()) {
      const auto [name, port] = SplitInputName(input);
      const int from = graph.node_by_name.value(ToQt(name), -1);
      const bool is_typed =
          from >= 0 && port >= 0 && port < kept[from]->outputs_size();
      AddEdge(from, port, to, graph,
              is_typed ? &graph.model_tensors[first_tensors[from] + port]
                       : nullptr);
    }
  }
}

void AddPlanned(NodeGraph& graph) {
  const RunAnalysis& run = *graph.run;
  const bool is_cost = graph.kind == GraphKind::kCost;
  const bool keeps_transfers = graph.kind == GraphKind::kPartitioned;
  std::vector<int> shown(run.nodes.size(), -1);
  for (int i = 0; i < run.nodes.size(); ++i) {
    const NodeProfile& node = run.nodes[i];
    if (!run.activity.nodes[i].is_in_graph || node.op == "Const" ||
        (is_cost && !node.ran()) || (IsTransfer(node.op) && !keeps_transfers))
      continue;
    shown[i] = static_cast<int>(graph.nodes.size());
    AddNode({node.name, node.op == "_Arg" ? "Feed" : node.op, i}, graph);
  }
  for (size_t i = 0; i < run.nodes.size(); ++i) {
    const ActiveNode& node = run.activity.nodes[i];
    for (NodeInput input : is_cost ? node.sources : node.inputs) {
      const ActiveNode& producer = run.activity.nodes[input.node];
      if (!keeps_transfers) {
        input = BeforeTransfer(run, input);
      } else if (producer.op == "Const" && node.op == "_Send" &&
                 !producer.inputs.empty()) {
        input = producer.inputs.front();
      }
      AddEdge(shown[input.node], input.port, shown[i], graph);
    }
  }
}

void MarkCriticalPath(NodeGraph& graph) {
  const RunAnalysis& run = *graph.run;
  if (run.timeline.lanes.empty()) return;
  const TimeRange step = run.steps[run.typical_step].range;
  std::vector<int> shown(run.nodes.size(), -1);
  for (int i = 0; i < std::ssize(graph.nodes); ++i)
    shown[graph.nodes[i].profile] = i;
  absl::flat_hash_set<std::pair<int, int>> links;
  int previous = -1;
  for (const Span& span :
       run.timeline.coming_summary.get().critical_path.Between(
           step.begin_ns + 0.5, step.end_ns)) {
    const int node = shown[span.node];
    if (node < 0) continue;
    graph.nodes[node].is_critical = true;
    links.emplace(std::exchange(previous, node), node);
  }
  for (NodeGraph::Edge& edge : graph.edges)
    edge.is_critical = links.contains({edge.from, edge.to});
}

void AddChanges(const RunAnalysis& baseline, NodeGraph& graph) {
  const RunAnalysis& run = *graph.run;
  for (const TimeChange& change :
       CompareNodes(BuildOpTable(baseline.activity), BuildOpTable(run.activity))
           .nodes) {
    const int node = graph.FindNode(ToQt(change.name));
    if (node >= 0) {
      graph.nodes[node].change_us += change.change_us();
    } else if (change.second_kernels == 0) {
      graph.vanished_us += change.first_us;
    }
  }
}

// A device's name is one level of the tree, whatever slashes it has.
QString DeviceScope(QString device) {
  return device.replace('/', ' ').trimmed();
}

void AddScopes(bool folds_repeats, NodeGraph& graph) {
  std::vector<QString> paths;
  paths.reserve(graph.nodes.size());
  for (const NodeGraph::Node& node : graph.nodes) {
    paths.push_back(
        graph.kind != GraphKind::kPartitioned
            ? node.name
            : DeviceScope(
                  graph.run->devices[graph.run->nodes[node.profile].device]) +
                  '/' + node.name);
  }
  graph.scopes = ScopeTree(paths);
  if (!folds_repeats) return;
  const auto repeats = FindRepeatedBlocks(
      graph.scopes, [&](int node) { return graph.nodes[node].op; });
  if (!repeats.empty()) graph.scopes = graph.scopes.With(repeats);
}

NodeGraph::Totals TotalsOf(const NodeGraph& graph, int index) {
  const NodeGraph::Node& node = graph.nodes[index];
  NodeGraph::Totals totals{.nodes = 1,
                           .first_node = index,
                           .is_critical = node.is_critical,
                           .unsupported_nodes = node.is_unsupported ? 1 : 0,
                           .change_us = node.change_us};
  if (node.profile < 0) return totals;
  const NodeProfile& profile = graph.run->nodes[node.profile];
  totals.device = profile.device;
  // A fused kernel's cost is counted once, on the node that it is named after.
  if (profile.name != node.name) return totals;
  totals.ran = profile.ran();
  totals.has_ideal_time = profile.has_ideal_time;
  totals.time_us = profile.cost.time_us;
  totals.ideal_us = profile.cost.ideal_us;
  totals.slack_us = profile.slack_us;
  totals.temporary_bytes = static_cast<double>(profile.temporary_bytes);
  totals.persistent_bytes = static_cast<double>(profile.persistent_bytes);
  for (const NodeOutput& output : profile.outputs)
    totals.output_bytes += static_cast<double>(output.bytes);
  return totals;
}

void AddTotals(NodeGraph& graph) {
  const std::vector<ScopeTree::Item>& items = graph.scopes.items();
  graph.totals.resize(items.size());
  for (size_t i = items.size() - 1; i > 0; --i) {
    NodeGraph::Totals& own = graph.totals[i];
    if (!items[i].is_scope()) own = TotalsOf(graph, items[i].node);
    NodeGraph::Totals& sum = graph.totals[items[i].parent];
    sum.first_node = sum.nodes == 0 ? own.first_node
                                    : std::min(sum.first_node, own.first_node);
    sum.nodes += own.nodes;
    sum.ran |= own.ran;
    sum.is_critical |= own.is_critical;
    sum.has_ideal_time |= own.has_ideal_time;
    sum.unsupported_nodes += own.unsupported_nodes;
    sum.time_us += own.time_us;
    sum.ideal_us += own.ideal_us;
    if (own.slack_us >= 0 && (sum.slack_us < 0 || own.slack_us < sum.slack_us))
      sum.slack_us = own.slack_us;
    sum.change_us += own.change_us;
    sum.temporary_bytes = std::max(sum.temporary_bytes, own.temporary_bytes);
    sum.persistent_bytes += own.persistent_bytes;
    sum.output_bytes += own.output_bytes;
    if (sum.device == NodeGraph::kNoDevice) {
      sum.device = own.device;
    } else if (own.device != NodeGraph::kNoDevice && own.device != sum.device) {
      sum.device = NodeGraph::kSeveralDevices;
    }
  }
}

}  // namespace

int NodeGraph::FindNode(const QString& name) const {
  const int node = node_by_name.value(name, -1);
  const int host = node < 0 ? run->NodeRunningAs(name) : -1;
  return host >= 0 ? node_by_name.value(run->nodes[host].name, -1) : node;
}

int NodeGraph::FindNodeItem(const QString& name) const {
  const int node = FindNode(name);
  return node < 0 ? -1 : scopes.LeafOf(node);
}

int NodeGraph::FindScopeItem(const QString& scope) const {
  if (kind != GraphKind::kPartitioned) return scopes.FindScope(scope);
  for (const QString& device : run->devices) {
    if (const int item = scopes.FindScope(DeviceScope(device) + '/' + scope);
        item >= 0)
      return item;
  }
  return -1;
}

QString NodeGraph::ScopeName(int item) const {
  return kind == GraphKind::kPartitioned ? scopes[item].path.section('/', 1)
                                         : scopes[item].path;
}

std::shared_ptr<const NodeGraph> BuildGraph(
    std::shared_ptr<const RunAnalysis> run, GraphKind kind,
    const GraphOptions& options) {
  if (!run) run = AnalyseRun(std::make_shared<const proto::Run>());
  const auto graph =
      FreedInBackground(new NodeGraph{.run = std::move(run), .kind = kind});
  if (kind == GraphKind::kOriginal) {
    AddOriginal(options.model.get(), *graph);
  } else {
    AddPlanned(*graph);
  }
  if (kind == GraphKind::kCost) MarkCriticalPath(*graph);
  if (options.baseline) AddChanges(*options.baseline, *graph);
  AddScopes(options.folds_repeats, *graph);
  AddTotals(*graph);
  return graph;
}

}  // namespace stepscope::gui
