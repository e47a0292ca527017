#include "runtime/runner/requested_step.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "runtime/core/status_macros.h"
#include "runtime/graph/dependency_order.h"
#include "runtime/runner/default_outputs.h"
#include "runtime/runner/own_pipelines.h"

namespace stepscope {
namespace {

// The same tensor, or an error that says what it was wanted for.
absl::StatusOr<Endpoint> Wanted(std::string_view verb, std::string_view name,
                                const absl::StatusOr<Endpoint>& tensor) {
  if (tensor.ok()) return tensor;
  const std::string_view cause = tensor.status().message();
  const bool has_suggestion = cause.ends_with('?');
  return NotFound("cannot ", verb, " '", name, "': ", cause,
                  has_suggestion ? ""
                                 : "; 'stepscope inspect' lists the model's "
                                   "inputs and outputs");
}

// Returns the tensors that are fed.
std::set<Endpoint> AddGivenFeeds(const StepSpec& spec,
                                 const StepSignature& from_options,
                                 const TypedGraph& typed, RequestedStep& step) {
  std::set<Endpoint> fed;
  for (const GivenInput& feed : spec.inputs) {
    const absl::StatusOr<Endpoint> tensor =
        Wanted("feed", feed.name, typed.ResolveInput(feed.name));
    if (!tensor.ok()) {
      step.feed_error.Update(tensor.status());
    } else if (fed.insert(*tensor).second) {
      step.inputs.push_back({*tensor, &feed});
    } else {
      step.feed_error.Update(
          InvalidArgument("the input '", feed.name,
                          "' is given twice; keep one --feed or --shape"));
    }
  }
  for (const std::string& name : from_options.feeds) {
    const absl::StatusOr<Endpoint> tensor =
        Wanted("feed", name, typed.ResolveInput(name));
    step.feed_error.Update(tensor.status());
    if (tensor.ok() && fed.insert(*tensor).second)
      step.inputs.push_back({*tensor});
  }
  return fed;
}

// Returns where the readers of each connected tensor get theirs from.
absl::StatusOr<std::map<Endpoint, Endpoint>> ResolveConnections(
    const std::vector<TensorConnection>& connections, const Graph& graph) {
  std::map<Endpoint, Endpoint> sources;
  for (const auto& [from_name, to_name] : connections) {
    ASSIGN_OR_RETURN(const Endpoint to, Wanted("connect to", to_name,
                                               graph.ResolveTensor(to_name)));
    ASSIGN_OR_RETURN(sources[to], Wanted("connect", from_name,
                                         graph.ResolveTensor(from_name)));
  }
  return sources;
}

absl::Status NoOutputs(const Model& model) {
  constexpr std::string_view kNameOne =
      "; name one with --fetch NAME, or a node to run with --run-node NODE";
  if (model.signatures.empty()) {
    return InvalidArgument("no tensor of the model looks like an output",
                           kNameOne);
  }
  if (const Signature* signature = model.signature()) {
    return InvalidArgument("the signature '", signature->name,
                           "' has no output to compute", kNameOne);
  }
  const auto append_name = [](std::string* text, const Signature& each) {
    *text += each.name;
  };
  return InvalidArgument(
      "the model has no default signature; set --signature to one of ",
      absl::StrJoin(model.signatures, ", ", append_name));
}

// The signature's inputs that the graph could also compute. They are invented
// like placeholders, unless they have a default or the user feeds their source.
// If all have a constant default, those are fed, or the step would fold away.
std::set<Endpoint> InnerInputs(const TypedGraph& typed,
                               const std::set<Endpoint>& fed) {
  const Graph& graph = typed.graph();
  const Signature* signature = typed.model().signature();
  if (signature == nullptr) return {};
  const std::vector<bool> after_feed = typed.Downstream([&](NodeId id) {
    return std::ranges::any_of(
        graph[id].inputs, [&](Endpoint input) { return fed.contains(input); });
  });
  const bool has_only_defaults =
      fed.empty() &&
      std::ranges::all_of(
          signature->inputs, [&](const Signature::Entry& input) {
            return ConstantDefault(graph, input.tensor.node) != nullptr;
          });
  std::set<Endpoint> inner;
  for (const Signature::Entry& input : signature->inputs) {
    const Node& node = graph[input.tensor.node];
    if (has_only_defaults || (!HasDefault(node) && !node.inputs.empty() &&
                              !after_feed[input.tensor.node])) {
      inner.insert(input.tensor);
    }
  }
  return inner;
}

// Returns the tensors that are fetched, and the nodes that are run.
absl::StatusOr<std::pair<std::vector<Endpoint>, std::vector<NodeId>>>
AddFetchesAndTargets(const StepSpec& spec, const StepSignature& from_options,
                     const TypedGraph& typed, const std::set<Endpoint>& fed,
                     StepSignature& signature) {
  const Graph& graph = typed.graph();
  std::vector<Endpoint> fetches;
  std::vector<std::string> fetch_names = from_options.fetches;
  std::ranges::copy(spec.fetches, std::back_inserter(fetch_names));
  std::vector<std::string> target_names = from_options.targets;
  std::ranges::copy(spec.targets, std::back_inserter(target_names));
  for (const std::string& name : fetch_names) {
    ASSIGN_OR_RETURN(fetches.emplace_back(),
                     Wanted("fetch", name, typed.ResolveOutput(name)));
  }
  if (fetch_names.empty() && target_names.empty()) {
    fetches = DefaultOutputs(typed);
    std::erase_if(fetches, [&](Endpoint each) { return fed.contains(each); });
    if (fetches.empty()) return NoOutputs(typed.model());
  }
  for (const Endpoint fetch : fetches)
    signature.fetches.push_back(graph.TensorName(fetch));
  std::vector<NodeId> targets;
  for (const std::string& name : target_names) {
    ASSIGN_OR_RETURN(const Endpoint target,
                     Wanted("run", name, graph.ResolveTensor(name)));
    signature.targets.push_back(graph[target.node].name);
    targets.push_back(target.node);
  }
  return std::pair(std::move(fetches), std::move(targets));
}

}  // namespace

absl::StatusOr<RequestedStep> ResolveStep(const StepSpec& spec,
                                          const StepSignature& from_options,
                                          const TypedGraph& typed,
                                          Pipelines pipelines) {
  const Graph& graph = typed.graph();
  const auto is_input = [&](NodeId id) {
    return ReadsPipeline(typed, id) ? pipelines == Pipelines::kFeed
                                    : NeedsFeed(graph[id]);
  };
  RequestedStep step;
  const std::set<Endpoint> fed = AddGivenFeeds(spec, from_options, typed, step);
  ASSIGN_OR_RETURN(
      const auto wanted,
      AddFetchesAndTargets(spec, from_options, typed, fed, step.signature));
  const auto& [fetches, targets] = wanted;
  const std::set<Endpoint> inner = InnerInputs(typed, fed);

  ASSIGN_OR_RETURN(const auto sources,
                   ResolveConnections(from_options.connections, graph));
  step.signature.connections = from_options.connections;

  // The inputs that the step reads, whether they are given or not.
  std::set<Endpoint> read;
  const auto need = [&](Endpoint tensor, std::vector<NodeId>& needed) {
    // Planning refuses a cycle.
    for (size_t hops = 0; hops < sources.size() && sources.contains(tensor);
         ++hops)
      tensor = sources.at(tensor);
    if (fed.contains(tensor) || inner.contains(tensor) ||
        is_input(tensor.node)) {
      read.insert(tensor);
    } else {
      needed.push_back(tensor.node);
    }
  };
  const auto await = [&](NodeId id, std::vector<NodeId>& needed) {
    if (is_input(id)) return need({id, 0}, needed);
    needed.push_back(id);
  };
  std::vector<NodeId> roots;
  for (const Endpoint fetch : fetches) need(fetch, roots);
  for (const NodeId target : targets) await(target, roots);
  const auto append_needed = [&](NodeId id, std::vector<NodeId>& needed) {
    for (const Endpoint input : graph[id].inputs) need(input, needed);
    for (const NodeId control : graph[id].control_inputs)
      await(control, needed);
  };
  step.nodes = DependencyOrder(graph.size(), roots, append_needed).nodes;
  for (StepInput& input : step.inputs)
    input.is_read = read.contains(input.tensor);
  for (const Endpoint tensor : read) {
    if (!fed.contains(tensor))
      step.inputs.push_back({.tensor = tensor, .is_read = true});
  }
  step.fetches = fetches;
  for (const StepInput& input : step.inputs)
    step.signature.feeds.push_back(graph.TensorName(input.tensor));
  return step;
}

}  // namespace stepscope
