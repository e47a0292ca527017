#include "gui/models/node_graph.h"

#include <QtCore/QThreadPool>
#include <algorithm>
#include <utility>

#include "gui/models/text.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/trace/input_name.h"

namespace stepscope::gui {
namespace {

bool IsTransfer(const QString& op) {
  return op == "_Send" || op == "_Recv" || op == "_HostSend" ||
         op == "_HostRecv";
}

void AddNode(NodeGraph::Node node, NodeGraph& graph) {
  graph.node_by_name.insert(node.name, static_cast<int>(graph.nodes.size()));
  graph.nodes.push_back(std::move(node));
}

void AddEdge(int from, int port, int to, NodeGraph& graph) {
  if (from < 0 || to < 0 || from == to) return;
  NodeGraph::Edge edge{from, to, nullptr, port == NodeInput::kControl};
  const NodeGraph::Node& source = graph.nodes[from];
  if (source.profile >= 0 && !edge.is_control) {
    const NodeProfile& profile = graph.run->nodes[source.profile];
    // The tensors inside a fused kernel never exist.
    if (profile.name == source.name && port < profile.outputs.size())
      edge.tensor = &profile.outputs[port];
  }
  graph.edges.push_back(edge);
}

void AddOriginal(NodeGraph& graph) {
  const proto::GraphOutline& outline = graph.run->source->graph();
  graph.cut_short = outline.cut_short();
  std::vector<const proto::OutlineNode*> kept;
  for (const proto::OutlineNode& node : outline.nodes()) {
    if (node.op() == "Const") continue;
    const QString name = ToQt(node.name());
    AddNode({name, ToQt(node.op()), graph.run->NodeRunningAs(name)}, graph);
    kept.push_back(&node);
  }
  for (int to = 0; to < kept.size(); ++to) {
    for (const std::string& input : kept[to]->inputs()) {
      const auto [name, port] = SplitInputName(input);
      AddEdge(graph.node_by_name.value(ToQt(name), -1), port, to, graph);
    }
  }
}

// The tensor as it was before it crossed devices.
NodeInput BeforeTransfer(const RunAnalysis& run, NodeInput input) {
  // A _Recv, a _Send, and the signal that stands for a control edge.
  constexpr int kMaxHops = 3;
  for (int hop = 0; hop < kMaxHops; ++hop) {
    const std::vector<NodeInput>& inputs =
        run.activity.nodes[input.node].inputs;
    const QString& op = run.nodes[input.node].op;
    if (inputs.empty() || !(IsTransfer(op) || (hop > 0 && op == "Const")))
      break;
    input = inputs.front();
  }
  return input;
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

// A device's name is one level of the tree, whatever slashes it has.
QString DeviceScope(QString device) {
  return device.replace('/', ' ').trimmed();
}

void AddScopes(NodeGraph& graph) {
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
}

NodeGraph::Totals TotalsOf(const NodeGraph& graph, int index) {
  NodeGraph::Totals totals{.nodes = 1, .first_node = index};
  const NodeGraph::Node& node = graph.nodes[index];
  if (node.profile < 0) return totals;
  const NodeProfile& profile = graph.run->nodes[node.profile];
  totals.device = profile.device;
  // A fused kernel's cost is counted once, on the node that it is named after.
  if (profile.name != node.name) return totals;
  totals.ran = profile.ran();
  totals.time_us = profile.cost.time_us;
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
    sum.time_us += own.time_us;
    sum.output_bytes += own.output_bytes;
    if (sum.device == NodeGraph::kNoDevice) {
      sum.device = own.device;
    } else if (own.device != NodeGraph::kNoDevice && own.device != sum.device) {
      sum.device = NodeGraph::kSeveralDevices;
    }
  }
}

}  // namespace

int NodeGraph::FindNodeItem(const QString& name) const {
  int node = node_by_name.value(name, -1);
  if (const int host = run->NodeRunningAs(name); node < 0 && host >= 0)
    node = node_by_name.value(run->nodes[host].name, -1);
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
    std::shared_ptr<const RunAnalysis> run, GraphKind kind) {
  const std::shared_ptr<NodeGraph> graph(
      new NodeGraph{.run = std::move(run), .kind = kind},
      [](const NodeGraph* unused) {
        QThreadPool::globalInstance()->start([unused] { delete unused; });
      });
  if (kind == GraphKind::kOriginal) {
    AddOriginal(*graph);
  } else {
    AddPlanned(*graph);
  }
  AddScopes(*graph);
  AddTotals(*graph);
  return graph;
}

}  // namespace stepscope::gui
