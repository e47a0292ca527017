#include "runtime/trace/import/xla_sources.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "proto/profilers/hlo.pb.h"

namespace stepscope {
namespace {

XlaSource SourceOf(const xla::HloInstructionProto& instruction) {
  const std::string& opcode = instruction.opcode();
  XlaSource source = {
      instruction.metadata().op_name(), instruction.metadata().op_type(),
      opcode == "call" || opcode == "while" || opcode == "conditional"};
  if (source.node.empty()) {
    source.node = instruction.name();
    source.op = opcode;
  }
  if (!source.op.empty()) return source;
  // JAX ends a name with its primitive, but a matmul may carry the name of a
  // transpose that it has absorbed.
  const std::string_view name = source.node;
  const std::string_view last =
      name.substr(name.rfind('/', name.find('[')) + 1);
  source.op = opcode == "dot" || absl::StrContains(
                                     instruction.custom_call_target(), "cublas")
                  ? "dot_general"
                  : last.substr(0, last.find('['));
  return source;
}

std::string KernelOf(const xla::HloInstructionProto& instruction) {
  const std::string& shared = instruction.metadata().deduplicated_name();
  return absl::StrReplaceAll(shared.empty() ? instruction.name() : shared,
                             {{".", "_"}, {"-", "_"}});
}

}  // namespace

XlaProgram::XlaProgram(std::string_view hlo_proto) {
  xla::HloProto proto;
  if (!proto.ParseFromString(hlo_proto)) return;
  const auto& sequences = proto.hlo_module().schedule().sequences();
  for (const auto& computation : proto.hlo_module().computations()) {
    absl::flat_hash_map<int64_t, const xla::HloInstructionProto*> by_id;
    for (const auto& instruction : computation.instructions()) {
      sources_.try_emplace(instruction.name(), SourceOf(instruction));
      by_id[instruction.id()] = &instruction;
    }
    const auto sequence = sequences.find(computation.id());
    if (sequence == sequences.end()) continue;
    for (const int64_t id : sequence->second.instruction_ids()) {
      const xla::HloInstructionProto* instruction = by_id[id];
      if (instruction == nullptr) continue;
      const bool calls_library = instruction->opcode() == "custom-call";
      if (!calls_library && instruction->opcode() != "fusion") continue;
      if (!calls_library)
        places_[KernelOf(*instruction)].push_back(
            static_cast<int>(schedule_.size()));
      schedule_.push_back({Find(instruction->name()), calls_library});
    }
  }
}

const XlaSource* XlaProgram::Find(std::string_view instruction) const {
  const auto found = sources_.find(instruction);
  return found != sources_.end() ? &found->second : nullptr;
}

int XlaProgram::NextPlaceOf(std::string_view kernel, int position) const {
  const auto found = places_.find(kernel);
  if (found == places_.end()) return -1;
  const auto next = std::ranges::lower_bound(found->second, position);
  return next != found->second.end() ? *next : found->second.front();
}

std::vector<const XlaSource*> XlaProgram::Follow(
    absl::Span<const std::string_view> kernels, int& position) const {
  std::vector<const XlaSource*> sources(kernels.size());
  const int size = static_cast<int>(schedule_.size());
  for (int first = 0; first < std::ssize(kernels) && size > 0;) {
    position %= size;
    if (const int place = NextPlaceOf(kernels[first], position); place >= 0) {
      sources[first++] = schedule_[place].source;
      position = place + 1;
      continue;
    }
    // A library's kernels are told apart only if there is one call to choose
    // from, or one kernel for each call.
    int count = 1;
    while (first + count < std::ssize(kernels) &&
           !places_.contains(kernels[first + count]))
      ++count;
    int calls = 0;
    while (position + calls < size && calls <= count &&
           schedule_[position + calls].calls_library)
      ++calls;
    if (calls == 1 || calls == count) {
      for (int i = 0; i < count; ++i)
        sources[first + i] =
            schedule_[position + std::min(i, calls - 1)].source;
      position += calls;
    }
    first += count;
  }
  return sources;
}

}  // namespace stepscope
