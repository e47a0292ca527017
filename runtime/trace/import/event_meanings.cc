#include "runtime/trace/import/event_meanings.h"

#include <algorithm>
#include <tuple>

namespace stepscope {
namespace {

// The clocks of some files round to microseconds, so an inner call may seem to
// outlast its caller by this much.
constexpr int64_t kRoundingNanos = 1000;

bool Encloses(const ProfileEvent& outer, const ProfileEvent& inner) {
  return outer.track == inner.track && inner.begin_ns < outer.end_ns() &&
         inner.end_ns() <= outer.end_ns() + kRoundingNanos;
}

}  // namespace

UnderstoodProfile::UnderstoodProfile(ProfileEvents& profile)
    : profile(profile), meanings(profile.events.size()) {
  const auto order = [](const ProfileEvent& event) {
    return std::tuple(event.track, event.begin_ns, -event.duration_ns);
  };
  if (!std::ranges::is_sorted(profile.events, {}, order))
    std::ranges::stable_sort(profile.events, {}, order);
  std::vector<int> open;
  for (int i = 0; i < size(); ++i) {
    if (track(i).is_stream()) continue;
    while (!open.empty() && !Encloses(event(open.back()), event(i)))
      open.pop_back();
    if (!open.empty()) meanings[i].parent = open.back();
    open.push_back(i);
  }
}

void UnderstoodProfile::FindEnclosingOps() {
  enclosing_ops_.assign(size(), kNoRow);
  for (int i = 0; i < size(); ++i) {
    const int parent = meanings[i].parent;
    if (parent == kNoRow) continue;
    const proto::SpanKind kind = meanings[parent].kind;
    enclosing_ops_[i] = IsNodeTime(kind) || kind == proto::SPAN_LAUNCH
                            ? parent
                            : enclosing_ops_[parent];
  }
}

EventName UnderstoodProfile::NameOf(int i) {
  const auto [known, is_new] = names_.try_emplace(event(i).name);
  if (is_new) known->second = ReadEventName(known->first, profile.texts);
  return known->second;
}

EventName UnderstoodProfile::SourceOf(int i) {
  const auto [known, is_new] = sources_.try_emplace(event(i).source);
  if (is_new) known->second = ReadSource(known->first, profile.texts);
  return known->second;
}

const XlaProgram& UnderstoodProfile::ProgramOf(int i) {
  const TextId module = event(i).hlo_module;
  if (const auto known = programs_.find(module); known != programs_.end())
    return known->second;
  const std::string_view name = profile.texts[module];
  const auto found = profile.programs.lower_bound(name);
  std::string_view hlo_proto;
  if (found != profile.programs.end() && found->first.starts_with(name))
    hlo_proto = found->second;
  return programs_.try_emplace(module, hlo_proto).first->second;
}

void UnderstoodProfile::NameAfter(const XlaSource* source, int i) {
  TextTable& texts = profile.texts;
  EventMeaning& meaning = meanings[i];
  if (source != nullptr) {
    meaning.node = texts.Add(source->node);
    meaning.op = texts.Add(source->op);
    meaning.has_body = source->has_body;
    return;
  }
  // XLA numbers its instructions, as in "dot.3".
  const std::string_view name = texts[event(i).hlo_op];
  const std::string_view opcode = name.substr(0, name.find('.'));
  meaning.node = event(i).hlo_op;
  meaning.op = texts.Add(opcode);
  meaning.has_body =
      opcode == "call" || opcode == "while" || opcode == "conditional";
}

}  // namespace stepscope
