#include "runtime/profile/analysis/memory_use.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"

namespace stepscope {
namespace {

// Keeps sums of the sizes in a damaged trace from overflowing.
constexpr int64_t kMaxBlockBytes = int64_t{1} << 40;

class MemoryTracer {
 public:
  MemoryTracer(const Activity& activity, const StepActivity& step)
      : nodes_(activity.nodes), step_(step), outputs_(nodes_.size()) {}

  std::vector<AllocatorUse> Trace() && {
    if (step_.memory_changes.empty()) {
      for (const Call& call : step_.calls) Visit(call);
    } else {
      AddRecordedBlocks();
    }
    for (int node = 0; node < std::ssize(nodes_); ++node) {
      if (nodes_[node].costs == nullptr || !nodes_[node].costs->is_fetched())
        continue;
      for (const Output& output : outputs_[node]) Keep(&output.block, End());
      if (nodes_[node].ran) continue;
      for (const NodeInput source : nodes_[node].sources)
        Keep(BlockOf(source), End());
    }
    std::erase_if(allocators_,
                  [](const AllocatorUse& use) { return use.blocks.empty(); });
    for (AllocatorUse& use : allocators_) AddSamples(use);
    std::ranges::stable_sort(
        allocators_, std::greater<>(),
        [](const AllocatorUse& use) { return use.peak.bytes; });
    return std::move(allocators_);
  }

 private:
  struct Block {
    // Into `allocators_`, and into its blocks.
    int allocator = 0;
    int index = 0;
    // 0 if unknown.
    uint64_t address = 0;
  };
  struct Output {
    int port = 0;
    Block block;
  };

  int64_t End() const { return step_.duration_ns + 1; }

  int AllocatorNamed(const std::string& name) {
    const auto found =
        std::ranges::find(allocators_, name, &AllocatorUse::name);
    if (found != allocators_.end())
      return static_cast<int>(found - allocators_.begin());
    allocators_.push_back({.name = name});
    return static_cast<int>(allocators_.size()) - 1;
  }

  Block AddBlock(MemoryBlock use, const std::string& allocator_name,
                 uint64_t address = 0) {
    use.bytes = std::min(use.bytes, kMaxBlockBytes);
    use.end_ns = std::max(use.end_ns, use.begin_ns + 1);
    const int allocator = AllocatorNamed(allocator_name);
    std::vector<MemoryBlock>& blocks = allocators_[allocator].blocks;
    // The first allocator is usually the only one.
    if (allocator == 0) blocks.reserve(step_.calls.size());
    blocks.push_back(use);
    return {allocator, static_cast<int>(blocks.size()) - 1, address};
  }

  // A block that the step frees but did not allocate is taken out of what the
  // allocator held at the start.
  void AddRecordedBlocks() {
    absl::flat_hash_map<std::pair<std::string_view, uint64_t>, Block> live;
    const auto use_of = [&](Block block) -> MemoryBlock& {
      return allocators_[block.allocator].blocks[block.index];
    };
    for (const auto& [time_ns, allocator, signed_bytes, address, node] :
         step_.memory_changes) {
      const int64_t bytes =
          std::clamp(signed_bytes, -kMaxBlockBytes, kMaxBlockBytes);
      if (bytes >= 0) {
        live[{allocator, address}] =
            AddBlock({bytes, time_ns, End(), node, MemoryBlock::kUnknown},
                     std::string(allocator));
      } else if (const auto freed = live.extract({allocator, address})) {
        MemoryBlock& use = use_of(freed.mapped());
        use.end_ns = std::max(time_ns, use.begin_ns + 1);
      } else if (const auto held = live.find({allocator, 0});
                 held != live.end()) {
        MemoryBlock part = use_of(held->second);
        part.bytes = std::min(part.bytes, -bytes);
        part.end_ns = time_ns;
        use_of(held->second).bytes -= part.bytes;
        AddBlock(part, std::string(allocator));
      }
    }
    for (AllocatorUse& use : allocators_)
      std::erase_if(use.blocks,
                    [](const MemoryBlock& block) { return block.bytes == 0; });
  }

  void Keep(const Block* block, int64_t until_ns) {
    if (block == nullptr) return;
    int64_t& end_ns = allocators_[block->allocator].blocks[block->index].end_ns;
    end_ns = std::max(end_ns, until_ns);
  }

  void Read(const Block& block, const Call& call) {
    MemoryBlock& use = allocators_[block.allocator].blocks[block.index];
    if (call.begin_ns - use.end_ns > use.idle_end_ns - use.idle_begin_ns) {
      use.idle_begin_ns = use.end_ns;
      use.idle_end_ns = call.begin_ns;
    }
    Keep(&block, call.end_ns);
  }

  // Null if there is none.
  const Block* BlockOf(NodeInput tensor) const {
    const auto& outputs = outputs_[tensor.node];
    const auto* found =
        std::ranges::lower_bound(outputs, tensor.port, {}, &Output::port);
    return found != outputs.end() && found->port == tensor.port ? &found->block
                                                                : nullptr;
  }

  // Feeds and constants do not run, and are there for the whole step.
  void AddResident(int node, const std::string& allocator) {
    const auto* costs = nodes_[node].costs;
    if (nodes_[node].ran || costs == nullptr || !outputs_[node].empty()) return;
    for (int port = 0; port < costs->outputs_size(); ++port) {
      if (const int64_t bytes = costs->outputs(port).bytes(); bytes > 0)
        outputs_[node].push_back(
            {port, AddBlock({bytes, 0, End(), node, port}, allocator)});
    }
    if (costs->packed_bytes() > 0 && !outputs_[node].empty())
      AddBlock({costs->packed_bytes(), 0, End(), node, MemoryBlock::kPacked},
               allocator);
  }

  // The input whose memory an output is a part of, or null.
  const Block* SharedBlock(const proto::TracedTensor& output, uint64_t address,
                           bool allocated) const {
    for (const Block& input : inputs_) {
      const int64_t bytes =
          allocators_[input.allocator].blocks[input.index].bytes;
      if (input.address != 0 ? address - input.address < bytes
                             : !allocated && output.bytes() <= bytes)
        return &input;
    }
    return nullptr;
  }

  void Visit(const Call& call) {
    const proto::SpanDetail& detail = *call.detail;
    const bool has_memory = detail.has_memory();
    inputs_.clear();
    for (const NodeInput source : nodes_[call.node].sources) {
      if (has_memory) AddResident(source.node, detail.memory().allocator());
      const Block* block = BlockOf(source);
      if (block == nullptr) continue;
      Read(*block, call);
      inputs_.push_back(*block);
    }
    if (const int64_t scratch = detail.memory().scratch_bytes(); scratch > 0) {
      AddBlock({scratch, call.begin_ns, call.end_ns, call.node,
                MemoryBlock::kScratch},
               detail.memory().allocator());
    }
    if (const int64_t kept = detail.memory().persistent_bytes();
        kept > 0 && call.kind == proto::SPAN_GPU_KERNEL) {
      AddBlock({kept, 0, End(), call.node, MemoryBlock::kProgram},
               detail.memory().allocator());
    }
    if (detail.outputs().empty()) return;

    const bool allocated = !has_memory || detail.memory().total_bytes() > 0;
    outputs_[call.node].clear();
    for (int i = 0; i < detail.outputs_size(); ++i) {
      const proto::TracedTensor& output = detail.outputs(i);
      const uint64_t address =
          call.addresses != nullptr ? call.addresses[i] : 0;
      if (output.bytes() <= 0) continue;
      const Block* shared = SharedBlock(output, address, allocated);
      outputs_[call.node].push_back(
          {output.port(),
           shared != nullptr ? *shared
                             : AddBlock({output.bytes(), call.begin_ns,
                                         call.end_ns, call.node, output.port()},
                                        output.allocator(), address)});
    }
    std::ranges::sort(outputs_[call.node], {}, &Output::port);
  }

  static void AddSamples(AllocatorUse& use) {
    std::vector<MemorySample> changes;
    changes.reserve(2 * use.blocks.size());
    for (const MemoryBlock& block : use.blocks) {
      changes.push_back({block.begin_ns, block.bytes});
      changes.push_back({block.end_ns, -block.bytes});
    }
    std::ranges::stable_sort(changes, {}, &MemorySample::time_ns);
    int64_t bytes = 0;
    size_t count = 0;
    for (const auto [time_ns, change] : changes) {
      bytes += change;
      if (count == 0 || changes[count - 1].time_ns != time_ns) ++count;
      changes[count - 1] = {time_ns, bytes};
    }
    changes.resize(count);
    use.samples = std::move(changes);
    use.peak = std::ranges::max(use.samples, {}, &MemorySample::bytes);
  }

  const std::vector<ActiveNode>& nodes_;
  const StepActivity& step_;
  std::vector<AllocatorUse> allocators_;
  // Of each node's latest call, by port.
  std::vector<absl::InlinedVector<Output, 1>> outputs_;
  // The blocks that the current call reads.
  std::vector<Block> inputs_;
};

}  // namespace

std::vector<AllocatorUse> TraceMemory(const Activity& activity,
                                      const StepActivity& step) {
  return MemoryTracer(activity, step).Trace();
}

AllocatorUse FullestAllocator(const proto::Run& run, const Activity& activity) {
  if (activity.steps.empty()) return {};
  std::vector<AllocatorUse> uses =
      TraceMemory(activity, activity.steps[MedianTracedStep(run)]);
  return uses.empty() ? AllocatorUse() : std::move(uses.front());
}

}  // namespace stepscope
