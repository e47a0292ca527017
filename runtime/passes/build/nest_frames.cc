#include "runtime/passes/build/nest_frames.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "runtime/graph/node_error.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

bool ReachesOtherTasks(const StepNode& node) {
  return node.Has(op_traits::kTransfer) ||
         node.attrs.Find("shared_as") != nullptr;
}

// The top level, or one loop.
struct Frame {
  Frame* parent = nullptr;
  int depth = 0;
  StepGraph graph;
  // Its _Frame node, in the parent's graph.
  NodeId node = 0;
  std::string name;
  std::vector<int64_t> is_invariant;
  std::map<std::string, Frame*> children;
  // Each Merge input that comes from a NextIteration, which is still to be
  // found.
  std::vector<std::pair<Endpoint, NodeId>> back_edges;

  NodeId Add(StepNode added) {
    graph.nodes.push_back(std::move(added));
    return graph.size() - 1;
  }

  Endpoint AddFeed(const StepNode& like, std::string_view role) {
    graph.feeds.push_back(Add({.kind = StepNode::Kind::kFeed,
                               .name = absl::StrCat(like.name, "/_", role),
                               .shown_op = "_Arg",
                               .outputs = like.outputs,
                               .placement = like.placement}));
    return {graph.feeds.back(), 0};
  }

  // Something to wait for that is dead just when the tensor is.
  NodeId AddIdentity(const StepNode& like, std::string_view role,
                     Endpoint tensor) {
    return Add({.name = absl::StrCat(like.name, "/_", role),
                .shown_op = "Identity",
                .outputs = like.outputs,
                .placement = like.placement,
                .op = FindOp("Identity"),
                .attrs = {{"T", like.outputs[0].dtype}},
                .inputs = {tensor}});
  }
};

class Nester {
 public:
  Nester(int max_depth, StepGraph& graph)
      : max_depth_(max_depth),
        flat_(graph),
        frames_(1),
        places_(graph.size()) {}

  absl::Status Run() {
    for (NodeId id = 0; id < flat_.size(); ++id) {
      if (const absl::Status status = Move(id); !status.ok())
        return NodeError(status, flat_.nodes[id].name,
                         flat_.nodes[id].shown_op);
    }
    StepGraph& top = frames_[0].graph;
    for (const NodeId feed : flat_.feeds)
      top.feeds.push_back(places_[feed].node);
    for (const auto [id, port] : flat_.fetches) {
      ASSIGN_OR_RETURN(const NodeId node, AtTopLevel(id));
      top.fetches.push_back({node, port});
    }
    const bool has_peers = flat_.AnyNodeHas(op_traits::kTransfer);
    for (const NodeId id : flat_.targets) {
      if (!has_peers) RETURN_IF_ERROR(AtTopLevel(id).status());
      places_[id].frame->graph.targets.push_back(places_[id].node);
    }
    // A loop comes after the one around it.
    for (auto frame = frames_.rbegin(); frame != frames_.rend(); ++frame)
      RETURN_IF_ERROR(Close(*frame));
    flat_ = std::move(top);
    return absl::OkStatus();
  }

 private:
  // Where the readers of a node are, and what they read there.
  struct Place {
    Frame* frame = nullptr;
    NodeId node = 0;
  };

  absl::StatusOr<NodeId> AtTopLevel(NodeId id) const {
    const auto [frame, node] = places_[id];
    if (frame->parent == nullptr) return node;
    return InvalidArgument(
        "'", frame->graph.nodes[node].name,
        "' is inside a loop, so it cannot be fetched or run by itself");
  }

  bool IsBackEdge(const StepNode& reader, NodeId producer) const {
    return reader.Has(op_traits::kMerge) &&
           flat_.nodes[producer].Has(op_traits::kNextIteration);
  }

  absl::StatusOr<Frame*> FrameOf(const StepNode& node) {
    std::vector<NodeId> producers = node.control_inputs;
    for (const Endpoint input : node.inputs) {
      if (!IsBackEdge(node, input.node)) producers.push_back(input.node);
    }
    Frame* frame =
        producers.empty() ? &frames_.front() : places_[producers[0]].frame;
    if (std::ranges::any_of(
            producers, [&](NodeId id) { return places_[id].frame != frame; })) {
      return InvalidArgument("its inputs are in different loops");
    }
    if (frame->parent == nullptr &&
        (node.Has(op_traits::kLoopExit) || node.Has(op_traits::kNextIteration)))
      return InvalidArgument("it is not inside a loop");
    return frame;
  }

  absl::Status Move(NodeId id) {
    StepNode& original = flat_.nodes[id];
    ASSIGN_OR_RETURN(Frame * frame, FrameOf(original));
    std::vector<StepGraph> bodies = std::exchange(original.bodies, {});
    StepNode node = original;
    node.bodies = std::move(bodies);
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      NodeId& producer = node.inputs[i].node;
      if (IsBackEdge(original, producer)) {
        frame->back_edges.emplace_back(Endpoint{frame->graph.size(), i},
                                       producer);
      } else {
        producer = places_[producer].node;
      }
    }
    for (NodeId& control : node.control_inputs) control = places_[control].node;
    const Endpoint moved{frame->Add(std::move(node)), 0};
    places_[id] = {frame, moved.node};

    if (original.Has(op_traits::kLoopEnter)) {
      ASSIGN_OR_RETURN(Frame * loop, LoopOf(original, *frame));
      frame->graph.nodes[loop->node].inputs.push_back(moved);
      loop->is_invariant.push_back(original.attrs.Bool("is_constant") ? 1 : 0);
      places_[id] = {loop,
                     loop->AddIdentity(original, "inside",
                                       loop->AddFeed(original, "entered"))};
    } else if (original.Has(op_traits::kLoopExit)) {
      Frame* outer = frame->parent;
      const Endpoint result{frame->node,
                            static_cast<int32_t>(frame->graph.fetches.size())};
      frame->graph.fetches.push_back(moved);
      outer->graph.nodes[frame->node].outputs.push_back(original.outputs[0]);
      places_[id] = {outer, outer->AddIdentity(original, "outside", result)};
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Frame*> LoopOf(const StepNode& enter, Frame& outer) {
    const std::string& name = enter.attrs.String("frame_name");
    Frame*& loop = outer.children[name];
    if (loop != nullptr) return loop;
    if (outer.depth >= max_depth_)
      return Unimplemented("loops nest too deeply");
    // Named after a node, because a frame's name may be any bytes.
    const NodeId node = outer.Add({.name = enter.name + "/_loop",
                                   .shown_op = "While",
                                   .placement = enter.placement,
                                   .op = FindOp("_Frame")});
    return loop = &frames_.emplace_back(Frame{.parent = &outer,
                                              .depth = outer.depth + 1,
                                              .node = node,
                                              .name = name});
  }

  absl::Status Close(Frame& frame) {
    StepGraph& graph = frame.graph;
    for (const auto& [merge_input, next] : frame.back_edges) {
      if (places_[next].frame != &frame)
        return InvalidArgument("'", flat_.nodes[next].name,
                               "' leads into another loop than its own");
      const Endpoint previous = frame.AddFeed(flat_.nodes[next], "previous");
      graph.nodes[merge_input.node].inputs[merge_input.port] = previous;
      graph.fetches.push_back({places_[next].node, 0});
    }
    if (const std::optional<NodeId> id = graph.NeededNodes().on_cycle) {
      return Unimplemented(
          "'", graph.nodes[*id].name,
          "' both follows a loop and enters it, which is not supported");
    }
    graph.has_dead_tensors = true;
    graph.Compact();
    if (frame.parent == nullptr) return absl::OkStatus();
    graph.is_frame = true;
    StepNode& node = frame.parent->graph.nodes[frame.node];
    node.attrs.Set("is_invariant", frame.is_invariant);
    node.attrs.Set("back_edges", std::ssize(frame.back_edges));
    if (!graph.targets.empty())
      frame.parent->graph.targets.push_back(frame.node);
    if (std::ranges::any_of(graph.nodes, ReachesOtherTasks)) {
      node.attrs.Set("shared_as", frame.name);
      node.placement = {0, "it waits for other tasks"};
    }
    node.bodies.push_back(std::move(graph));
    return absl::OkStatus();
  }

  const int max_depth_;
  StepGraph& flat_;
  // The top level first. Frames point at each other, so they must not move.
  std::deque<Frame> frames_;
  std::vector<Place> places_;
};

}  // namespace

absl::Status NestFrames(int max_depth, StepGraph& graph) {
  return graph.AnyNodeHas(op_traits::kLoopEnter | op_traits::kLoopExit |
                          op_traits::kNextIteration |
                          op_traits::kMayGiveDeadTensor)
             ? Nester(max_depth, graph).Run()
             : absl::OkStatus();
}

}  // namespace stepscope
