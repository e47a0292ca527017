#include "runtime/passes/fuse/fuse_contractions.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "runtime/ops/contraction.h"
#include "runtime/ops/op_traits.h"
#include "runtime/passes/fuse/read_channel_steps.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

bool CanBeActivation(const StepNode& node) {
  const ScalarExpression* expression = node.op->expression;
  return expression != nullptr && expression->is_fusible() &&
         expression->num_inputs() == 1 &&
         expression->CpuLoops(ComputeType(node.outputs[0].dtype)).by_form[0] !=
             nullptr;
}

bool IsFinite(const Tensor& tensor) {
  return VisitDType(kFloatTypes, tensor.dtype(),
                    [&]<typename T>() -> absl::StatusOr<bool> {
                      return std::ranges::all_of(
                          tensor.values<T>(), [](T value) {
                            return std::isfinite(static_cast<double>(value));
                          });
                    })
      .value_or(false);
}

// A contraction and the nodes that it absorbs.
struct Chain {
  NodeId head;
  // From the head on. The last one's first output is the chain's.
  std::vector<NodeId> members;
  ChannelSteps steps;
  std::optional<Endpoint> addend;
  std::optional<NodeId> activation;
  std::optional<NodeId> pad;
  // A member that stays a node, and moves to the end.
  std::optional<NodeId> reshape;
  // Why it ends where it does.
  std::string ending;

  Endpoint output() const { return {members.back(), 0}; }
};

class Fuser {
 public:
  Fuser(const PassOptions& options, StepGraph& graph)
      : options_(options),
        graph_(graph),
        uses_(graph.size()),
        heads_(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      for (const auto [producer, port] : graph.nodes[id].inputs) {
        ++uses_[producer].count;
        uses_[producer].reader = port == 0 ? std::optional(id) : std::nullopt;
        uses_[producer].has_side_uses |= port != 0;
      }
      for (const NodeId control : graph.nodes[id].control_inputs)
        AddSideUse(control);
    }
    for (const auto [producer, port] : graph.fetches) {
      ++uses_[producer].count;
      uses_[producer].has_side_uses |= port != 0;
    }
    for (const NodeId target : graph.targets) AddSideUse(target);
  }

  absl::Status Run() {
    // Chains are found on the graph as it was, so that none sees another half
    // made.
    std::vector<Chain> chains;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (std::optional<Chain> chain = FindChain(id))
        chains.push_back(*std::move(chain));
    }
    for (const Chain& chain : chains) RETURN_IF_ERROR(Rewrite(chain));
    const auto redirect = [&](Endpoint& tensor) {
      if (tensor.node < std::ssize(heads_))
        tensor.node = heads_[tensor.node].value_or(tensor.node);
    };
    for (StepNode& node : graph_.nodes)
      std::ranges::for_each(node.inputs, redirect);
    std::ranges::for_each(graph_.fetches, redirect);
    graph_.Compact();
    return absl::OkStatus();
  }

 private:
  struct Uses {
    int count = 0;
    // A node that reads the first output.
    std::optional<NodeId> reader;
    // Whether another output is used, or something waits for the node.
    bool has_side_uses = false;
  };

  void AddSideUse(NodeId id) {
    ++uses_[id].count;
    uses_[id].has_side_uses = true;
  }

  // The number of output channels, or nothing if the node cannot head a chain.
  std::optional<int64_t> ChannelsOf(StepNode& node) const {
    if (!node.Has(op_traits::kTakesEpilogue)) return std::nullopt;
    const TensorType& output = node.outputs[0];
    if (!kFloatTypes.Contains(output.dtype)) {
      node.notes.emplace_back("nothing fused: its type is not a float");
    } else if (!node.Has(op_traits::kMatMul) &&
               node.attrs.String("data_format") != "NHWC") {
      node.notes.emplace_back(
          "nothing fused: its channels are not the last axis");
    } else if (graph_.ConstantOf(node.inputs[1]) == nullptr) {
      node.notes.emplace_back("nothing fused: its weights are not constant");
    } else if (output.shape.has_rank() &&
               graph_.ConstantOf(node.inputs[1])->num_elements() > 0) {
      return output.shape.back();
    }
    return std::nullopt;
  }

  // The only reader of the chain's output, if it may join.
  const StepNode* Next(Chain& chain) const {
    const Uses& uses = uses_[chain.members.back()];
    if (uses.count != 1 || !uses.reader) {
      chain.ending = "the result is fetched, or has several readers";
      return nullptr;
    }
    const StepNode& next = graph_.nodes[*uses.reader];
    const auto refuse = [&](std::string_view why) {
      chain.ending = absl::StrCat("'", next.name, "' ", why);
      return nullptr;
    };
    if (heads_[*uses.reader]) return refuse("is part of another fused kernel");
    if (next.placement.device != graph_.nodes[chain.head].placement.device)
      return refuse("is on another device");
    if (!next.control_inputs.empty()) return refuse("waits for another node");
    if (uses_[*uses.reader].has_side_uses)
      return refuse("is needed for more than its first output");
    chain.ending = absl::StrCat("'", next.name, "' (", next.shown_op,
                                ") cannot run inside it at this point");
    return &next;
  }

  void AbsorbNext(Chain& chain) {
    const NodeId next = *uses_[chain.members.back()].reader;
    chain.members.push_back(next);
    heads_[next] = chain.reshape.value_or(chain.head);
  }

  bool MayPass(const Chain& chain, const StepNode& node) const {
    const int64_t size = graph_.TypeOf(chain.output()).shape.num_elements();
    return !chain.reshape && node.Is(op_names::kReshape) &&
           graph_.ConstantOf(node.inputs[1]) != nullptr && size > 0 &&
           node.outputs[0].shape.num_elements() == size;
  }

  std::optional<Chain> FindChain(NodeId head) {
    const std::optional<int64_t> channels = ChannelsOf(graph_.nodes[head]);
    if (!channels) return std::nullopt;
    Chain chain{.head = head,
                .members = {head},
                .pad = FoldablePad(graph_.nodes[head])};

    const StepNode* next = Next(chain);
    for (; next != nullptr; next = Next(chain)) {
      if (MayPass(chain, *next)) {
        chain.reshape = uses_[chain.members.back()].reader;
        AbsorbNext(chain);
        continue;
      }
      const std::optional<ChannelSteps> more =
          ReadChannelSteps(graph_, *next, chain.output(), *channels);
      if (!more ||
          chain.steps.steps.size() + more->steps.size() > Epilogue::kMaxSteps ||
          (more->steps != "+" && !options_.fold_scales))
        break;
      chain.steps.Append(*more);
      AbsorbNext(chain);
    }
    if (next != nullptr && next->Has(op_traits::kAddition)) {
      const Endpoint addend =
          next->inputs[next->inputs[0] == chain.output() ? 1 : 0];
      // The kernel copes if they turn out to differ after all.
      const Shape& shape = graph_.TypeOf(chain.output()).shape;
      if (chain.reshape
              ? graph_.TypeOf(addend).shape == shape
              : MergeShapes(graph_.TypeOf(addend).shape, shape).ok()) {
        chain.addend = addend;
        AbsorbNext(chain);
        next = Next(chain);
      }
    }
    if (next != nullptr && CanBeActivation(*next)) {
      AbsorbNext(chain);
      chain.activation = chain.members.back();
      return chain;
    }
    const bool is_fused =
        chain.members.size() > (chain.reshape ? 2 : 1) || chain.pad;
    graph_.nodes[head].notes.push_back(absl::StrCat(
        is_fused ? "nothing more fused: " : "nothing fused: ", chain.ending));
    return is_fused ? std::optional(std::move(chain)) : std::nullopt;
  }

  // A Pad before a convolution that adds less than one window to each side of
  // the height and the width, and nothing elsewhere.
  std::optional<NodeId> FoldablePad(const StepNode& conv) const {
    if (!options_.fold_pads || conv.Has(op_traits::kMatMul) ||
        conv.attrs.String("padding") != "VALID")
      return std::nullopt;
    const StepNode& pad = graph_.nodes[conv.inputs[0].node];
    if (!pad.Is(op_names::kPad) || !pad.control_inputs.empty() ||
        pad.placement.device != conv.placement.device)
      return std::nullopt;
    const Tensor* paddings = graph_.ConstantOf(pad.inputs[1]);
    if (paddings == nullptr || paddings->shape() != Shape{4, 2})
      return std::nullopt;
    const absl::StatusOr<Dims> amounts = ToIntegers(*paddings);
    if (!amounts.ok()) return std::nullopt;
    const Shape& filter = graph_.TypeOf(conv.inputs[1]).shape;
    const Dims limits = {1, filter[0], filter[1], 1};
    for (size_t i = 0; i < amounts->size(); ++i) {
      if ((*amounts)[i] < 0 || (*amounts)[i] >= limits[i / 2])
        return std::nullopt;
    }
    // A kernel may skip its padding, where a zero times these would be NaN.
    if (!IsFinite(*graph_.ConstantOf(conv.inputs[1]))) return std::nullopt;
    return conv.inputs[0].node;
  }

  absl::Status Rewrite(const Chain& chain) {
    const std::string& steps = chain.steps.steps;
    const DType dtype = graph_.TypeOf({chain.head, 0}).dtype;
    const Endpoint operands = graph_.AddConstant(
        chain.head,
        steps.empty() || steps == "+" ? "bias" : "channel_constants",
        chain.steps.OperandsAs(ComputeType(dtype)));
    std::optional<Endpoint> addend = chain.addend;
    if (addend && chain.reshape)
      addend = graph_.AddReshape(chain.head, "addend", *addend,
                                 graph_.TypeOf({chain.head, 0}).shape);
    StepNode& node = graph_.nodes[chain.head];
    node.inputs.push_back(operands);

    std::vector<NodeId> absorbed = chain.members;
    if (chain.pad) {
      const StepNode& pad = graph_.nodes[*chain.pad];
      const Dims amounts = *ToIntegers(*graph_.ConstantOf(pad.inputs[1]));
      node.inputs[0] = pad.inputs[0];
      node.attrs.Set("padding", "EXPLICIT");
      node.attrs.Set("explicit_paddings",
                     std::vector<int64_t>(amounts.begin(), amounts.end()));
      absorbed.insert(absorbed.begin(), *chain.pad);
    }
    if (addend) node.inputs.push_back(*addend);
    Epilogue epilogue = {steps, chain.steps.unrounded_steps};
    std::string_view activation_op;
    if (chain.activation) {
      const StepNode& activation = graph_.nodes[*chain.activation];
      epilogue.activation = activation.op->expression->Bind(activation.attrs);
      activation_op = activation.op->name;
    }
    epilogue.WriteTo(node.attrs, activation_op);
    node.attrs.Set("Tout", dtype);
    node.op = FindOp(absl::StrCat("_", node.op->name, "WithEpilogue"));
    std::vector<DType> types(node.inputs.size(), dtype);
    types[Epilogue::kOperandsInput] = ComputeType(dtype);
    ASSIGN_OR_RETURN(BoundNode bound, node.op->schema.Bind(node.attrs, types));
    node.attrs = std::move(bound.attrs);
    if (!chain.reshape)
      node.outputs[0].shape = graph_.TypeOf(chain.output()).shape;
    std::erase(absorbed, chain.reshape);
    for (const NodeId id : absorbed) {
      node.fused_nodes.push_back(graph_.nodes[id].name);
      if (id != chain.head)
        graph_.nodes[id].removal_reason =
            absl::StrCat("fused into '", node.name, "'");
    }
    return absl::OkStatus();
  }

  const PassOptions& options_;
  StepGraph& graph_;
  // Both for the nodes that were there at the start.
  std::vector<Uses> uses_;
  std::vector<std::optional<NodeId>> heads_;
};

}  // namespace

absl::Status FuseContractions(const PassOptions& options, StepGraph& graph) {
  return Fuser(options, graph).Run();
}

}  // namespace stepscope
