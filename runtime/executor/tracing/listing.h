// The nodes of a plan, and of its branches and loop bodies, as one graph.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_LISTING_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_LISTING_H_

#include <map>
#include <string>
#include <vector>

#include "runtime/executor/executor.h"

namespace stepscope {

// The executor must outlive the listing.
class Listing {
 public:
  // Edges are positions in the listing. A body's feeds read the inputs of the
  // node that owns it, which in turn reads the body's results.
  struct Entry {
    const StepNode* node = nullptr;
    std::vector<Endpoint> inputs;
    std::vector<NodeId> control_inputs;
    // The loop or branch whose body holds the node, or -1.
    NodeId owner = -1;
  };

  explicit Listing(const Executor& executor) : top_(executor.plan()) {
    Add(executor, {});
  }

  // Producers come before consumers.
  const std::vector<Entry>& entries() const { return entries_; }
  const StepNode& operator[](NodeId position) const {
    return *entries_[position].node;
  }

  const Plan& top() const { return top_; }
  // For each plan, the position in the listing of each of its nodes.
  const std::map<const Plan*, std::vector<NodeId>>& positions() const {
    return positions_;
  }
  NodeId PositionOf(const Plan& plan, NodeId id) const {
    return positions_.at(&plan)[id];
  }

  // These two spell tensors as a NodeDef does: "node", "node:1" or "^node".
  std::string NameOf(Endpoint tensor) const;
  std::vector<std::string> InputNames(NodeId position) const;

 private:
  const std::vector<NodeId>& Add(const Executor& executor,
                                 absl::Span<const Endpoint> arguments);

  const Plan& top_;
  std::vector<Entry> entries_;
  std::map<const Plan*, std::vector<NodeId>> positions_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_LISTING_H_
