// What one thread records while a step is traced.
//
// A call is a fixed-size record of its times. All else about it, which is its
// instruction, the types and addresses of its tensors and the blocks that it
// allocated, is its signature. The calls in a loop mostly repeat a few
// signatures, so each of those is held, and later converted, only once.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_THREAD_TRACE_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_THREAD_TRACE_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "runtime/core/helper_log.h"
#include "runtime/core/host_allocator.h"
#include "runtime/ops/op.h"

namespace stepscope {

class Plan;

// Keeps the trace of an endless loop from filling the memory.
inline constexpr size_t kMaxRecordsPerThread = 200'000;

// On the steady clock.
struct CallTimes {
  int64_t ready_nanos = 0;
  int64_t start_nanos = 0;
  int64_t end_nanos = 0;
};

struct TensorRecord {
  TensorType type;
  uintptr_t address = 0;
  // Null unless the tensor is an output that is on a device.
  const Allocator* device_allocator = nullptr;
};

// A signature, unpacked after the step.
struct CallSignature {
  // The input whose memory the output shares or took over, or -1.
  int AliasedInput(int port) const;

  const Plan* plan = nullptr;
  int32_t instruction = 0;
  std::vector<TensorRecord> inputs;
  std::vector<TensorRecord> outputs;
  // Without their times.
  std::vector<AllocationEvent> allocations;
};

// Not thread-safe. It is on cache lines of its own, because each thread writes
// to its buffer for every node.
class alignas(kAlignment) ThreadTrace {
 public:
  struct Call {
    CallTimes times;
    uint32_t signature = 0;
    // Where the call's entries in allocations() end.
    uint32_t allocations_end = 0;
  };

  // A call of an instruction that has bodies, such as a whole loop.
  struct ControlFlowCall {
    CallTimes times;
    const Plan* plan = nullptr;
    int32_t instruction = 0;
  };

  // Forgets all calls but keeps the memory, so that recording the same step
  // again allocates nothing for each call.
  void Clear();

  bool is_full() const { return calls_.size() >= kMaxRecordsPerThread; }

  // Where an AllocationLog puts the events of the call that is recorded next.
  std::vector<AllocationEvent>& allocations() { return allocations_; }
  // Where a HelperLog puts its work, or null if there is too much already.
  std::vector<HelperWork>* helper_log() {
    return helper_work_.size() < kMaxRecordsPerThread ? &helper_work_ : nullptr;
  }

  // Call this while `slots` still hold the instruction's inputs and outputs.
  void Record(const Plan& plan, int32_t instruction,
              absl::Span<const Slot> slots, const CallTimes& times);

  // These are for reading the trace after the step.
  absl::Span<const Call> calls() const { return calls_; }
  absl::Span<const ControlFlowCall> control_flow() const {
    return control_flow_;
  }
  absl::Span<const AllocationEvent> allocations() const { return allocations_; }
  // The work for one call comes before the work for the next.
  absl::Span<const HelperWork> helper_work() const { return helper_work_; }
  size_t num_signatures() const { return signatures_.size(); }
  void Unpack(uint32_t signature, CallSignature& unpacked) const;

 private:
  struct PackedSignature {
    const Plan* plan = nullptr;
    int32_t instruction = 0;
    // The instruction's previous signature, or -1.
    int32_t previous = -1;
    // A range of `words_`.
    size_t begin = 0;
    size_t end = 0;
  };

  void AppendTensor(const Tensor& tensor);
  // Turns the words from `begin` on into a signature, or drops them if a recent
  // signature of the instruction has the same words.
  uint32_t Intern(const Plan& plan, int32_t instruction, size_t begin);

  std::vector<Call> calls_;
  std::vector<ControlFlowCall> control_flow_;
  std::vector<AllocationEvent> allocations_;
  std::vector<HelperWork> helper_work_;
  std::vector<PackedSignature> signatures_;
  // For each tensor its dtype, address, rank and dimensions; then the allocator
  // of each output; then the address and size of each allocation.
  std::vector<int64_t> words_;
  // The newest signature of each instruction, or -1.
  absl::flat_hash_map<const Plan*, std::vector<int32_t>> newest_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_THREAD_TRACE_H_
