// How a program's values are divided among launches. Each group of values is
// one generated kernel, one library plan, or one operation that is never fused.
// Only the groups' outputs get memory.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_SCHEDULE_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_SCHEDULE_H_

#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "runtime/devices/gpu/program/program.h"

namespace stepscope {

struct LibraryPlan;

// Values that a generated kernel computes in one walk over the elements
// [outer, length, inner].
//
// A member that is no Reduce is computed wherever it is read, at any position,
// so it may be a member of several loops. A loop only reads a member Reduce at
// the position that the reading thread has itself reduced.
struct FusedLoop {
  enum class Kind {
    // `length` and `inner` are 1. No member is a Reduce, and each output has
    // `outer` elements.
    kMap,
    // `inner` is 1, and each member Reduce has the loop's three sizes. Any
    // member may read a Reduce's result for its own row, as in a softmax. An
    // output has outer * length elements, or one for each row.
    kRows,
    // Each member Reduce has the loop's three sizes, and none depends on
    // another. An output has outer * length * inner elements and depends on no
    // member Reduce, or else has outer * inner elements.
    kColumns,
    // The one output is the filter's gradient of a depthwise Convolution.
    kDepthwiseFilterGradient,
    // The outputs are the Results of one Scan, whose iterations all run inside
    // the kernel.
    kScan,
  };

  Kind kind = Kind::kMap;
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
  // In the program's order. They may be Literal, Iota, View, Store, Assemble,
  // Gather, Map, Convert, RoundToTf32, Reduce, Random, Pool, and a depthwise
  // Convolution. Any other operand of theirs is loaded from memory.
  std::vector<ValueId> members;
  std::vector<ValueId> outputs;
};

// A generated kernel. If it has several loops, they are all kMap and none reads
// another's output, so each runs in blocks of its own. That is how one launch
// updates many variables.
struct GeneratedGroup {
  std::vector<FusedLoop> loops;
};

// A call of cuDNN's graph API or of cuBLASLt.
struct LibraryGroup {
  struct Operand {
    // One of the group's inputs or outputs, or kNoValue if the plan has no such
    // operand.
    ValueId value = kNoValue;
    // In elements.
    int64_t offset = 0;
  };

  // See work/library_plans.h.
  std::shared_ptr<const LibraryPlan> plan;
  // In the order of the plan's CallOperands.
  std::vector<Operand> operands;
};

// The members run one by one, on the simple kernels that also serve open
// shapes. Any group can run so, which is how the other kinds are checked.
struct SimpleGroup {};

struct Group {
  std::variant<SimpleGroup, GeneratedGroup, LibraryGroup> how;
  // The values that the group computes, in the program's order. A View or
  // another cheap value may be a member of several groups.
  std::vector<ValueId> members;
  // The operands of members that are no members themselves, in the order of
  // their first use. Each is a Parameter, a Constant, or an output of an
  // earlier group.
  std::vector<ValueId> inputs;
  // The members that are written to memory. Only one group writes each value.
  std::vector<ValueId> outputs;
  // The node that traces give the group's time to; see GpuValue::node.
  const void* node = nullptr;
};

// Each output of the program is an output of a group, a Parameter or a
// Constant, or else a reshape of such a value.
struct Schedule {
  // These compute values from constants alone, such as a filter in cuDNN's
  // order. They run once, and are all SimpleGroups.
  std::vector<Group> setup;
  // These run in each step. A group comes after those whose outputs it reads.
  std::vector<Group> groups;
};

// Sorts the members and outputs, and finds the inputs.
Group MakeGroup(const GpuProgram& program, std::vector<ValueId> members,
                std::vector<ValueId> outputs);

// The bytes that a group must at least read and write. An input that is only
// read through a slice or a Gather counts with the elements that are taken.
int64_t BytesMoved(const GpuProgram& program, const Group& group);

// Whether a member is a MatMul or a Convolution.
bool HasContraction(const GpuProgram& program, const Group& group);

// Gives each value that an output needs a SimpleGroup of its own.
Schedule ScheduleSimply(const GpuProgram& program);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_SCHEDULE_H_
