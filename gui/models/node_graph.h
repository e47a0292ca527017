// A model's graph or one of a run's, as the graph view draws it: nodes in name
// scopes, with their costs. Constants are left out.

#ifndef STEPSCOPE_GUI_MODELS_NODE_GRAPH_H_
#define STEPSCOPE_GUI_MODELS_NODE_GRAPH_H_

#include <QtCore/QHash>
#include <QtCore/QString>
#include <deque>
#include <memory>
#include <vector>

#include "gui/models/model_graph.h"
#include "gui/models/run_analysis.h"
#include "gui/models/scope_tree.h"

namespace stepscope::gui {

enum class GraphKind {
  // As the user wrote it, with the bodies of functions inside their calls.
  kOriginal,
  // After folding and fusion.
  kOptimised,
  // The optimised graph with one scope for each device, and _Send and _Recv
  // between the devices.
  kPartitioned,
  // Only the nodes that took time.
  kCost,
};

struct NodeGraph {
  // Special values for Totals::device.
  static constexpr int kNoDevice = -1;
  static constexpr int kSeveralDevices = -2;

  struct Node {
    QString name;
    QString op;
    // The index in RunAnalysis::nodes of the node that does this node's work,
    // or -1.
    int profile = -1;
    // Whether the runtime lacks its op.
    bool is_unsupported = false;
    bool is_critical = false;
    // The change in its time since the baseline.
    double change_us = 0;
  };

  struct Edge {
    int from = 0;
    int to = 0;
    // Null if unknown, or for a control edge.
    const NodeOutput* tensor = nullptr;
    bool is_control = false;
    bool is_critical = false;
  };

  // The totals of one node, or of all the nodes in a scope.
  struct Totals {
    int nodes = 0;
    // The index of the first node. Sorting items by it puts them roughly in the
    // order of the data flow.
    int first_node = 0;
    int device = kNoDevice;
    bool ran = false;
    bool is_critical = false;
    bool has_ideal_time = false;
    int unsupported_nodes = 0;
    double time_us = 0;
    double ideal_us = 0;
    // The least slack of a node, or a negative number if none is known.
    double slack_us = -1;
    double change_us = 0;
    double output_bytes = 0;
    // The most that one node needs.
    double temporary_bytes = 0;
    double persistent_bytes = 0;
  };

  // Returns the node of that name, or the node that it was fused into, or -1.
  int FindNode(const QString& name) const;
  // The item of a node or a scope of that name, or -1.
  int FindNodeItem(const QString& name) const;
  int FindScopeItem(const QString& scope) const;
  // Returns the scope's name as users write it. In a partitioned graph, that
  // leaves out the device.
  QString ScopeName(int item) const;

  // For a model that has not run, this is a run with no nodes.
  std::shared_ptr<const RunAnalysis> run;
  GraphKind kind = GraphKind::kOptimised;
  std::vector<Node> nodes;
  QHash<QString, int> node_by_name;
  std::vector<Edge> edges;
  ScopeTree scopes;
  // Has an entry for each item of `scopes`.
  std::vector<Totals> totals;
  // Whether the run stores only part of the graph.
  bool cut_short = false;
  // The nodes that are left out because the signature does not need them.
  int outside_signature = 0;
  // The time of the baseline's nodes that have no counterpart in this graph.
  double vanished_us = 0;
  // Holds the tensors of edges that come from the model, and not from the run.
  std::deque<NodeOutput> model_tensors;
};

struct GraphOptions {
  // Gives the original graph its shapes. If there is no run, it is the graph.
  std::shared_ptr<const ModelGraph> model;
  // The run to take the changes from, or null.
  std::shared_ptr<const RunAnalysis> baseline;
  bool folds_repeats = false;
};

// Takes time in proportion to the graph, so it belongs off the UI thread.
// `run` may be null if there is a model.
std::shared_ptr<const NodeGraph> BuildGraph(
    std::shared_ptr<const RunAnalysis> run, GraphKind kind,
    const GraphOptions& options = {});

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_NODE_GRAPH_H_
