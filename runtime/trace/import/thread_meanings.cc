// What the events on the host's threads stand for.

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "runtime/trace/import/event_meanings.h"
#include "runtime/trace/waiting_ops.h"

namespace stepscope {
namespace {

using enum EventRole;
using Mark = ProfileEvent::Mark;

bool IsPyTorchOp(std::string_view category) {
  return category == "cpu_op" || category == "Operator" ||
         category == "operator";
}

// Returns the event's kind, as far as the event alone can tell.
proto::SpanKind ReadAlone(UnderstoodProfile& understood, int i) {
  ProfileEvent& event = understood.event(i);
  EventMeaning& meaning = understood.meanings[i];
  TextTable& texts = understood.profile.texts;
  const EventName name = understood.NameOf(i);
  meaning.role = name.role;
  meaning.node = name.node;
  meaning.op = name.op;
  if (name.role == kStepMarker) event.mark = Mark::kStep;
  if (event.mark == Mark::kStep) {
    // A Chrome trace adds the step's number to the marker's name.
    const std::string_view marker = texts[name.node];
    const std::string_view kind =
        marker.substr(0, marker.find_last_not_of("0123456789 _") + 1);
    meaning.node = meaning.op = texts.Add(kind.empty() ? "step" : kind);
  }
  if (event.mark == Mark::kMemory) return proto::SPAN_SET_ASIDE;
  if (event.mark == Mark::kTracingCall || name.role == kCompilation)
    return proto::SPAN_TRACING;
  if (name.role == kInputStage) {
    // tf.data joins even a plain map with the batch after it.
    const std::string_view op = texts[name.op];
    for (const std::string_view plain : {"Map", "Interleave"}) {
      if (event.mark == Mark::kSerialStage && absl::StrContains(op, plain))
        meaning.op = texts.Add(plain);
    }
    return proto::SPAN_INPUT_STAGE;
  }
  if (event.mark != Mark::kNone) return proto::SPAN_HOST;
  if (name.role == kInputWait) return proto::SPAN_INPUT_WAIT;
  if (name.role == kInstructionEnd) return proto::SPAN_SET_ASIDE;
  if (event.hlo_op != 0) {
    understood.NameAfter(understood.ProgramOf(i).Find(texts[event.hlo_op]), i);
    return proto::SPAN_OP;
  }
  if (name.role == kAsyncStart) {
    // Only the start of a compiled function lasts as long as its work.
    const EventName op = understood.SourceOf(i);
    if (!RunsFunction(texts[op.op])) return proto::SPAN_HOST;
    meaning.node = op.node;
    meaning.op = op.op;
  } else if (understood.track(i).is_plain) {
    if (name.role != kOp && event.category != 0) meaning.op = event.category;
  } else if (name.role != kOp && !IsPyTorchOp(texts[event.category])) {
    return event.duration_ns > 0 ? proto::SPAN_HOST : proto::SPAN_SET_ASIDE;
  }
  meaning.has_body = RunsFunction(texts[meaning.op]);
  return IsInputOp(texts[meaning.op]) ? proto::SPAN_INPUT_WAIT : proto::SPAN_OP;
}

// The call of an eager op's kernel stands for the op, unless something inside
// it says more.
void NameEagerOps(UnderstoodProfile& understood) {
  std::vector<EventMeaning>& meanings = understood.meanings;
  std::vector<bool> says_more(meanings.size());
  for (int i = understood.size() - 1; i >= 0; --i) {
    EventMeaning& meaning = meanings[i];
    if (meaning.parent == kNoRow) continue;
    if (meaning.role == kEagerKernel && !says_more[i] &&
        meanings[meaning.parent].role == kEagerCall) {
      meaning.node = meaning.op = meanings[meaning.parent].op;
      meaning.kind = IsInputOp(understood.profile.texts[meaning.op])
                         ? proto::SPAN_INPUT_WAIT
                         : proto::SPAN_OP;
    }
    if (says_more[i] || IsOfGraph(meaning.kind) || meaning.role == kFunctionRun)
      says_more[meaning.parent] = true;
  }
}

void FindInputWork(UnderstoodProfile& understood) {
  std::vector<EventMeaning>& meanings = understood.meanings;
  absl::flat_hash_set<std::pair<int, int64_t>> input_runs;
  const auto run_of = [&](int i) {
    return std::pair(understood.track(i).host, understood.event(i).link);
  };
  for (int i = 0; i < understood.size(); ++i) {
    if (meanings[i].role == kInputFunction) input_runs.insert(run_of(i));
  }
  std::vector<bool> is_for_input(meanings.size());
  for (int i = 0; i < understood.size(); ++i) {
    EventMeaning& meaning = meanings[i];
    bool is_inside =
        (meaning.parent != kNoRow && is_for_input[meaning.parent]) ||
        understood.track(i).thread_name.starts_with("tf_data_private");
    if (meaning.role == kExecutor) is_inside |= input_runs.contains(run_of(i));
    is_for_input[i] = is_inside || meaning.kind == proto::SPAN_INPUT_WAIT ||
                      meaning.role == kInputStage ||
                      meaning.role == kInputFunction;
    if (!is_inside) continue;
    if (meaning.kind == proto::SPAN_OP) meaning.kind = proto::SPAN_INPUT_OP;
    // A pipeline may read another one, while the step does not wait.
    if (meaning.kind == proto::SPAN_INPUT_WAIT) meaning.kind = proto::SPAN_HOST;
  }
}

// On a CPU, the event of an XLA instruction may end as soon as it has queued
// its tasks. The instruction lasts until those tasks, and the tasks that they
// queue, have ended or have gone on to another instruction.
void ExtendInstructions(UnderstoodProfile& understood) {
  std::vector<int> order;
  bool has_instruction = false;
  for (int i = 0; i < understood.size(); ++i) {
    const EventRole role = understood.meanings[i].role;
    const bool is_instruction =
        understood.event(i).hlo_op != 0 && !understood.track(i).is_stream();
    has_instruction |= is_instruction;
    if (is_instruction || (role >= kTaskQueued && role <= kInstructionEnd))
      order.push_back(i);
  }
  if (!has_instruction) return;
  std::ranges::stable_sort(order, {},
                           [&](int i) { return understood.event(i).begin_ns; });
  // The instruction that each task, and each thread's present task, works for.
  absl::flat_hash_map<std::pair<int, int64_t>, int> of_task;
  std::vector<int> of_thread(understood.profile.tracks.size(), kNoRow);
  absl::flat_hash_map<std::pair<int, TextId>, int> latest_by_name;
  const auto extend = [&](int instruction, int64_t until_ns) {
    if (instruction == kNoRow) return;
    ProfileEvent& event = understood.event(instruction);
    event.duration_ns = std::max(event.duration_ns, until_ns - event.begin_ns);
  };
  for (const int i : order) {
    const ProfileEvent& event = understood.event(i);
    const EventMeaning& meaning = understood.meanings[i];
    const int host = understood.track(i).host;
    int& present = of_thread[event.track];
    if (meaning.role == kTaskQueued) {
      const int op = understood.EnclosingOp(i);
      const bool is_in_instruction = op != kNoRow &&
                                     understood.event(op).hlo_op != 0 &&
                                     !understood.meanings[op].has_body;
      of_task[{host, event.link}] = is_in_instruction ? op : present;
    } else if (meaning.role == kTaskStart) {
      const auto task = of_task.extract({host, event.link});
      present = task ? task.mapped() : kNoRow;
    } else if (meaning.role == kInstructionEnd) {
      if (const auto begun = latest_by_name.extract({host, meaning.node}))
        extend(begun.mapped(), event.begin_ns);
    } else {
      extend(std::exchange(present, kNoRow), event.begin_ns);
      if (meaning.role != kTaskStop) latest_by_name[{host, event.name}] = i;
    }
  }
}

// A call or a loop would count the time of its body twice. It stands for that
// body only if the profile has none of the body's ops.
void UncountBodies(UnderstoodProfile& understood) {
  std::vector<std::pair<int, int64_t>> begins;
  for (int i = 0; i < understood.size(); ++i) {
    const EventMeaning& meaning = understood.meanings[i];
    if (IsOfGraph(meaning.kind) && !meaning.has_body)
      begins.emplace_back(understood.track(i).host,
                          understood.event(i).begin_ns);
  }
  std::ranges::sort(begins);
  for (int i = 0; i < understood.size(); ++i) {
    if (!understood.meanings[i].has_body) continue;
    const int host = understood.track(i).host;
    const ProfileEvent& event = understood.event(i);
    const auto next =
        std::ranges::lower_bound(begins, std::pair(host, event.begin_ns));
    if (next != begins.end() && *next < std::pair(host, event.end_ns()))
      understood.meanings[i].kind = proto::SPAN_HOST;
  }
}

}  // namespace

void UnderstandThreads(UnderstoodProfile& understood) {
  for (int i = 0; i < understood.size(); ++i) {
    if (!understood.track(i).is_stream())
      understood.meanings[i].kind = ReadAlone(understood, i);
  }
  NameEagerOps(understood);
  UncountBodies(understood);
  FindInputWork(understood);
  understood.FindEnclosingOps();
  ExtendInstructions(understood);
}

}  // namespace stepscope
