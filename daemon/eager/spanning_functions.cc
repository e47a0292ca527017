#include "daemon/eager/spanning_functions.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "absl/random/random.h"
#include "runtime/eager/call_graph.h"
#include "runtime/formats/graph_def.h"
#include "runtime/graph/device_name.h"
#include "runtime/graph/function.h"
#include "runtime/ops/host_values.h"
#include "runtime/ops/traits_of.h"

namespace stepscope {
namespace {

namespace tf = ::tensorflow;

struct Callee {
  std::shared_ptr<Master> master;
  std::shared_ptr<const StepPlan> plan;
};

// A stand-in finds its plan here, by a random number.
class Callees {
 public:
  static Callees& All() {
    static Callees& all = *new Callees;
    return all;
  }

  int64_t Add(const std::shared_ptr<const Callee>& callee) {
    const std::lock_guard lock(mutex_);
    std::erase_if(callees_,
                  [](const auto& entry) { return entry.second.expired(); });
    return callees_
        .emplace(absl::Uniform<int64_t>(absl::BitGen(), 0, INT64_MAX), callee)
        .first->first;
  }

  std::shared_ptr<const Callee> Find(int64_t id) {
    const std::lock_guard lock(mutex_);
    const auto found = callees_.find(id);
    return found != callees_.end() ? found->second.lock() : nullptr;
  }

 private:
  std::mutex mutex_;
  std::map<int64_t, std::weak_ptr<const Callee>> callees_;
};

absl::StatusOr<std::unique_ptr<Kernel>> MakeStandIn(const KernelSpec& spec) {
  const std::shared_ptr<const Callee> callee =
      Callees::All().Find(spec.attrs.Int("callee"));
  if (callee == nullptr)
    return NotFound("the function that spans tasks is gone");
  return MakeClosureKernel([callee, dtypes = spec.attrs.TypeList("Tout")](
                               KernelContext& context) {
    ASSIGN_OR_RETURN(
        std::vector<Tensor> results,
        callee->plan->Run(InputsOf(context),
                          {.cancellation = &context.resources().cancellation}));
    if (!std::ranges::equal(results, dtypes, {}, &Tensor::dtype))
      return InvalidArgument(
          "the function's results have other dtypes than it declares");
    return SetOutputs(context, std::move(results));
  });
}

constexpr std::string_view kStandIn = "_CallAcrossTasks";

const OpRegistration kOps = {
    OpaqueOp(kStandIn, "(arguments: Tin) -> (results: Tout)",
             "callee: int; Tin: list(type); Tout: list(type)", MakeStandIn)
        .With(op_traits::kAllowedInGraphs)};

void ReplaceBody(int64_t callee, tf::FunctionDef& function) {
  function.clear_node_def();
  function.clear_control_ret();
  function.mutable_signature()->clear_control_output();
  tf::NodeDef& node = *function.add_node_def();
  node.set_name("across_tasks");
  node.set_op(kStandIn);
  auto& attrs = *node.mutable_attr();
  attrs["callee"].set_i(callee);
  for (auto& dtypes = *attrs["Tin"].mutable_list();
       const auto& argument : function.signature().input_arg()) {
    node.add_input(argument.name());
    dtypes.add_type(argument.type());
  }
  for (auto& dtypes = *attrs["Tout"].mutable_list();
       const auto& output : function.signature().output_arg()) {
    (*function.mutable_ret())[output.name()] =
        absl::StrCat(node.name(), ":results:", dtypes.type_size());
    dtypes.add_type(output.type());
  }
}

void AddNamedFunctions(const Attrs& attrs, std::set<std::string>& names) {
  for (const auto& [attr, value] : attrs.entries()) {
    for (const AttrValue::Function& function :
         value.values<AttrValue::Function>())
      names.insert(function.name);
  }
}

// Looks into the functions that it calls plainly too.
bool HasNodeElsewhere(const Graph& graph, const std::string& name,
                      absl::FunctionRef<bool(std::string_view)> is_elsewhere) {
  std::set<std::string> seen;
  for (std::set<std::string> pending = {name}; !pending.empty();) {
    const auto [next, is_new, unused] =
        seen.insert(pending.extract(pending.begin()));
    const Function* function = is_new ? graph.FindFunction(*next) : nullptr;
    if (function == nullptr) continue;
    for (const FunctionNode& node : function->body) {
      if (is_elsewhere(node.device)) return true;
      pending.insert(node.op);
      if (!TraitsOf(node.op).Has(op_traits::kOwnsCalls))
        AddNamedFunctions(node.attrs, pending);
    }
  }
  return false;
}

}  // namespace

bool IsOfOtherTask(std::string_view device, std::string_view own_task,
                   const Master& master) {
  if (device.empty()) return false;
  const DeviceName wanted = DeviceName::Parse(device).value_or(DeviceName());
  return !wanted.MergedWith(
             DeviceName::Parse(own_task).value_or(DeviceName())) &&
         std::ranges::any_of(master.other_devices(), [&](const auto& other) {
           return wanted.Matches(*DeviceName::Parse(other.name()));
         });
}

absl::StatusOr<std::shared_ptr<void>> ReplaceSpanningFunctions(
    const Node& operation, std::string_view own_task,
    const std::shared_ptr<Master>& master, Allocator& allocator,
    tensorflow::GraphDef& library) {
  const auto owns_calls = [](const tf::FunctionDef& function) {
    return std::ranges::any_of(
        function.node_def(), [](const tf::NodeDef& node) {
          return TraitsOf(node.op()).Has(op_traits::kOwnsCalls);
        });
  };
  std::set<std::string> owned;
  if (TraitsOf(operation.op).Has(op_traits::kOwnsCalls))
    AddNamedFunctions(operation.attrs, owned);
  if (owned.empty() &&
      std::ranges::none_of(library.library().function(), owns_calls))
    return nullptr;

  const tf::GraphDef original = library;
  Graph graph;
  RETURN_IF_ERROR(ImportGraphDef(original, allocator, graph));
  for (const tf::FunctionDef& definition : original.library().function()) {
    for (const FunctionNode& node :
         graph.FindFunction(definition.signature().name())->body) {
      if (TraitsOf(node.op).Has(op_traits::kOwnsCalls))
        AddNamedFunctions(node.attrs, owned);
    }
  }
  auto kept = std::make_shared<std::vector<std::shared_ptr<const Callee>>>();
  for (tf::FunctionDef& definition :
       *library.mutable_library()->mutable_function()) {
    const std::string& name = definition.signature().name();
    if (!owned.contains(name) ||
        !HasNodeElsewhere(graph, name, [&](std::string_view device) {
          return IsOfOtherTask(device, own_task, *master);
        }))
      continue;
    std::vector<CallInput> inputs;
    std::ranges::transform(graph.FindFunction(name)->arguments,
                           std::back_inserter(inputs),
                           [](const Function::Argument& argument) {
                             return CallInput{argument.dtype};
                           });
    ASSIGN_OR_RETURN(
        const CallGraph call,
        MakeCallGraph(
            graph,
            {.op = name, .device = absl::StrCat(own_task, "/device:CPU:0")},
            inputs));
    ASSIGN_OR_RETURN(auto plan, master->Plan(call.graph, original,
                                             call.signature, {}, nullptr));
    ReplaceBody(Callees::All().Add(kept->emplace_back(
                    std::make_shared<const Callee>(master, std::move(plan)))),
                definition);
  }
  return kept;
}

}  // namespace stepscope
