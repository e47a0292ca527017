// Makes a CommandProgram from commands that are added in an order in which they
// could run. It removes copies, plans the arena, and finds what waits for what.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_COMMAND_BUILDER_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_COMMAND_BUILDER_H_

#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "runtime/devices/gpu/commands/command.h"

namespace stepscope {

class Gpu;

// A copy of some bytes, for the node that traces give it to.
struct Move {
  Place from;
  Place to;
  int64_t bytes = 0;
  const void* node = nullptr;
};

// The first error is kept for Finish, and later commands are ignored.
class CommandBuilder {
 public:
  CommandBuilder(Gpu& gpu, absl::Span<const int64_t> parameter_bytes);

  bool ok() const { return status_.ok(); }

  // Parameter i is the buffer i.
  std::vector<Place> Parameters() const;

  // A constant buffer is written once, and its writers go to the setup.
  Place NewBuffer(int64_t bytes, bool is_constant = false);
  Place Upload(const Tensor& constant);
  bool IsConstant(Place place) const;
  // Returns the int32 that stops every While.
  Place StopFlag();

  void Add(Command command);
  void Copy(const Move& move);
  // Every source is read before any target is written.
  void CopyAtOnce(std::vector<Move> moves);

  // Returns the list of the commands that `add_commands` adds.
  CommandList Body(absl::FunctionRef<void()> add_commands);
  void AddControlFlow(Command::Kind kind, Place condition,
                      std::vector<CommandList> bodies, const void* node);

  // `updates` write to parameters, and `outputs` must not lie in one.
  absl::StatusOr<CommandProgram> Finish(std::vector<Place> outputs,
                                        std::vector<Move> updates) &&;

 private:
  struct OpenList {
    CommandList commands;
    absl::flat_hash_set<BufferId> temporaries;
  };

  absl::Status Measure(Command& command);
  absl::StatusOr<bool> TryRoutines(const Command& command,
                                   int64_t scratch_bytes);
  void StageOverwrittenSources(std::vector<Move>& moves);
  void Keep(Place place);
  CommandList Close(OpenList list, Place arena,
                    absl::Span<const Place> lasting);

  Gpu& gpu_;
  absl::Status status_;
  CommandProgram program_;
  OpenList setup_;
  // The step's list, and then the bodies that are being built.
  std::vector<OpenList> lists_;
  absl::flat_hash_set<const Routine*> tried_routines_;
  int64_t num_launches_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_COMMAND_BUILDER_H_
