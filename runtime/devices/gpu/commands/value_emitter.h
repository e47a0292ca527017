// Adds the commands that compute single values of a program in simple form, and
// knows where each value lies. Views, literals and short chains of maps get no
// memory unless something needs them stored.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_VALUE_EMITTER_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_VALUE_EMITTER_H_

#include <vector>

#include "runtime/devices/gpu/commands/command_builder.h"
#include "runtime/devices/gpu/jobs/strided_jobs.h"
#include "runtime/devices/gpu/program/program.h"

namespace stepscope {

// Returns the Results of an operation that has several, and otherwise nothing.
std::vector<ValueId> ResultsOf(const GpuProgram& program, ValueId id);

class ValueEmitter {
 public:
  ValueEmitter(CommandBuilder& commands, const GpuProgram& program);

  // Says where the parameters are, and forgets every value that is no constant,
  // so that the program can be emitted again.
  void Start(absl::Span<const Place> parameters);

  // The value's operands have been emitted, and it is no If, While or Scan.
  void Emit(ValueId id);
  // For a value that other commands have written.
  void SetPlace(ValueId id, Place place) { places_[id] = place; }

  // Returns where the value's elements lie in order. They are aligned for their
  // dtype, or with Aligned for a library or a generated kernel.
  Place Stored(ValueId id);
  Place Aligned(ValueId id);

  // Writes the value's elements to `target`, which is aligned for their dtype.
  void WriteTo(ValueId id, Place target);

 private:
  // The array's address is that of the place.
  struct Operand {
    Place place;
    StridedArray array;
  };
  // The scalar program of a map and of the unstored maps that it reads.
  struct Chain;
  struct ChainSize {
    int steps = 0;
    int inputs = 0;
  };

  Operand Read(ValueId id);
  void Compute(ValueId id);
  void ComputeMap(ValueId id);
  void ComputeJobs(ValueId id, const gpu_op::Jobs& jobs);
  int AppendToChain(ValueId id, Chain& chain);
  bool IsUnstoredMap(ValueId id) const;

  using Form = std::function<absl::Status(
      JobLauncher&, absl::Span<const StridedArray>, const StridedArray&)>;
  // Returns a command that writes `type`'s dtype and shape to `target`, or to a
  // new buffer if that is not set.
  Command MakeCommand(const GpuValue& type, absl::Span<const Operand> operands,
                      Form form, Place target = {});

  CommandBuilder& commands_;
  const GpuProgram& program_;
  // Whether one Map alone reads the value.
  std::vector<bool> feeds_one_map_;
  std::vector<ChainSize> chain_sizes_;
  std::vector<Place> places_;
  // Where the one element of each Literal lies.
  std::vector<Place> scalars_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_VALUE_EMITTER_H_
