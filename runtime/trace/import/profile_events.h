// The events of a profile, before they are understood. The profilers of
// TensorFlow, JAX and PyTorch record calls on threads and work on GPU streams,
// and know nothing of steps or graphs. The reader of each file format fills
// this form, and profile_import.h makes a trace of it.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_PROFILE_EVENTS_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_PROFILE_EVENTS_H_

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace stepscope {

// Stands for a string of a TextTable. 0 is the empty string.
using TextId = int32_t;

class TextTable {
 public:
  TextId Add(std::string_view text);
  // The view lives as long as the table.
  std::string_view operator[](TextId id) const { return texts_[id]; }

 private:
  std::deque<std::string> texts_ = {""};
  absl::flat_hash_map<std::string_view, TextId> ids_;
};

// A thread, or a GPU's stream.
struct Track {
  // Takes the names that TensorFlow's profiler gives to a process and to one of
  // its threads. Returns nothing for a line of a device that is no stream.
  static std::optional<Track> OfTensorFlow(std::string_view process,
                                           std::string_view thread,
                                           std::string_view thread_id);

  bool is_stream() const { return !stream.empty(); }

  std::string device;
  // Such as "stream:14". Empty for a thread.
  std::string stream;
  std::string thread_name;
  // A position in ProfileEvents::hosts.
  int host = 0;
  // Whether the trace is of no known profiler, so that every span is an op.
  bool is_plain = false;
};

// What a profiler attached to one event. The views must stay valid until the
// event has been added.
struct EventFields {
  enum class Key : uint8_t {
    kIgnored,
    kAddress,
    kAllocator,
    kAnnotation,
    kAsyncName,
    kAsyncOp,
    kAutotune,
    kBytes,
    kBytesInUse,
    kCopyDetails,
    kCorrelation,
    kDType,
    kFlow,
    kFunctionCall,
    kHloModule,
    kHloOp,
    kKernelDetails,
    kLongName,
    kMemoryRegion,
    kParallelism,
    kProgram,
    kRunId,
    kShape,
    kStepNumber,
    kTfOp,
    kCount
  };
  static Key KeyNamed(std::string_view name);

  // Some writers put their numbers in quotes, so a text is both.
  void Set(Key key, std::string_view text);
  void Set(Key key, int64_t number) { numbers[Index(key)] = number; }

  std::string_view text(Key key) const { return texts[Index(key)]; }
  std::optional<int64_t> number(Key key) const { return numbers[Index(key)]; }

  static constexpr size_t Index(Key key) { return static_cast<size_t>(key); }

  static constexpr auto kKeys = static_cast<size_t>(Key::kCount);

  std::string_view category;
  std::array<std::string_view, kKeys> texts;
  std::array<std::optional<int64_t>, kKeys> numbers;
};

// An allocation, or with negative bytes a release.
struct MemoryEvent {
  TextId allocator = 0;
  int64_t bytes = 0;
  // What the allocator holds afterwards.
  int64_t bytes_in_use = 0;
  uint64_t address = 0;
  // These are set if the memory is for an op's output. The shape is "[2,3]".
  int dtype = 0;
  TextId shape = 0;
};

struct ProfileEvent {
  enum class Mark : uint8_t {
    kNone,
    // `link` is the step's number.
    kStep,
    kFunctionCall,
    kTracingCall,
    // A parallel stage of an input pipeline that has one thread.
    kSerialStage,
    // `link` is a position in ProfileEvents::memory.
    kMemory
  };

  int64_t end_ns() const { return begin_ns + duration_ns; }

  int64_t begin_ns = 0;
  int64_t duration_ns = 0;
  // GPU work shares this with the call that queued it. 0 if there is none.
  int64_t correlation = 0;
  // Unless the mark says otherwise, this is the id of a function's run, or of a
  // task of a thread pool.
  int64_t link = 0;
  // The size of a copy, or -1.
  int64_t bytes = -1;
  int track = 0;
  TextId name = 0;
  TextId category = 0;
  // The op that the event belongs to, as "NODE:OP" or as a stack of those.
  TextId source = 0;
  TextId hlo_op = 0;
  // "NAME(ID)", or only "NAME(" if the event does not give the id.
  TextId hlo_module = 0;
  // Of a GPU kernel, such as "regs:32 grid:8,1,1 block:128,1,1".
  TextId kernel_details = 0;
  Mark mark = Mark::kNone;
};

// What is left out where Track::OfTensorFlow returns nothing.
inline constexpr char kDeviceLines[] =
    "events on a device's summary lines, which on a GPU only repeat its "
    "streams";

inline constexpr char kInstants[] = "instants, counters and arrows";

struct ProfileEvents {
  void Add(int track, std::string_view name, int64_t begin_ns,
           int64_t duration_ns, const EventFields& fields);

  // `what` is a plural that completes "Left out of the trace: ".
  void LeaveOut(std::string what, int64_t count = 1) {
    if (count > 0) left_out[std::move(what)] += count;
  }

  TextTable texts;
  // A host's name may be empty if there is only one.
  std::vector<std::string> hosts;
  std::vector<std::string> gpus;
  std::vector<Track> tracks;
  std::vector<ProfileEvent> events;
  std::vector<MemoryEvent> memory;
  // XLA's programs as serialized HloProtos, by "NAME(ID)".
  std::map<std::string, std::string, std::less<>> programs;
  std::map<std::string, int64_t> left_out;
  // What the profiler itself reported, such as events that it dropped.
  std::vector<std::string> warnings;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_PROFILE_EVENTS_H_
