// The work of a program as lists of commands over symbolic buffers. The same
// lists serve direct launch, capture as a CUDA graph, and tracing.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_COMMAND_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_COMMAND_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/devices/gpu/gpu_span.h"
#include "runtime/devices/gpu/program/job_launcher.h"
#include "runtime/devices/gpu/program/operations.h"

namespace stepscope {

// An index into CommandProgram::buffers.
using BufferId = int32_t;
inline constexpr BufferId kNoBuffer = -1;

// Temporaries and scratch memory are aligned to this many bytes.
inline constexpr int64_t kBufferAlignment = 256;

constexpr int64_t AlignedSize(int64_t bytes) {
  return (bytes + kBufferAlignment - 1) / kBufferAlignment * kBufferAlignment;
}

struct Place {
  bool operator==(const Place&) const = default;

  bool is_set() const { return buffer != kNoBuffer; }
  Place After(int64_t bytes) const { return {buffer, offset + bytes}; }

  BufferId buffer = kNoBuffer;
  // In bytes.
  int64_t offset = 0;
};

struct Buffer {
  enum class Kind {
    // Each launch writes it anew.
    kTemporary,
    // The caller binds it.
    kParameter,
    // It is uploaded, or the setup writes it.
    kConstant,
  };

  Kind kind = Kind::kTemporary;
  int64_t bytes = 0;
  // If this is set, the buffer is a part of another, such as an arena.
  Place inside;
  // The contents of a constant that is uploaded.
  Tensor host;
  // Whether a constant is needed after the setup.
  bool is_kept = false;
};

// Follows `inside` to a buffer that has memory of its own.
inline Place RootOf(absl::Span<const Buffer> buffers, Place place) {
  while (buffers[place.buffer].inside.is_set())
    place = buffers[place.buffer].inside.After(place.offset);
  return place;
}

struct Command;
using CommandList = std::vector<Command>;

struct Command {
  enum class Kind {
    // A generated kernel, a library plan, or the jobs of one simple form.
    kWork,
    // The same, for work that only copies `copied_bytes` from its one read to
    // its one write.
    kCopy,
    // These two are GraphNode's. The first read is the condition.
    kIf,
    kWhile,
  };

  // The library's answer to one call of `launch`.
  struct Call {
    LibraryCall call;
    absl::StatusOr<std::shared_ptr<const Routine>> routine;
  };

  Kind kind = Kind::kWork;
  // A command may also read what it writes. An If or a While lists all that its
  // bodies use.
  std::vector<Place> reads;
  std::vector<Place> writes;
  // It gets the addresses of the reads and then of the writes.
  gpu_op::Jobs::Launch launch;
  // Says whether a write may go to the very memory of a read, by their indices.
  // It may be null, and is dropped once the list is complete.
  std::function<bool(int read, int write)> allows_in_place;
  int64_t copied_bytes = 0;
  std::vector<CommandList> bodies;
  KernelFacts facts;
  bool has_contraction = false;

  // The CommandBuilder sets the rest.
  Place scratch;
  std::vector<Call> calls;
  int num_launches = 0;
  // The earlier commands of the same list that this one waits for.
  std::vector<int> after;
  // What `launch` made of the present addresses.
  std::vector<Work> work;

  // Calls visit(place, is_written) for each read and write and for the scratch.
  template <typename Visit>
  void ForEachUse(const Visit& visit) const {
    for (const Place& place : reads) visit(place, false);
    for (const Place& place : writes) visit(place, true);
    if (scratch.is_set()) visit(scratch, true);
  }
};

struct CommandProgram {
  // The parameters come first, by their index.
  std::vector<Buffer> buffers;
  int num_parameters = 0;
  CommandList setup;
  CommandList step;
  // A cancelled loop leaves wrong values, so a program with a While updates its
  // parameters only here, once the step is known to be complete.
  CommandList commit;
  // Those that update a parameter are not set.
  std::vector<Place> outputs;
  // The int32 that stops every While. It is set only if there is a While.
  Place stop_flag;
};

// Visits the commands of the list and of all its bodies.
template <typename List, typename Visit>
void ForEachCommand(List& list, const Visit& visit) {
  for (auto& command : list) {
    visit(command);
    for (auto& body : command.bodies) ForEachCommand(body, visit);
  }
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_COMMAND_H_
