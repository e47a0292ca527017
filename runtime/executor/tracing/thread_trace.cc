#include "runtime/executor/tracing/thread_trace.h"

#include <algorithm>
#include <utility>

#include "runtime/executor/plan/plan.h"
#include "runtime/executor/plan/region_node.h"

namespace stepscope {
namespace {

// The tensors of a loop take turns in a few blocks of memory.
constexpr int kSignaturesCompared = 4;

}  // namespace

int CallSignature::AliasedInput(int port) const {
  const auto holds_it = [&](const TensorRecord& input) {
    return outputs[port].address - input.address <
           static_cast<uintptr_t>(input.type.num_bytes());
  };
  // Trying the input of the same number first keeps IdentityN linear.
  if (port < std::ssize(inputs) && holds_it(inputs[port])) return port;
  const auto found = std::ranges::find_if(inputs, holds_it);
  return found != inputs.end() ? static_cast<int>(found - inputs.begin()) : -1;
}

void ThreadTrace::Clear() {
  calls_.clear();
  control_flow_.clear();
  allocations_.clear();
  helper_work_.clear();
  signatures_.clear();
  words_.clear();
  newest_.clear();
}

inline void ThreadTrace::AppendTensor(const Tensor& tensor) {
  const int rank = tensor.has_value() ? tensor.rank() : 0;
  words_.push_back(static_cast<int64_t>(tensor.dtype()));
  words_.push_back(reinterpret_cast<intptr_t>(tensor.bytes()));
  words_.push_back(rank);
  for (int axis = 0; axis < rank; ++axis) words_.push_back(tensor.dim(axis));
}

void ThreadTrace::Record(const Plan& plan, int32_t instruction,
                         absl::Span<const Slot> slots, const CallTimes& times) {
  const Instruction& called = plan.instructions()[instruction];
  if (called.has_bodies) {
    if (control_flow_.size() < kMaxRecordsPerThread &&
        !plan.graph().nodes[called.node].Is(kRegionOp))
      control_flow_.push_back({times, &plan, instruction});
    return;
  }
  if (is_full()) return;

  const size_t begin = words_.size();
  const absl::Span<const Slot> outputs =
      slots.subspan(called.first_output_slot, called.num_outputs);
  for (const int32_t slot : called.input_slots)
    AppendTensor(slots[slot].tensor);
  for (const Slot& slot : outputs) AppendTensor(slot.tensor);
  for (const Slot& slot : outputs) {
    words_.push_back(reinterpret_cast<intptr_t>(
        slot.tensor.device() != nullptr ? slot.tensor.allocator() : nullptr));
  }
  for (size_t i = calls_.empty() ? 0 : calls_.back().allocations_end;
       i < allocations_.size(); ++i) {
    words_.push_back(reinterpret_cast<intptr_t>(allocations_[i].block));
    words_.push_back(allocations_[i].bytes);
  }
  calls_.push_back({times, Intern(plan, instruction, begin),
                    static_cast<uint32_t>(allocations_.size())});
}

uint32_t ThreadTrace::Intern(const Plan& plan, int32_t instruction,
                             size_t begin) {
  int32_t& newest = newest_.try_emplace(&plan, plan.instructions().size(), -1)
                        .first->second[instruction];
  const int64_t* const words = words_.data();
  int32_t candidate = newest;
  for (int i = 0; i < kSignaturesCompared && candidate >= 0; ++i) {
    const PackedSignature& known = signatures_[candidate];
    if (std::equal(words + known.begin, words + known.end, words + begin,
                   words + words_.size())) {
      words_.resize(begin);
      return candidate;
    }
    candidate = known.previous;
  }
  signatures_.push_back({&plan, instruction, newest, begin, words_.size()});
  return newest = static_cast<int32_t>(signatures_.size()) - 1;
}

void ThreadTrace::Unpack(uint32_t signature, CallSignature& unpacked) const {
  const PackedSignature& packed = signatures_[signature];
  const Instruction& called = packed.plan->instructions()[packed.instruction];
  unpacked.plan = packed.plan;
  unpacked.instruction = packed.instruction;
  unpacked.inputs.resize(called.input_slots.size());
  unpacked.outputs.resize(called.num_outputs);
  const int64_t* word = words_.data() + packed.begin;
  for (auto* tensors : {&unpacked.inputs, &unpacked.outputs}) {
    for (TensorRecord& tensor : *tensors) {
      tensor = {{static_cast<DType>(word[0]),
                 Shape(absl::MakeConstSpan(word + 3, word[2]))},
                static_cast<uintptr_t>(word[1])};
      word += 3 + word[2];
    }
  }
  for (TensorRecord& tensor : unpacked.outputs)
    tensor.device_allocator = reinterpret_cast<const Allocator*>(*word++);
  unpacked.allocations.clear();
  for (; word != words_.data() + packed.end; word += 2)
    unpacked.allocations.push_back(
        {0, reinterpret_cast<const void*>(word[0]), word[1]});
}

}  // namespace stepscope
