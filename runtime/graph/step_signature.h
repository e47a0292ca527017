// What a step puts into a graph, and what it wants from it.

#ifndef STEPSCOPE_RUNTIME_GRAPH_STEP_SIGNATURE_H_
#define STEPSCOPE_RUNTIME_GRAPH_STEP_SIGNATURE_H_

#include <limits>
#include <string>
#include <vector>

namespace stepscope {

// Rewires the graph for a step: the nodes that read tensor `to` read tensor
// `from` instead.
struct TensorConnection {
  std::string from;
  std::string to;

  auto operator<=>(const TensorConnection&) const = default;
};

// Asks to see a node's output each time that it is computed.
struct TensorWatch {
  enum class Kind { kIdentity, kNanCount, kNumericSummary };

  static constexpr int kEveryPort = -1;

  // "*" stands for every node that no other watch names.
  std::string node;
  int port = 0;
  Kind kind = Kind::kIdentity;
  // The folders in which to dump the result.
  std::vector<std::string> folders;

  // These three fields apply only to kNumericSummary. Elements at or beyond a
  // bound count as infinite.
  double lower_bound = -std::numeric_limits<double>::infinity();
  double upper_bound = std::numeric_limits<double>::infinity();
  bool mute_if_healthy = false;

  // Returns the name of TensorFlow's debug op for this kind of watch.
  const char* op() const {
    if (kind == Kind::kIdentity) return "DebugIdentity";
    return kind == Kind::kNanCount ? "DebugNanCount" : "DebugNumericSummary";
  }

  auto operator<=>(const TensorWatch&) const = default;
};

struct StepSignature {
  // Tensors, as "node" or "node:1". Any tensor may be fed.
  std::vector<std::string> feeds;
  std::vector<std::string> fetches;
  // Nodes that run for their effects.
  std::vector<std::string> targets;
  std::vector<TensorConnection> connections;
  std::vector<TensorWatch> watches;
  // Whether this is a partial run, whose feeds arrive and whose fetches leave
  // while the step runs.
  bool is_partial = false;

  auto operator<=>(const StepSignature&) const = default;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_GRAPH_STEP_SIGNATURE_H_
