#include "daemon/eager/operation_plans.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_replace.h"
#include "daemon/cluster/python_ops.h"
#include "daemon/eager/spanning_functions.h"
#include "runtime/core/status_macros.h"
#include "runtime/eager/call_graph.h"
#include "runtime/formats/graph_def.h"
#include "runtime/formats/node_attrs.h"
#include "runtime/passes/build/missing_ops.h"
#include "runtime/session/plan_placing.h"

namespace stepscope {
namespace {

namespace tf = ::tensorflow;

// The version of TensorFlow 2.19's graphs. An eager client does not say its
// own.
constexpr int kProducerVersion = 2129;

std::string_view ForeignDevice(const Tensor& input) {
  const auto* foreign = dynamic_cast<const ForeignResource*>(input.object());
  return foreign != nullptr ? foreign->device : std::string_view();
}

std::string KeyOf(const tf::eager::Operation& operation,
                  absl::Span<const Tensor> inputs) {
  std::string key;
  const auto add = [&](std::string_view part) {
    absl::StrAppend(&key, part.size(), ":", part);
  };
  add(operation.name());
  add(operation.device());
  absl::InlinedVector<std::pair<std::string_view, const tf::AttrValue*>, 8>
      attrs;
  for (const auto& [name, value] : operation.attrs()) {
    // The client's config, which holds maps and so may be spelt many ways.
    if (name != "config_proto") attrs.emplace_back(name, &value);
  }
  std::ranges::sort(attrs);
  for (const auto& [name, value] : attrs) {
    add(name);
    add(value->SerializeAsString());
  }
  for (const Tensor& input : inputs) {
    absl::StrAppend(&key, "/", static_cast<int>(input.dtype()), "/");
    add(ForeignDevice(input));
  }
  return key;
}

// Whether a node asks for a device that only another task has.
bool SpansTasks(const Graph& graph, std::string_view own_task,
                const Master& master) {
  absl::flat_hash_set<std::string_view> requests;
  for (const Node& node : graph.nodes()) requests.insert(node.device);
  return std::ranges::any_of(requests, [&](std::string_view request) {
    return IsOfOtherTask(request, own_task, master);
  });
}

}  // namespace

absl::StatusOr<Attrs> AttrsOf(const tf::eager::Operation& operation,
                              Allocator& allocator) {
  tf::NodeDef node;
  *node.mutable_attr() = operation.attrs();
  return ImportNodeAttrs(node, allocator);
}

void OperationPlans::SetMaster(std::shared_ptr<Master> master) {
  master_ = std::move(master);
  plans_.DropIf([](const Entry& entry) { return entry.spans_tasks; });
}

void OperationPlans::Remove(const std::string& function) {
  if (functions_.Remove(function))
    plans_.DropIf([&](const Entry& entry) { return entry.op == function; });
}

absl::StatusOr<std::vector<Tensor>> OperationPlans::Run(
    const tf::eager::Operation& operation, absl::Span<const Tensor> inputs,
    const StepOptions& options) {
  const auto make = [&]() -> decltype(plans_)::Found {
    absl::StatusOr<Entry> entry = Make(operation, inputs);
    if (entry.ok()) return std::make_shared<const Entry>(*std::move(entry));
    // An eager program has no feeds or fetches.
    const absl::Status& error = entry.status();
    if (!absl::IsUnimplemented(error)) return error;
    return Unimplemented(absl::StrReplaceAll(
        error.message(),
        {{kMissingOpsRemedy,
          "Put those ops under tf.device('/job:localhost'), or call the "
          "function outside the daemon's tf.device scope."}}));
  };
  const std::string key = KeyOf(operation, inputs) +
                          PlacingKeyOf(session_.settings(), session_.devices(),
                                       operation.device(), inputs);
  ASSIGN_OR_RETURN(const std::shared_ptr<const Entry> entry,
                   plans_.Find(key, make));
  if (!entry->spans_tasks) return entry->plan->Run(inputs, options);
  // A cluster's plan takes its feeds in main memory.
  std::vector<Tensor> on_host;
  for (const Tensor& input : inputs) {
    ASSIGN_OR_RETURN(on_host.emplace_back(), input.OnHost(allocator_));
  }
  return entry->plan->Run(on_host, options);
}

absl::StatusOr<OperationPlans::Entry> OperationPlans::Make(
    const tf::eager::Operation& operation,
    absl::Span<const Tensor> inputs) const {
  tf::GraphDef library = functions_.LibraryOf(operation);
  library.mutable_versions()->set_producer(kProducerVersion);
  Node call = {.op = operation.name(), .device = operation.device()};
  ASSIGN_OR_RETURN(call.attrs, AttrsOf(operation, allocator_));
  const std::shared_ptr<Master> master = master_;
  const std::string_view own_task = TaskOf(session_.devices()[0].name);
  AdmitPythonOps(
      [&](std::string_view device) {
        return IsOfOtherTask(device, own_task, *master);
      },
      library);
  ASSIGN_OR_RETURN(
      std::shared_ptr<void> callees,
      ReplaceSpanningFunctions(call, own_task, master, allocator_, library));
  Graph functions;
  RETURN_IF_ERROR(ImportGraphDef(library, allocator_, functions));
  if (operation.is_function() &&
      functions.FindFunction(operation.name()) == nullptr)
    return NotFound("no function '", operation.name(), "' is registered");
  std::vector<CallInput> described;
  for (const Tensor& input : inputs) {
    described.push_back({input.dtype(), operation.is_function()
                                            ? std::string(ForeignDevice(input))
                                            : ""});
  }
  ASSIGN_OR_RETURN(CallGraph made, MakeCallGraph(std::move(functions),
                                                 std::move(call), described));

  Entry entry = {.op = operation.name(),
                 .spans_tasks = !operation.is_component_function() &&
                                SpansTasks(made.graph, own_task, *master),
                 .callees = std::move(callees)};
  if (entry.spans_tasks) {
    ASSIGN_OR_RETURN(entry.plan, master->Plan(made.graph, library,
                                              made.signature, {}, nullptr));
  } else {
    ASSIGN_OR_RETURN(entry.plan,
                     session_.PrepareResident(std::move(made.graph),
                                              made.signature, inputs));
  }
  return entry;
}

}  // namespace stepscope
