// Decides what each event of a profile stands for: an op, a launch, a wait for
// input, or other work of the host.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_EVENT_MEANINGS_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_EVENT_MEANINGS_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "runtime/trace/import/event_names.h"
#include "runtime/trace/import/xla_sources.h"
#include "runtime/trace/spans.h"

namespace stepscope {

struct EventMeaning {
  // An event that is no span, such as an allocation, has SPAN_SET_ASIDE.
  proto::SpanKind kind = proto::SPAN_HOST;
  // What the event's own name says.
  EventRole role = EventRole::kOther;
  // Whether the op is a call or a loop, whose body may have events too.
  bool has_body = false;
  TextId node = 0;
  TextId op = 0;
  // These are positions in the profile's events: the innermost event that
  // encloses this one on its thread, and the call that queued this GPU work.
  int parent = kNoRow;
  int launch = kNoRow;
};

// A profile whose events are sorted by track and then by their beginning, with
// each event before those that it encloses.
class UnderstoodProfile {
 public:
  // Sorts the events. The profile must outlive this.
  explicit UnderstoodProfile(ProfileEvents& profile);

  int size() const { return static_cast<int>(meanings.size()); }
  ProfileEvent& event(int i) const { return profile.events[i]; }
  const Track& track(int i) const { return profile.tracks[event(i).track]; }

  // The innermost op or launch that encloses the event, or kNoRow.
  int EnclosingOp(int i) const { return enclosing_ops_[i]; }
  // Call this after a change of kinds.
  void FindEnclosingOps();

  EventName NameOf(int i);
  EventName SourceOf(int i);
  // The event must have an `hlo_module`.
  const XlaProgram& ProgramOf(int i);

  // Gives the event the source's name, or else that of its XLA instruction.
  void NameAfter(const XlaSource* source, int i);

  ProfileEvents& profile;
  // One for each event.
  std::vector<EventMeaning> meanings;

 private:
  std::vector<int> enclosing_ops_;
  absl::flat_hash_map<TextId, EventName> names_;
  absl::flat_hash_map<TextId, EventName> sources_;
  std::map<TextId, XlaProgram> programs_;
};

// These two set the meanings, in this order.
void UnderstandThreads(UnderstoodProfile& understood);
void UnderstandStreams(UnderstoodProfile& understood);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_EVENT_MEANINGS_H_
