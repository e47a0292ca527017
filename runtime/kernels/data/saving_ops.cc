// The ops that write down a dataset, or the position of an iterator.

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "runtime/formats/graph_export.h"
#include "runtime/kernels/data/iterator.h"
#include "runtime/kernels/data/outside_state.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

bool RefusesState(const Attrs& attrs) {
  // The value of tf.data.experimental.ExternalStatePolicy.FAIL.
  constexpr int64_t kFail = 2;
  return attrs.Find("external_state_policy") != nullptr
             ? attrs.Int("external_state_policy") == kFail
             : !attrs.Bool("allow_stateful");
}

absl::Status Serialize(KernelContext& context, const Attrs& attrs,
                       const KernelHost& host) {
  ASSIGN_OR_RETURN(Iterator * iterator, ObjectOf<Iterator>(context.input(0)));
  ASSIGN_OR_RETURN(const Tensor session, SessionMark(host));
  ASSIGN_OR_RETURN(Tensor saved, iterator->Save(session, context.resources(),
                                                RefusesState(attrs)));
  context.SetOutput(0, std::move(saved));
  return absl::OkStatus();
}

absl::Status Deserialize(KernelContext& context, const Attrs& /*attrs*/,
                         const KernelHost& host) {
  ASSIGN_OR_RETURN(Iterator * iterator, ObjectOf<Iterator>(context.input(0)));
  return iterator->Restore(context.input(1), host, context.resources());
}

absl::Status Describe(KernelContext& context, const Attrs& /*attrs*/,
                      const KernelHost& host) {
  ASSIGN_OR_RETURN(Iterator * iterator, ObjectOf<Iterator>(context.input(0)));
  ASSIGN_OR_RETURN(const Tensor session, SessionMark(host));
  ASSIGN_OR_RETURN(std::string model,
                   iterator->Describe(session, context.resources()));
  return SetOutputToValues<std::string>(context, 0, {}, {std::move(model)});
}

// Builds the graph that makes a dataset.
class GraphWriter {
 public:
  absl::StatusOr<std::string> Write(const Tensor& dataset,
                                    bool keeps_devices) && {
    ASSIGN_OR_RETURN(const NodeId last, Add(dataset, ""));
    graph_.AddRenaming({.name = "dataset",
                        .op = "_Retval",
                        .inputs = {{last, 0}},
                        .attrs = {{"T", DType::kVariant}, {"index", 0}}});
    return GraphDefBytes(graph_, functions_, keeps_devices);
  }

 private:
  NodeId AddNode(std::string_view op, Attrs attrs = {},
                 std::vector<Endpoint> inputs = {}) {
    return graph_.Add({.name = absl::StrCat(op, "/_", graph_.size()),
                       .op = std::string(op),
                       .inputs = std::move(inputs),
                       .attrs = std::move(attrs)});
  }

  // Datasets nest no deeper than containers do, which bounds the recursion.
  absl::StatusOr<NodeId> Add(const Tensor& value, std::string_view reader) {
    if (!HoldsObject(value.dtype()))
      return AddNode("Const",
                     {{"dtype", value.dtype()}, {"value", Literal(value)}});
    // A dataset keeps its own seeds and cache.
    if (value.dtype() == DType::kResource && value.object() == nullptr)
      return AddNode(reader.starts_with("Cache") ? "DummyMemoryCache"
                                                 : "DummySeedGenerator");
    const auto* dataset = dynamic_cast<const Dataset*>(value.object());
    if (dataset == nullptr || dataset->origin.op == nullptr)
      return Unimplemented(
          "the dataset cannot be written as a graph, because ", reader,
          " takes ",
          value.object() != nullptr ? value.object()->kind() : "variants");
    if (const auto known = added_.find(dataset); known != added_.end())
      return known->second;
    const DatasetNode::Op& op = *dataset->origin.op;
    std::vector<Endpoint> inputs(dataset->origin.inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      ASSIGN_OR_RETURN(inputs[i].node, Add(dataset->origin.inputs[i], op.name));
    }
    for (const auto& function : op.definitions) {
      if (graph_.FindFunction(function->name) != nullptr) continue;
      graph_.AddFunction(function);
      functions_.push_back(function);
    }
    return added_[dataset] = AddNode(op.name, op.attrs, std::move(inputs));
  }

  Graph graph_;
  std::vector<std::shared_ptr<const Function>> functions_;
  absl::flat_hash_map<const Dataset*, NodeId> added_;
};

absl::Status ToGraph(KernelContext& context, const Attrs& attrs) {
  RETURN_IF_ERROR(ObjectOf<Dataset>(context.input(0)).status());
  if (RefusesState(attrs))
    RETURN_IF_ERROR(CheckNoOutsideState(context.input(0)));
  ASSIGN_OR_RETURN(std::string graph,
                   GraphWriter().Write(context.input(0),
                                       !attrs.Bool("strip_device_assignment")));
  return SetOutputToValues<std::string>(context, 0, {}, {std::move(graph)});
}

const OpRegistration kOps = {
    OpaqueOp("SerializeIterator",
             "(resource_handle: resource) -> (serialized: variant)",
             "external_state_policy: int = 0", WithHost<Serialize>),
    OpaqueOp("DeserializeIterator",
             "(resource_handle: resource, serialized: variant) -> ()", "",
             WithHost<Deserialize>),
    OpaqueOp("IteratorGetModelProto",
             "(iterator: resource) -> (model_proto: string)", "",
             WithHost<Describe>),
    OpaqueOp("DatasetToGraph", "(input_dataset: variant) -> (graph: string)",
             "stateful_whitelist: list(string) >= 0 = []; allow_stateful: bool "
             "= false; strip_device_assignment: bool = false",
             WithAttrs<ToGraph>, /*stateful=*/false),
    OpaqueOp(
        "DatasetToGraphV2", "(input_dataset: variant) -> (graph: string)",
        "external_state_policy: int = 0; strip_device_assignment: bool = false",
        WithAttrs<ToGraph>, /*stateful=*/false),
};

}  // namespace
}  // namespace stepscope
