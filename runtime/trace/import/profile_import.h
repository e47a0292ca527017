// Makes a run's trace of the events of a profile.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_PROFILE_IMPORT_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_PROFILE_IMPORT_H_

#include "proto/stepscope/run.pb.h"
#include "runtime/trace/import/profile_events.h"

namespace stepscope {

// Adds the trace, the machine, and notes on all that was left out.
void ImportProfile(ProfileEvents profile, proto::Run& run);

// Adds only the note on what the profile says was left out.
void NoteLeftOut(const ProfileEvents& profile, proto::Run& run);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_PROFILE_IMPORT_H_
