// Prints the statements that give a value's elements at some positions. A
// member of the loop is computed from its operands, and any other value is
// loaded from memory.
//
// A thread asks for all of its positions at once. What they have in common is
// then computed once, and aligned neighbours share a load or a store of up to
// 16 bytes.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_VALUE_PRINTER_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_VALUE_PRINTER_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "runtime/devices/gpu/codegen/code_writer.h"
#include "runtime/devices/gpu/program/program.h"

namespace stepscope {

// For each value that is in memory, the kernel's pointer to its elements.
using BufferNames = absl::flat_hash_map<ValueId, std::string>;

// Row-major positions in a value.
using Positions = absl::Span<const Index>;

// For each position, a name or a literal of the value's TypeText. It can be
// used until the present scope ends.
using Elements = std::vector<std::string>;

class ValuePrinter {
 public:
  // The program and the writer must outlive the printer. What cannot be printed
  // makes the writer refuse.
  ValuePrinter(const GpuProgram& program, absl::Span<const ValueId> members,
               BufferNames buffers, CodeWriter& code);

  const GpuProgram& program() const { return program_; }
  CodeWriter& code() const { return code_; }

  // The positions must lie within the value whenever the statements run.
  Elements Read(ValueId id, Positions positions);
  void Write(ValueId id, Positions positions, const Elements& elements);

  // Reads all of the values, and only then writes them if the condition holds.
  // One of them may therefore replace an operand of another.
  void ReadAndWrite(absl::Span<const ValueId> ids, Positions positions,
                    const Condition& condition = {});

  // From now on the value's elements come from `reader`, which returns an
  // expression. What has been read in the open scopes is not read again.
  void Substitute(ValueId id, std::function<std::string(const Index&)> reader);

 private:
  // The positions are distinct, and none has been read before.
  Elements Compute(ValueId id, Positions positions);
  Elements Load(ValueId id, Positions positions);
  Elements ComputeMap(const GpuValue& value, Positions positions);
  Elements ComputeRandom(const GpuValue& value, Positions positions);
  std::string BufferOf(ValueId id);

  const GpuProgram& program_;
  const absl::flat_hash_set<ValueId> members_;
  const BufferNames buffers_;
  CodeWriter& code_;
  absl::flat_hash_map<ValueId, std::function<std::string(const Index&)>>
      substitutes_;
  // Tells this printer's notes from those of another on the same writer.
  const std::string key_prefix_;
  int depth_ = 0;
};

// Returns the items at the places, in their order.
template <typename T>
std::vector<T> ItemsAt(absl::Span<const T> items,
                       absl::Span<const int> places) {
  std::vector<T> taken;
  taken.reserve(places.size());
  for (const int place : places) taken.push_back(items[place]);
  return taken;
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_VALUE_PRINTER_H_
