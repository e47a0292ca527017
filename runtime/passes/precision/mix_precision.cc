#include "runtime/passes/precision/mix_precision.h"

#include <utility>

#include "runtime/ops/evaluate.h"
#include "runtime/ops/op_traits.h"
#include "runtime/passes/precision/narrow_nodes.h"

namespace stepscope {
namespace {

// Makes each conversion of a tensor once for each device.
class Casts {
 public:
  Casts(const StepResources& resources, StepGraph& graph)
      : resources_(resources), graph_(graph) {}

  // A new node is on the device of `owner`, and has a name that starts as its
  // name does.
  absl::StatusOr<Endpoint> As(DType dtype, Endpoint tensor, NodeId owner,
                              std::string_view role) {
    const TensorType from = graph_.TypeOf(tensor);
    if (from.dtype == dtype) return tensor;
    const std::pair key(tensor, graph_.nodes[owner].placement.device);
    if (const auto found = made_.find(key); found != made_.end())
      return found->second;
    const std::string name = absl::StrCat(role, "_as_", dtype);
    const Attrs attrs = {
        {"SrcT", from.dtype}, {"DstT", dtype}, {"Truncate", false}};
    const Tensor* constant = graph_.ConstantOf(tensor);
    if (constant == nullptr || constant->device() != nullptr) {
      const Endpoint cast = graph_.AddKernel(owner, name, "Cast", attrs,
                                             {tensor}, {{dtype, from.shape}});
      graph_.nodes[cast.node].notes.emplace_back("mixed precision added it");
      return made_[key] = cast;
    }
    ASSIGN_OR_RETURN(std::vector<Tensor> rounded,
                     Evaluate("Cast", attrs, {*constant}, resources_));
    graph_.nodes[tensor.node].removal_reason =
        absl::StrCat("mixed precision rounded it to ", dtype);
    return made_[key] = graph_.AddConstant(owner, name, std::move(rounded[0]));
  }

 private:
  const StepResources& resources_;
  StepGraph& graph_;
  absl::flat_hash_map<std::pair<Endpoint, int>, Endpoint> made_;
};

void Retype(DType narrow, StepNode& node) {
  for (const AttrSchema& attr : node.op->schema.attrs) {
    if (attr.kind == AttrValue::Kind::kType && !attr.is_list &&
        attr.name != "Tsum" && node.attrs.Type(attr.name) == DType::kFloat32)
      node.attrs.Set(attr.name, narrow);
  }
  for (TensorType& output : node.outputs) {
    if (output.dtype == DType::kFloat32) output.dtype = narrow;
  }
  // The steps stand for float32 nodes, so nothing is gained by rounding each.
  if (node.attrs.Find("unrounded_steps") != nullptr) {
    const size_t steps = node.attrs.String("steps").size();
    node.attrs.Set("unrounded_steps", (int64_t{1} << steps) - 1);
  }
}

// An op that reads only shapes needs no Cast before it.
void NarrowShapeReaders(const StepGraph& graph,
                        std::vector<NarrowChoice>& choices) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    const StepNode& node = graph.nodes[id];
    if (node.Has(op_traits::kReadsOnlyShape) &&
        std::ranges::all_of(node.inputs, [&](Endpoint input) {
          return choices[input.node].is_narrow &&
                 graph.TypeOf(input).dtype == DType::kFloat32;
        }))
      choices[id] = {true, "it reads only the shape of a 16-bit tensor"};
  }
}

}  // namespace

absl::Status MixPrecision(MixedPrecision mixed,
                          absl::Span<const Device> devices,
                          const StepResources& resources, StepGraph& graph) {
  if (mixed == MixedPrecision::kOff) return absl::OkStatus();
  const DType narrow =
      mixed == MixedPrecision::kFloat16 ? DType::kFloat16 : DType::kBFloat16;
  std::vector<NarrowChoice> choices = ChooseNarrowNodes(graph, devices, narrow);
  NarrowShapeReaders(graph, choices);

  // The dtype that each node wants of each input, and each fetch's own.
  std::vector<std::vector<DType>> wanted(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const StepNode& node = graph.nodes[id];
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      wanted[id].push_back(choices[id].is_narrow &&
                                   IsNarrowedInput(graph, node, i)
                               ? narrow
                               : graph.TypeOf(node.inputs[i]).dtype);
    }
  }
  std::vector<DType> fetched;
  fetched.reserve(graph.fetches.size());
  for (const Endpoint fetch : graph.fetches)
    fetched.push_back(graph.TypeOf(fetch).dtype);

  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto [is_narrow, reason] = choices[id];
    if (is_narrow) Retype(narrow, graph.nodes[id]);
    if (reason.empty()) continue;
    graph.nodes[id].notes.push_back(
        is_narrow ? absl::StrCat("it computes in ", narrow, ": ", reason)
                  : absl::StrCat("it stays in float32: ", reason));
  }

  Casts casts(resources, graph);
  const auto widened = [&](DType dtype, Endpoint tensor) {
    return casts.As(dtype, tensor, tensor.node,
                    absl::StrCat("output", tensor.port));
  };
  for (NodeId id = 0; id < std::ssize(wanted); ++id) {
    for (int i = 0; i < std::ssize(wanted[id]); ++i) {
      const Endpoint input = graph.nodes[id].inputs[i];
      ASSIGN_OR_RETURN(
          const Endpoint converted,
          wanted[id][i] == narrow
              ? casts.As(narrow, input, id, absl::StrCat("input", i))
              : widened(wanted[id][i], input));
      graph.nodes[id].inputs[i] = converted;
    }
  }
  for (size_t i = 0; i < fetched.size(); ++i) {
    ASSIGN_OR_RETURN(graph.fetches[i], widened(fetched[i], graph.fetches[i]));
  }
  graph.Compact();
  return absl::OkStatus();
}

}  // namespace stepscope
