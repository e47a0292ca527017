#include "runtime/kernels/gpu/lowering/rule.h"

#include <map>

#include "absl/log/absl_check.h"

namespace stepscope {
namespace {

std::map<std::string_view, Rule>& Registry() {
  static auto* const rules = new std::map<std::string_view, Rule>();
  return *rules;
}

Rule rule_of_expressions = nullptr;

}  // namespace

RuleRegistration::RuleRegistration(std::initializer_list<Entry> entries) {
  for (const Entry& entry : entries)
    ABSL_CHECK(Registry().emplace(entry.op, entry.rule).second)
        << entry.op << " has two rules";
}

RuleRegistration::RuleRegistration(Rule of_expressions) {
  rule_of_expressions = of_expressions;
}

Rule FindRule(const Op& op) {
  const auto found = Registry().find(op.name);
  if (found != Registry().end()) return found->second;
  return op.expression != nullptr ? rule_of_expressions : nullptr;
}

}  // namespace stepscope
