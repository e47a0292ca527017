#include "runtime/trace/import/event_names.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"
#include "runtime/trace/import/tensorflow_spans.h"

namespace stepscope {
namespace {

using enum EventRole;

struct Spelling {
  std::string_view prefix;
  EventRole role;
  // The name to show, which is also the op, if it is not the event's own.
  std::string_view shown;
};

constexpr Spelling kSpellings[] = {
    {"EagerKernelExecute", kEagerKernel},
    {"FunctionRun", kFunctionRun},
    {"ExecutorState::ProcessAsync::Start", kAsyncStart},
    {"ExecutorState::Process", kExecutor},
    {"IteratorGetNextOp::DoCompute", kInputWait, "IteratorGetNext"},
    {"IteratorGetNextAsOptionalOp::DoCompute", kInputWait,
     "IteratorGetNextAsOptional"},
    {"enumerate(DataLoader)#", kInputWait, "DataLoader"},
    {"InstantiatedCapturedFunction::Run", kInputFunction},
    {"ThreadpoolListener::Record", kTaskQueued},
    {"ThreadpoolListener::StartRegion", kTaskStart},
    {"ThreadpoolListener::StopRegion", kTaskStop},
    {"ProfilerStep#", kStepMarker, "ProfilerStep"},
    {"SessionRun", kStepCall},
    {"PjitFunction(", kStepCall},
    {"backend_compile", kCompilation},
    {"trace_to_jaxpr_dynamic", kCompilation},
    {"lower_sharding_computation", kCompilation},
    // These look like ops.
    {"ThenExecuteCallback:", kOther},
    {"$", kOther}};

// "Iterator::Root::Repeat[3]::Map" is the fourth pass through one stage.
EventName ReadStage(std::string name, TextTable& texts) {
  static const LazyRE2 kPass = {R"(\[\d+\])"};
  RE2::GlobalReplace(&name, *kPass, "");
  return {kInputStage, texts.Add(name),
          texts.Add(name.substr(name.rfind(':') + 1))};
}

}  // namespace

EventName ReadEventName(TextId name, TextTable& texts) {
  std::string_view text = texts[name];
  if (text.starts_with("Iterator::"))
    return ReadStage(std::string(text), texts);
  if (absl::ConsumePrefix(&text, "end: "))
    return {kInstructionEnd, texts.Add(text)};
  // A function's name begins with two underscores.
  if (absl::ConsumePrefix(&text, "EagerLocalExecute: "))
    return {text.starts_with("__") ? kOther : kEagerCall, name,
            texts.Add(text)};
  for (const auto& [prefix, role, shown] : kSpellings) {
    if (!text.starts_with(prefix)) continue;
    const TextId node = shown.empty() ? name : texts.Add(shown);
    return {role, node, node};
  }
  if (TimedOp op; SplitOpName(text, op))
    return {kOp, texts.Add(op.node), texts.Add(op.op)};
  return {kOther, name, name};
}

EventName ReadSource(TextId source, TextTable& texts) {
  static const LazyRE2 kFields = {"#[^#]*#"};
  std::string stack(texts[source]);
  RE2::GlobalReplace(&stack, *kFields, "");
  EventName innermost;
  for (const std::string_view level : absl::StrSplit(stack, "::")) {
    if (TimedOp op; SplitOpName(level, op))
      innermost = {kOp, texts.Add(op.node), texts.Add(op.op)};
  }
  return innermost;
}

bool RunsFunction(std::string_view op) {
  absl::ConsumePrefix(&op, "Stateless");
  absl::ConsumePrefix(&op, "Stateful");
  return std::ranges::count(
             std::initializer_list<std::string_view>{
                 "PartitionedCall", "While", "If", "Case", "RemoteCall",
                 "XlaLaunch", "XlaLaunchV2", "_XlaRun"},
             op) > 0;
}

}  // namespace stepscope
