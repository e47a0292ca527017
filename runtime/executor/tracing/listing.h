// The nodes of a plan, and of its branches and loop bodies, as one graph. The
// members of a GPU region are listed in the region's place.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_LISTING_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_LISTING_H_

#include <map>
#include <string>
#include <utility>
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
  // For each plan, the position in the listing of each of its nodes. A region
  // has that of the member that it is named after, and a feed of a region that
  // of the feed's producer.
  const std::map<const Plan*, std::vector<NodeId>>& positions() const {
    return positions_;
  }
  NodeId PositionOf(const Plan& plan, NodeId id) const {
    return positions_.at(&plan)[id];
  }

  // The position of each StepNode of all the plans, by its address.
  absl::flat_hash_map<const void*, NodeId> PositionsByAddress() const;

  // Returns the plan's tensor with a position in place of its node.
  Endpoint TensorOf(const Plan& plan, Endpoint tensor) const;

  // These two spell tensors as a NodeDef does: "node", "node:1" or "^node".
  std::string NameOf(Endpoint tensor) const;
  std::vector<std::string> InputNames(NodeId position) const;

 private:
  // What a graph shares with the bodies of its regions.
  struct Scope;

  void Add(const Executor& executor, absl::Span<const Endpoint> arguments);
  void AddNode(const Executor& executor, NodeId id, Scope& scope);
  void AddRegion(const Executor& executor, NodeId id, Scope& scope);

  const Plan& top_;
  std::vector<Entry> entries_;
  std::map<const Plan*, std::vector<NodeId>> positions_;
  // The tensors that the outputs and the feeds of regions stand for.
  absl::flat_hash_map<std::pair<const Plan*, Endpoint>, Endpoint> aliases_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_LISTING_H_
