#include "runtime/passes/place/pins.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/graph/function.h"
#include "runtime/ops/traits_of.h"

namespace stepscope {
namespace {

// The functions that a node runs, each with the scope that InlineCalls or
// AttachFunctionBodies gives its nodes.
std::vector<std::pair<std::string, std::string>> CalleesOf(
    const std::string& name, const std::string& op, const Attrs& attrs) {
  std::vector<std::pair<std::string, std::string>> callees = {{op, name}};
  for (const auto& [attr, value] : attrs.entries()) {
    if (attr.starts_with('_')) continue;
    for (int index = 0;
         const auto& function : value.values<AttrValue::Function>()) {
      if (TraitsOf(op).Has(op_traits::kCall))
        callees.emplace_back(function.name, name);
      callees.emplace_back(
          function.name,
          absl::StrCat(name, "/", attr,
                       attr == "branches" ? absl::StrCat("_", index) : ""));
      ++index;
    }
  }
  return callees;
}

}  // namespace

const Pins::value_type* FindPin(const Pins& pins, std::string_view node) {
  for (std::string_view scope = node; !pins.empty();
       scope = scope.substr(0, scope.rfind('/'))) {
    if (const auto pin = pins.find(scope); pin != pins.end()) return &*pin;
    if (scope.find('/') == std::string_view::npos) break;
  }
  return nullptr;
}

Pins PinsToDevices(Pins pins, absl::Span<const DeviceName> devices) {
  std::erase_if(pins, [&](const Pins::value_type& pin) {
    const absl::StatusOr<DeviceName> wanted = DeviceName::Parse(pin.second);
    return !wanted.ok() ||
           std::ranges::none_of(devices, [&](const DeviceName& device) {
             return wanted->Matches(device);
           });
  });
  return pins;
}

std::set<std::string> ScopesWithNodes(const Pins& pins, const Graph& graph) {
  std::set<std::string> scopes;
  std::vector<std::pair<const Function*, std::string>> pending;
  const auto visit = [&](const std::string& name, const auto& node) {
    if (const auto* pin = FindPin(pins, name)) scopes.insert(pin->first);
    // Only a call that a pin reaches into is opened, which bounds recursion.
    const std::string inside = name + "/";
    const auto next = pins.lower_bound(inside);
    if (next == pins.end() || !next->first.starts_with(inside)) return;
    for (auto& [callee, scope] : CalleesOf(name, node.op, node.attrs)) {
      if (const Function* function = graph.FindFunction(callee))
        pending.emplace_back(function, std::move(scope));
    }
  };
  for (const Node& node : graph.nodes()) visit(node.name, node);
  while (!pending.empty()) {
    const auto [function, scope] = std::move(pending.back());
    pending.pop_back();
    for (const FunctionNode& node : function->body)
      visit(absl::StrCat(scope, "/", node.name), node);
  }
  return scopes;
}

}  // namespace stepscope
