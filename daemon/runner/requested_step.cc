#include "daemon/runner/requested_step.h"

#include <set>

#include "daemon/runner/default_outputs.h"
#include "proto/stepscope/inspector.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/graph/dependency_order.h"

namespace stepscope {
namespace {

absl::StatusOr<Endpoint> Resolve(const Graph& graph, std::string_view verb,
                                 std::string_view name) {
  absl::StatusOr<Endpoint> tensor = graph.ResolveTensor(name);
  if (tensor.ok()) return tensor;
  const std::string_view cause = tensor.status().message();
  const bool has_suggestion = cause.ends_with('?');
  return NotFound("cannot ", verb, " '", name, "': ", cause,
                  has_suggestion ? ""
                                 : "; 'stepscope inspect' lists the model's "
                                   "inputs and outputs");
}

// Returns the tensors that are fed.
std::set<Endpoint> AddGivenFeeds(const proto::RunModelRequest& request,
                                 const Graph& graph, RequestedStep& step) {
  std::set<Endpoint> fed;
  for (const proto::Feed& feed : request.feeds()) {
    const absl::StatusOr<Endpoint> tensor = Resolve(graph, "feed", feed.name());
    if (!tensor.ok()) {
      step.feed_error.Update(tensor.status());
    } else if (fed.insert(*tensor).second) {
      step.inputs.push_back({*tensor, &feed});
    } else {
      step.feed_error.Update(
          InvalidArgument("the input '", feed.name(),
                          "' is given twice; keep one --feed or --shape"));
    }
  }
  return fed;
}

// Returns the nodes that are fetched or run.
absl::StatusOr<std::vector<NodeId>> AddFetchesAndTargets(
    const proto::RunModelRequest& request, const TypedGraph& typed,
    const std::set<Endpoint>& fed, StepSignature& signature) {
  const Graph& graph = typed.graph();
  std::vector<Endpoint> fetches;
  for (const std::string& name : request.fetches()) {
    ASSIGN_OR_RETURN(fetches.emplace_back(), Resolve(graph, "fetch", name));
  }
  if (request.fetches().empty() && request.targets().empty()) {
    fetches = DefaultOutputs(typed);
    std::erase_if(fetches, [&](Endpoint each) { return fed.contains(each); });
    if (fetches.empty()) {
      return InvalidArgument(
          "no tensor of the model looks like an output; name one with --fetch "
          "NAME, or a node to run with --run-node NODE");
    }
  }
  std::vector<NodeId> roots;
  for (const Endpoint fetch : fetches) {
    signature.fetches.push_back(graph.TensorName(fetch));
    roots.push_back(fetch.node);
  }
  for (const std::string& name : request.targets()) {
    ASSIGN_OR_RETURN(const Endpoint target, Resolve(graph, "run", name));
    signature.targets.push_back(graph[target.node].name);
    roots.push_back(target.node);
  }
  return roots;
}

}  // namespace

absl::StatusOr<RequestedStep> ResolveStep(const proto::RunModelRequest& request,
                                          const TypedGraph& typed) {
  const Graph& graph = typed.graph();
  RequestedStep step;
  const std::set<Endpoint> fed = AddGivenFeeds(request, graph, step);
  ASSIGN_OR_RETURN(const std::vector<NodeId> roots,
                   AddFetchesAndTargets(request, typed, fed, step.signature));

  std::set<Endpoint> read;
  const auto append_needed = [&](NodeId id, std::vector<NodeId>& needed) {
    for (const Endpoint input : graph[id].inputs) {
      if (fed.contains(input)) {
        read.insert(input);
      } else {
        needed.push_back(input.node);
      }
    }
    for (const NodeId control : graph[id].control_inputs)
      needed.push_back(control);
  };
  step.nodes = DependencyOrder(graph.size(), roots, append_needed).nodes;
  for (StepInput& input : step.inputs)
    input.is_read = read.contains(input.tensor);
  for (const NodeId id : step.nodes) {
    if (NeedsFeed(graph[id]) && !fed.contains({id, 0}))
      step.inputs.push_back({.tensor = {id, 0}, .is_read = true});
  }
  for (const StepInput& input : step.inputs)
    step.signature.feeds.push_back(graph.TensorName(input.tensor));
  return step;
}

}  // namespace stepscope
