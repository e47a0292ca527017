// One of a run's graphs as the graph view draws it: nodes in name scopes, with
// their costs. Constants are left out.

#ifndef STEPSCOPE_GUI_MODELS_NODE_GRAPH_H_
#define STEPSCOPE_GUI_MODELS_NODE_GRAPH_H_

#include <QtCore/QHash>
#include <QtCore/QString>
#include <memory>
#include <vector>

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
  };

  struct Edge {
    int from = 0;
    int to = 0;
    // Null if unknown, or for a control edge.
    const NodeOutput* tensor = nullptr;
    bool is_control = false;
  };

  // The totals of one node, or of all the nodes in a scope.
  struct Totals {
    int nodes = 0;
    // The index of the first node. Sorting items by it puts them roughly in the
    // order of the data flow.
    int first_node = 0;
    int device = kNoDevice;
    bool ran = false;
    double time_us = 0;
    double output_bytes = 0;
  };

  // The item of a node or a scope of that name, or -1.
  int FindNodeItem(const QString& name) const;
  int FindScopeItem(const QString& scope) const;
  // Returns the scope's name as users write it. In a partitioned graph, that
  // leaves out the device.
  QString ScopeName(int item) const;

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
};

// Takes time in proportion to the graph, so it belongs off the UI thread.
std::shared_ptr<const NodeGraph> BuildGraph(
    std::shared_ptr<const RunAnalysis> run, GraphKind kind);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_NODE_GRAPH_H_
