#include "runtime/devices/simulated/simulated_memory.h"

#include <cstring>
#include <new>
#include <utility>

#include "absl/log/absl_check.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/work/device_array.h"

namespace stepscope {
namespace {

constexpr size_t kBlockAlignment = 256;

}  // namespace

class SimulatedMemory::Source final : public BlockSource {
 public:
  Source(SimulatedMemory& memory, int ordinal, MemoryKind kind,
         LateQueue* queue)
      : memory_(memory), ordinal_(ordinal), kind_(kind), queue_(queue) {}
  ~Source() override {
    if (queue_ != nullptr) queue_->Mark()->Wait();
  }

  absl::StatusOr<void*> Take(size_t bytes) override {
    return memory_.Take(ordinal_, kind_, static_cast<int64_t>(bytes));
  }

  absl::Status GiveBack(void* block) override {
    if (queue_ == nullptr) {
      memory_.GiveBack(block);
    } else {
      queue_->Add([&memory = memory_, block] { memory.GiveBack(block); });
    }
    return absl::OkStatus();
  }

 private:
  SimulatedMemory& memory_;
  const int ordinal_;
  const MemoryKind kind_;
  LateQueue* const queue_;
};

SimulatedMemory::SimulatedMemory(std::shared_ptr<SimulatedMachine> machine)
    : machine_(std::move(machine)),
      contexts_(*machine_),
      used_(machine_->physical_gpus),
      next_dry_address_(kUnmappedBit + kUnmappedBit / 2) {}

absl::StatusOr<int64_t> SimulatedMemory::FreeBytes(int ordinal) {
  RETURN_IF_ERROR(contexts_.Open(ordinal));
  return machine_->bytes_per_gpu - UsedBytes(ordinal);
}

int64_t SimulatedMemory::UsedBytes(int ordinal) {
  const std::lock_guard lock(mutex_);
  return used_[ordinal];
}

std::unique_ptr<BlockSource> SimulatedMemory::NewSource(int ordinal,
                                                        MemoryKind kind,
                                                        LateQueue* queue) {
  return std::make_unique<Source>(*this, ordinal, kind, queue);
}

bool SimulatedMemory::Holds(const void* address, int64_t bytes,
                            bool is_pinned) {
  const std::lock_guard lock(mutex_);
  const auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return false;
  const auto& [first, block] = *std::prev(after);
  return (block.kind == MemoryKind::kPinned) == is_pinned &&
         reinterpret_cast<uintptr_t>(address) + bytes <=
             reinterpret_cast<uintptr_t>(first) + block.bytes;
}

void* SimulatedMemory::Checked(const void* address, int64_t bytes,
                               bool is_pinned) {
  ABSL_CHECK(Holds(address, bytes, is_pinned))
      << bytes << " bytes are not in one block of "
      << (is_pinned ? "pinned" : "GPU") << " memory";
  return is_pinned ? const_cast<void*>(address) : Resolve<void>(address);
}

absl::StatusOr<void*> SimulatedMemory::Take(int ordinal, MemoryKind kind,
                                            int64_t bytes) {
  RETURN_IF_ERROR(contexts_.Open(ordinal));
  const std::lock_guard lock(mutex_);
  if (kind == MemoryKind::kDevice &&
      bytes > machine_->bytes_per_gpu - used_[ordinal])
    return absl::ResourceExhaustedError("the GPU is full");
  void* address = nullptr;
  if (machine_->is_dry && kind != MemoryKind::kPinned) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): nothing is read through it.
    address = reinterpret_cast<void*>(next_dry_address_);
    next_dry_address_ += (bytes / kBlockAlignment + 1) * kBlockAlignment;
  } else {
    address = ::operator new(bytes, std::align_val_t{kBlockAlignment});
    if (!machine_->is_dry) std::memset(address, 0xFF, bytes);
    if (kind != MemoryKind::kPinned) address = Resolve<void>(address);
  }
  Count(blocks_[address] = {ordinal, kind, bytes}, 1);
  return address;
}

void SimulatedMemory::GiveBack(void* address) {
  const std::lock_guard lock(mutex_);
  const Block block = blocks_.extract(address).mapped();
  Count(block, -1);
  const bool is_pinned = block.kind == MemoryKind::kPinned;
  if (machine_->is_dry && !is_pinned) return;
  ::operator delete(is_pinned ? address : Resolve<void>(address),
                    std::align_val_t{kBlockAlignment});
}

void SimulatedMemory::Count(const Block& block, int sign) {
  if (block.kind == MemoryKind::kPinned) {
    machine_->pinned_bytes += sign * block.bytes;
  } else if (block.kind == MemoryKind::kUnified) {
    machine_->unified_bytes += sign * block.bytes;
  } else {
    used_[block.ordinal] += sign * block.bytes;
    machine_->device_bytes += sign * block.bytes;
  }
}

}  // namespace stepscope
