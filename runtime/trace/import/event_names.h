// What the name of a host's event says of it. This file knows how the profilers
// of TensorFlow, JAX and PyTorch spell their events.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_EVENT_NAMES_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_EVENT_NAMES_H_

#include <cstdint>
#include <string_view>

#include "runtime/trace/import/profile_events.h"

namespace stepscope {

enum class EventRole : uint8_t {
  kOther,
  // "NODE:OP".
  kOp,
  // An eager op's whole call, which names it, and the kernel's call inside.
  kEagerCall,
  kEagerKernel,
  // Hands a function to the executor, whose threads then run it.
  kFunctionRun,
  kExecutor,
  // The start of an asynchronous op, which is the event's source.
  kAsyncStart,
  kInputWait,
  kInputStage,
  // A stage of an input pipeline calls the user's function.
  kInputFunction,
  // A task is given to a thread pool, starts, and stops.
  kTaskQueued,
  kTaskStart,
  kTaskStop,
  // The end of the XLA instruction that `node` names.
  kInstructionEnd,
  kStepMarker,
  // A call that is likely to be made once in each step.
  kStepCall,
  kCompilation,
};

struct EventName {
  EventRole role = EventRole::kOther;
  // What the event is called in the trace, and its op.
  TextId node = 0;
  TextId op = 0;
};

EventName ReadEventName(TextId name, TextTable& texts);

// Reads the innermost "NODE:OP" of an event's source. The role is kOther if it
// has none.
EventName ReadSource(TextId source, TextTable& texts);

// Whether the op only runs a function, whose ops have events of their own.
bool RunsFunction(std::string_view op);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_EVENT_NAMES_H_
