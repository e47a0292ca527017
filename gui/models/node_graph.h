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
  // The same in one scope for each device, with _Send and _Recv between them.
  kPartitioned,
  // Only the nodes that took time.
  kCost,
};

struct NodeGraph {
  // In place of a device.
  static constexpr int kNoDevice = -1;
  static constexpr int kSeveralDevices = -2;

  struct Node {
    QString name;
    QString op;
    // Into RunAnalysis::nodes: the one that it runs as, or -1.
    int profile = -1;
  };

  struct Edge {
    int from = 0;
    int to = 0;
    // Null if unknown, or for a control edge.
    const NodeOutput* tensor = nullptr;
    bool is_control = false;
  };

  // Of a node, or of all the nodes in a scope.
  struct Totals {
    int nodes = 0;
    // The index of the first, by which items come in about the order of flow.
    int first_node = 0;
    int device = kNoDevice;
    bool ran = false;
    double time_us = 0;
    double output_bytes = 0;
  };

  // The item of a node or a scope of that name, or -1.
  int FindNodeItem(const QString& name) const;
  int FindScopeItem(const QString& scope) const;
  // As users spell it: in a partitioned graph, without the device.
  QString ScopeName(int item) const;

  std::shared_ptr<const RunAnalysis> run;
  GraphKind kind = GraphKind::kOptimised;
  std::vector<Node> nodes;
  QHash<QString, int> node_by_name;
  std::vector<Edge> edges;
  ScopeTree scopes;
  // One for each of the items of `scopes`.
  std::vector<Totals> totals;
  // Whether the run lists only part of it.
  bool cut_short = false;
};

// Takes time in proportion to the graph, so it belongs off the UI thread.
std::shared_ptr<const NodeGraph> BuildGraph(
    std::shared_ptr<const RunAnalysis> run, GraphKind kind);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_NODE_GRAPH_H_
