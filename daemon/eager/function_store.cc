#include "daemon/eager/function_store.h"

#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"

namespace stepscope {

namespace tf = ::tensorflow;

void FunctionStore::Register(const tf::eager::RegisterFunctionOp& function) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[function.function_def().signature().name()];
  if (entry.registrations++ == 0) entry.function = function;
}

bool FunctionStore::Remove(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end() || --found->second.registrations > 0)
    return false;
  entries_.erase(found);
  return true;
}

tf::GraphDef FunctionStore::LibraryOf(
    const tf::eager::Operation& operation) const {
  const std::lock_guard lock(mutex_);
  // A part of a function brings the functions that it calls.
  absl::flat_hash_map<std::string_view, const tf::FunctionDef*> brought;
  absl::flat_hash_set<std::string_view> seen;
  std::vector<const tf::FunctionDef*> queue;
  const auto need = [&](std::string_view name) {
    if (!seen.insert(name).second) return;
    if (const auto found = brought.find(name); found != brought.end())
      return queue.push_back(found->second);
    const auto found = entries_.find(name);
    if (found == entries_.end()) return;
    const tf::eager::RegisterFunctionOp& registered = found->second.function;
    queue.push_back(&registered.function_def());
    for (const tf::FunctionDef& function : registered.library().function())
      brought.emplace(function.signature().name(), &function);
  };
  const auto visit = [&](std::string_view op, const auto& attrs) {
    need(op);
    for (const auto& [name, value] : attrs) {
      need(value.func().name());
      for (const tf::NameAttrList& each : value.list().func())
        need(each.name());
    }
  };

  tf::GraphDef graph;
  for (visit(operation.name(), operation.attrs()); !queue.empty();) {
    const tf::FunctionDef* function = queue.back();
    queue.pop_back();
    *graph.mutable_library()->add_function() = *function;
    for (const tf::NodeDef& node : function->node_def())
      visit(node.op(), node.attr());
  }
  return graph;
}

}  // namespace stepscope
