#include "runtime/passes/tasks/split_tasks.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "runtime/cluster/transfer_key.h"
#include "runtime/graph/dependency_order.h"
#include "runtime/graph/node_error.h"
#include "runtime/ops/traits_of.h"
#include "runtime/passes/build/front_end.h"
#include "runtime/passes/tasks/flatten_functions.h"

namespace stepscope {
namespace {

constexpr int kOwnDevice = 0;
constexpr int kOutsideLoops = 0;
// A key of `arrivals_` that is no real port.
constexpr int32_t kControlPort = -1;
// Each task that reads such a constant gets a copy.
constexpr int64_t kMaxCopiedElements = 256;

struct Loop {
  int parent = kOutsideLoops;
  // Those of one of its Enter nodes.
  Attrs attrs;
  std::optional<NodeId> condition;
};

struct PlacedNode {
  Node node;
  int device = kOwnDevice;
  std::vector<DType> types;
  // The loop that its readers are in.
  int loop = kOutsideLoops;
  // For a _Recv, the _Send that it waits for.
  std::optional<NodeId> sender;

  bool Has(OpTraits trait) const { return TraitsOf(node.op).Has(trait); }

  // A reference, unlike a value, must enter a loop on its variable's device.
  bool TakesValueIntoLoop() const {
    return Has(op_traits::kLoopEnter) && !IsReference(types[0]);
  }
};

// A node that is added has its own edges cut in turn. Adding one moves the
// others, so no reference to one is held for long.
class Splitter {
 public:
  Splitter(const Graph& graph, const ClusterDevices& cluster,
           const SplitOptions& options)
      : graph_(graph), cluster_(cluster), options_(options), loops_(1) {}

  absl::StatusOr<SplitStep> Run(const StepGraph& step,
                                const StepSignature& signature) && {
    ReadFeeds(step, signature);
    RETURN_IF_ERROR(ReadNodes(step));
    for (const std::string& name : signature.fetches) AddFetch(name);
    for (const std::string& name : signature.targets) {
      if (const auto id = ids_.find(graph_.ResolveTensor(name)->node);
          id != ids_.end())
        AddTarget(id->second);
    }
    uncut_ = nodes_;
    for (NodeId id = 0; id < std::ssize(nodes_); ++id) CutEdgesTo(id);
    RETURN_IF_ERROR(fault_);
    return Distribute(signature.is_partial);
  }

 private:
  std::string_view TaskOfDevice(int device) const {
    return TaskOf(cluster_.devices[device].name);
  }

  Endpoint Add(std::string_view owner, PlacedNode added) {
    const auto id = static_cast<NodeId>(nodes_.size());
    added.node.name = absl::StrCat(owner, "/_S", id);
    nodes_.push_back(std::move(added));
    return {id, 0};
  }

  // The same op on a tensor, in its loop.
  Endpoint AddReader(std::string_view op, Endpoint input, int device,
                     Attrs attrs, std::vector<DType> types) {
    return Add(
        std::string(nodes_[input.node].node.name),
        {{.op = std::string(op), .inputs = {input}, .attrs = std::move(attrs)},
         device,
         std::move(types),
         nodes_[input.node].loop});
  }

  Endpoint AddPass(std::string_view op, Endpoint input, int device) {
    const DType dtype = TypeOf(input);
    return AddReader(op, input, device, {{"T", dtype}}, {dtype});
  }

  Endpoint AddCast(Endpoint input, DType to) {
    return AddReader("Cast", input, nodes_[input.node].device,
                     {{"DstT", to},
                      {"SrcT", TypeOf(input)},
                      {"Truncate", to == DType::kBFloat16}},
                     {to});
  }

  Endpoint AddTrue(const std::string& owner, int device, int loop) {
    const Attrs attrs = {{"dtype", DType::kBool},
                         {"value", Literal(Tensor::Scalar(true))}};
    return Add(owner,
               {{.op = "Const", .attrs = attrs}, device, {DType::kBool}, loop});
  }

  DType TypeOf(Endpoint tensor) const {
    return Dereferenced(nodes_[tensor.node].types[tensor.port]);
  }

  Endpoint Translate(Endpoint tensor) const {
    const auto feed = fed_.find(tensor);
    return feed != fed_.end() ? Endpoint{feed->second, 0}
                              : Endpoint{ids_.at(tensor.node), tensor.port};
  }

  void ReadFeeds(const StepGraph& step, const StepSignature& signature) {
    for (size_t i = 0; i < step.feeds.size(); ++i) {
      const StepNode& feed = step.nodes[step.feeds[i]];
      const auto& [dtype, shape] = feed.outputs[0];
      fed_[*graph_.ResolveTensor(signature.feeds[i])] = static_cast<NodeId>(i);
      roots_.push_back(static_cast<NodeId>(i));
      nodes_.push_back({.node = {.name = feed.name,
                                 .op = "Placeholder",
                                 .attrs = {{"dtype", dtype}, {"shape", shape}}},
                        .types = {dtype}});
    }
  }

  absl::Status ReadNodes(const StepGraph& step) {
    for (const StepNode& typed : step.nodes) {
      const Node& source = graph_[typed.origin];
      // Each task adds its own reads of old-style variables.
      if (typed.kind == StepNode::Kind::kFeed || typed.name != source.name)
        continue;
      ids_[typed.origin] = static_cast<NodeId>(nodes_.size());
      PlacedNode& placed = nodes_.emplace_back(source, typed.placement.device);
      if (typed.op != nullptr) placed.node.attrs = typed.attrs;
      placed.node.attrs.Erase("_class");
      // Its task moves it to the CPU, and must know where from.
      if (const AttrValue* member = typed.attrs.Find("_member"))
        placed.device = static_cast<int>(
            std::ranges::find(cluster_.devices,
                              member->values<std::string>()[0], &Device::name) -
            cluster_.devices.begin());
      for (const TensorType& output : typed.outputs)
        placed.types.push_back(output.dtype);
    }
    for (auto id = static_cast<NodeId>(fed_.size()); id < std::ssize(nodes_);
         ++id) {
      Node& node = nodes_[id].node;
      for (Endpoint& input : node.inputs) input = Translate(input);
      // The others are placeholders that are fed.
      std::erase_if(node.control_inputs,
                    [&](NodeId control) { return !ids_.contains(control); });
      for (NodeId& control : node.control_inputs) control = ids_.at(control);
      RETURN_IF_ERROR(NodeError(FindLoop(id), node.name, node.op));
    }
    return absl::OkStatus();
  }

  absl::Status FindLoop(NodeId id) {
    PlacedNode& placed = nodes_[id];
    const Node& node = placed.node;
    for (const NodeId control : node.control_inputs)
      placed.loop = nodes_[control].loop;
    for (const Endpoint input : node.inputs) {
      if (input.node < id) placed.loop = nodes_[input.node].loop;
      // These do not come in every iteration, so no _Recv could wait for them.
      PlacedNode& producer = nodes_[input.node];
      if (placed.Has(op_traits::kMerge) &&
          (producer.Has(op_traits::kNextIteration) ||
           producer.TakesValueIntoLoop()))
        producer.device = placed.device;
    }
    if (placed.Has(op_traits::kLoopEnter)) {
      const auto [entry, is_new] = loop_ids_.try_emplace(
          {placed.loop, node.attrs.String("frame_name")}, loops_.size());
      if (is_new) loops_.push_back({placed.loop, node.attrs});
      placed.loop = entry->second;
    } else if (placed.Has(op_traits::kLoopCondition)) {
      loops_[placed.loop].condition = id;
    } else if (placed.Has(op_traits::kLoopExit)) {
      if (placed.loop == kOutsideLoops)
        return InvalidArgument("it is not inside a loop");
      placed.loop = loops_[placed.loop].parent;
    }
    return absl::OkStatus();
  }

  // Its task runs whatever nothing reads, and may fold its other readers away.
  void AddTarget(NodeId id) {
    const PlacedNode target = nodes_[id];
    roots_.push_back(
        Add(target.node.name, {{.op = "NoOp", .control_inputs = {id}},
                               target.device,
                               {},
                               target.loop})
            .node);
  }

  void AddFetch(const std::string& name) {
    Endpoint tensor = Translate(*graph_.ResolveTensor(name));
    if (HoldsObject(TypeOf(tensor)) && !options_.may_fetch_objects)
      fault_.Update(Unimplemented("'", name, "' is a ", TypeOf(tensor),
                                  " tensor, which cannot be fetched; fetch a "
                                  "value that is read from it"));
    if (nodes_[tensor.node].loop != kOutsideLoops)
      fault_.Update(InvalidArgument(
          "'", name, "' is inside a loop, so it cannot be fetched"));
    if (IsCut(tensor.node, kOwnDevice))
      tensor = AddPass("Identity", tensor, kOwnDevice);
    fetches_.push_back(tensor);
    roots_.push_back(tensor.node);
  }

  // A task cuts the edges between its own devices. A stock one cannot inside a
  // loop.
  bool IsCut(NodeId producer, int device) const {
    const PlacedNode& from = nodes_[producer];
    const std::string_view task = TaskOfDevice(device);
    return TaskOfDevice(from.device) != task ||
           (from.device != device && from.loop != kOutsideLoops &&
            task != TaskOfDevice(kOwnDevice));
  }

  void CutEdgesTo(NodeId id) {
    std::vector<Endpoint> inputs = nodes_[id].node.inputs;
    std::vector<NodeId> controls = nodes_[id].node.control_inputs;
    for (Endpoint& input : inputs) input = BringTo(id, input);
    for (NodeId& control : controls)
      control = BringTo(id, {control, kControlPort}).node;
    nodes_[id].node.inputs = std::move(inputs);
    nodes_[id].node.control_inputs = std::move(controls);
  }

  Endpoint BringTo(NodeId reader, Endpoint tensor) {
    const int device = nodes_[reader].device;
    if (!IsCut(tensor.node, device)) return tensor;
    if (const auto found = arrivals_.find({tensor, device});
        found != arrivals_.end())
      return found->second;
    Endpoint arrival;
    if (tensor.port == kControlPort) {
      // Dead if the node is.
      const PlacedNode from = nodes_[tensor.node];
      const Endpoint done = AddTrue(from.node.name, from.device, from.loop);
      nodes_[done.node].node.control_inputs = {tensor.node};
      arrival = AddPass("Identity", done, device);
    } else if (IsBetterCopied(tensor.node)) {
      PlacedNode copy = uncut_[tensor.node];
      copy.device = device;
      arrival = Add(uncut_[tensor.node].node.name, std::move(copy));
    } else {
      arrival = Transfer(tensor, reader);
    }
    return arrivals_[{tensor, device}] = arrival;
  }

  // What enters a loop as a constant then crosses once, not in each iteration.
  bool IsBetterCopied(NodeId id) const {
    if (id >= std::ssize(uncut_)) return false;
    const Node& node = uncut_[id].node;
    if (uncut_[id].TakesValueIntoLoop()) return node.attrs.Bool("is_constant");
    return uncut_[id].Has(op_traits::kConstant) &&
           node.control_inputs.empty() && !options_.sends_bfloat16 &&
           node.attrs.LiteralOf("value").shape().num_elements() <=
               kMaxCopiedElements;
  }

  Endpoint Transfer(Endpoint tensor, NodeId reader) {
    const std::string name = nodes_[tensor.node].node.name;
    const int source = nodes_[tensor.node].device;
    const int loop = nodes_[tensor.node].loop;
    const int device = nodes_[reader].device;
    const bool narrows = options_.sends_bfloat16 &&
                         TypeOf(tensor) == DType::kFloat32 &&
                         TaskOfDevice(source) != TaskOfDevice(device);
    if (narrows) tensor = AddCast(tensor, DType::kBFloat16);
    const DType dtype = TypeOf(tensor);

    Attrs attrs = {
        {"client_terminated", false},
        {"recv_device", cluster_.devices[device].name},
        {"send_device", cluster_.devices[source].name},
        {"send_device_incarnation",
         static_cast<int64_t>(cluster_.incarnations[source])},
        {"tensor_name", absl::StrCat("edge_", nodes_.size(), "_", name)}};
    const NodeId sender = AddReader("_Send", tensor, source, attrs, {}).node;
    nodes_[sender].node.attrs.Set("T", dtype);
    attrs.Set("tensor_type", dtype);
    const Endpoint arrival = Add(
        name, {{.op = "_Recv", .attrs = attrs}, device, {dtype}, loop, sender});

    std::optional<NodeId> after;
    if (loop != kOutsideLoops) {
      PaceOf(loop, source);
      after = PaceOf(loop, device).node;
    } else if (options_.delays_receives) {
      after = ShortlyBefore(reader);
    }
    if (after) nodes_[arrival.node].node.control_inputs = {*after};
    return narrows ? AddCast(arrival, DType::kFloat32) : arrival;
  }

  // A node that runs when the last of the reader's producers on its device can
  // start, and is never dead. It comes before every reader of what it delays.
  std::optional<NodeId> ShortlyBefore(NodeId reader) {
    const int device = nodes_[reader].device;
    std::optional<NodeId> last = reader;
    for (int hop = 0; hop < 2 && last; ++hop) {
      const NodeId id = *std::exchange(last, std::nullopt);
      if (id >= std::ssize(uncut_)) break;
      for (const Endpoint input : uncut_[id].node.inputs) {
        const PlacedNode& producer = uncut_[input.node];
        if (producer.device == device && producer.loop == kOutsideLoops)
          last = std::max(last.value_or(input.node), input.node);
      }
    }
    if (!last) return std::nullopt;
    return Add(uncut_[*last].node.name,
               {{.op = "ControlTrigger", .control_inputs = {*last}}, device})
        .node;
  }

  // A tensor that comes once in each iteration of the loop, on a device that
  // may have none of the loop's variables. It follows the loop's condition.
  Endpoint PaceOf(int loop, int device) {
    if (const auto found = paces_.find({loop, device}); found != paces_.end())
      return found->second;
    Attrs attrs = loops_[loop].attrs;
    const std::optional<NodeId> condition = loops_[loop].condition;
    const int parent = loops_[loop].parent;
    const Endpoint start = parent == kOutsideLoops
                               ? AddTrue("loop", device, kOutsideLoops)
                               : PaceOf(parent, device);
    if (!condition) {
      fault_.Update(InvalidArgument("the loop '", attrs.String("frame_name"),
                                    "' spans tasks, but has no LoopCond"));
      return start;
    }
    attrs.Set("T", DType::kBool);
    attrs.Set("is_constant", false);
    const Endpoint enter =
        AddReader("Enter", start, device, attrs, {DType::kBool});
    nodes_[enter.node].loop = loop;
    const Endpoint merge = AddPass("Merge", enter, device);
    const NodeId fork = AddPass("Switch", merge, device).node;
    nodes_[fork].node.inputs.push_back({*condition, 0});
    nodes_[fork].types.push_back(DType::kBool);
    const Endpoint next = AddPass("NextIteration", {fork, 1}, device);
    nodes_[merge.node].node.inputs.push_back(next);
    nodes_[merge.node].node.attrs.Set("N", 2);
    roots_.push_back(next.node);
    return paces_[{loop, device}] = merge;
  }

  std::vector<NodeId> Needed(absl::Span<const NodeId> roots) const {
    return DependencyOrder(
               static_cast<int>(nodes_.size()), roots,
               [&](NodeId id, std::vector<NodeId>& needed) {
                 const PlacedNode& placed = nodes_[id];
                 for (const Endpoint input : placed.node.inputs)
                   needed.push_back(input.node);
                 for (const NodeId control : placed.node.control_inputs)
                   needed.push_back(control);
                 if (placed.sender) needed.push_back(*placed.sender);
               })
        .nodes;
  }

  SplitStep Distribute(bool is_partial) {
    SplitStep split = {.own = graph_.WithoutNodes(),
                       .signature = {.is_partial = is_partial}};
    const auto num_feeds = static_cast<NodeId>(fed_.size());
    for (size_t i = 0; is_partial && i < fetches_.size(); ++i) {
      std::vector<NodeId> feeds = Needed({fetches_[i].node});
      std::erase_if(feeds, [&](NodeId id) { return id >= num_feeds; });
      split.needed_feeds.push_back(std::move(feeds));
    }
    const std::vector<NodeId> needed = Needed(roots_);
    std::vector<NodeId> positions(nodes_.size());
    std::map<std::string_view, NodeId> sizes;
    for (const NodeId id : needed)
      positions[id] = sizes[TaskOfDevice(nodes_[id].device)]++;
    for (const NodeId id : needed) {
      Node& node = nodes_[id].node;
      node.device = cluster_.devices[nodes_[id].device].name;
      for (Endpoint& input : node.inputs) input.node = positions[input.node];
      for (NodeId& control : node.control_inputs) control = positions[control];
      const std::string task(TaskOf(node.device));
      Graph& part =
          task == TaskOfDevice(kOwnDevice) ? split.own : split.others[task];
      part.AddRenaming(std::move(node));
    }
    for (NodeId id = 0; id < num_feeds; ++id)
      split.signature.feeds.push_back(split.own[positions[id]].name);
    for (const auto [id, port] : fetches_)
      split.signature.fetches.push_back(
          split.own.TensorName({positions[id], port}));
    // A step needs something to run.
    if (split.own.size() == 0) split.own.Add({.name = "_step", .op = "NoOp"});
    split.signature.targets = EndsOf(split.own);
    return split;
  }

  const Graph& graph_;
  const ClusterDevices& cluster_;
  const SplitOptions& options_;

  // The feeds come first, and then the user's nodes in order.
  std::vector<PlacedNode> nodes_;
  // Those, as they were before any edge was cut.
  std::vector<PlacedNode> uncut_;
  // Both from `graph_`.
  absl::flat_hash_map<NodeId, NodeId> ids_;
  absl::flat_hash_map<Endpoint, NodeId> fed_;
  std::vector<Endpoint> fetches_;
  std::vector<NodeId> roots_;

  std::vector<Loop> loops_;
  // By parent and frame name.
  std::map<std::pair<int, std::string>, int> loop_ids_;
  // By loop and device.
  std::map<std::pair<int, int>, Endpoint> paces_;
  absl::flat_hash_map<std::pair<Endpoint, int>, Endpoint> arrivals_;
  absl::Status fault_;
};

}  // namespace

absl::StatusOr<SplitStep> SplitAmongTasks(const Graph& graph,
                                          StepSignature signature,
                                          const ClusterDevices& cluster,
                                          const SplitOptions& options,
                                          ResourceHomes* homes) {
  const FrontEnd front_end = {.devices = cluster.devices,
                              .options = options.placement,
                              .allocator = *cluster.devices[0].allocator,
                              .homes = homes,
                              .aliases_variables = false};
  ASSIGN_OR_RETURN(const PlacedStep placed,
                   front_end.Run(graph, signature, FlattenFunctions));
  ASSIGN_OR_RETURN(
      SplitStep split,
      Splitter(placed.graph(), cluster, options).Run(placed.step, signature));
  split.signature.watches = std::move(signature.watches);
  return split;
}

std::vector<std::string> EndsOf(const Graph& part) {
  const bool has_peers =
      std::ranges::any_of(part.nodes(), [](const Node& node) {
        return TraitsOf(node.op).Has(op_traits::kTransfer);
      });
  std::vector<bool> is_read(part.size());
  for (const Node& node : part.nodes()) {
    for (const Endpoint input : node.inputs) is_read[input.node] = true;
    for (const NodeId control : node.control_inputs) is_read[control] = true;
  }
  std::vector<std::string> ends;
  for (NodeId id = 0; id < part.size(); ++id) {
    // A loop may do nothing but keep pace with another task's.
    if (!is_read[id] ||
        (has_peers && TraitsOf(part[id].op).Has(op_traits::kNextIteration)))
      ends.push_back(part[id].name);
  }
  return ends;
}

}  // namespace stepscope
