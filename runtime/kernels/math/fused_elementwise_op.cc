// Several float32 element-wise nodes as one kernel; passes/fuse_elementwise.h
// makes it. All of them run on one small block before the next block is read,
// so their intermediate results never leave the cache.

#include <algorithm>
#include <array>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "runtime/graph/node_error.h"
#include "runtime/kernels/math/named_loops.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr int kMaxMembers = 16;
// The inputs, of which a tree of binary members has the most, and the members.
constexpr int kMaxValues = 2 * kMaxMembers + 1;
constexpr int64_t kBlock = 512;

struct Member {
  std::string node;
  std::string op;
  // Null if it is binary.
  UnaryLoop unary = nullptr;
  BinaryLoops binary;
  // Values: the inputs come first, and then the members. A unary member has the
  // same one twice.
  std::array<int, 2> operands = {};
};

// Reads a tensor as if it had been broadcast to a larger shape.
class BroadcastReader {
 public:
  BroadcastReader(const float* data, const Shape& own, const Shape& full)
      : data_(data) {
    int64_t stride = 1;
    for (int back = 1; back <= full.rank(); ++back) {
      const int64_t size = full[full.rank() - back];
      if (size == 1) continue;
      const bool varies = back <= own.rank() && own[own.rank() - back] != 1;
      if (!axes_.empty() && (axes_.back().stride != 0) == varies) {
        axes_.back().size *= size;
      } else {
        axes_.push_back({size, varies ? stride : 0});
      }
      if (varies) stride *= size;
    }
    period_ = full.num_elements() /
              (axes_.back().stride == 0 ? axes_.back().size : 1);
  }

  void Read(int64_t first, int64_t count, float* to) const {
    Dims index(axes_.size());
    int64_t offset = 0;
    for (size_t axis = 0; axis < axes_.size(); first /= axes_[axis++].size) {
      index[axis] = first % axes_[axis].size;
      offset += index[axis] * axes_[axis].stride;
    }
    int64_t done = 0;
    for (const int64_t end = std::min(count, period_); done < end;) {
      const int64_t run = std::min(end - done, axes_[0].size - index[0]);
      if (axes_[0].stride == 0) {
        std::fill_n(to + done, run, data_[offset]);
      } else {
        std::copy_n(data_ + offset, run, to + done);
      }
      done += run;
      offset -= std::exchange(index[0], 0) * axes_[0].stride;
      for (size_t axis = 1; axis < axes_.size(); ++axis) {
        offset += axes_[axis].stride;
        if (++index[axis] < axes_[axis].size) break;
        offset -= std::exchange(index[axis], 0) * axes_[axis].stride;
      }
    }
    for (; done < count; done *= 2)
      std::copy_n(to, std::min(done, count - done), to + done);
  }

 private:
  struct Axis {
    int64_t size;
    // 0 where the tensor repeats.
    int64_t stride;
  };

  const float* data_;
  // Innermost first. Neighbours that are alike are merged.
  absl::InlinedVector<Axis, 4> axes_;
  // After this many elements they all repeat.
  int64_t period_ = 0;
};

class FusedElementwise final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    auto kernel = std::make_unique<FusedElementwise>();
    kernel->num_inputs_ = static_cast<int>(spec.attrs.Int("N"));
    const std::vector<std::string>& ops = spec.attrs.Strings("ops");
    if (std::ssize(ops) > kMaxMembers)
      return InvalidArgument("too many nodes are fused");
    auto operand = spec.attrs.Ints("operands").begin();
    for (size_t i = 0; i < ops.size(); ++i) {
      const auto [unary, binary] = FindLoop(ops[i]);
      if (unary == nullptr && binary.vector_vector == nullptr)
        return Unimplemented(ops[i], " cannot be fused");
      Member member{spec.attrs.Strings("nodes")[i], ops[i], unary, binary};
      member.operands.fill(static_cast<int>(*operand++));
      if (unary == nullptr) member.operands[1] = static_cast<int>(*operand++);
      kernel->members_.push_back(std::move(member));
    }
    return kernel;
  }

  absl::Status Run(KernelContext& context) const override {
    if (IsOneEvenBlock(context)) return RunOneBlock(context);
    Values values;
    for (int i = 0; i < num_inputs_; ++i) {
      const Tensor& input = context.input(i);
      values.push_back(
          {input.shape(), input.num_elements(), input.data<float>()});
    }
    for (const Member& member : members_) {
      const auto [x, y] = member.operands;
      absl::StatusOr<Shape> shape =
          BroadcastShapes(values[x].shape, values[y].shape);
      RETURN_IF_ERROR(NodeError(shape.ok() ? shape->Validate() : shape.status(),
                                member.node, member.op));
      values.push_back({*shape, shape->num_elements()});
    }
    const Value& result = values.back();
    int spare = 0;
    while (spare + 1 < num_inputs_ && (values[spare].size != result.size ||
                                       !context.IsLastUseOfInput(spare)))
      ++spare;
    ASSIGN_OR_RETURN(Tensor * output,
                     context.ReuseInputOrAllocateOutput(
                         {spare}, 0, DType::kFloat32, result.shape));
    if (result.size == 0) return absl::OkStatus();

    // A member that is smaller than the result is computed once, by itself.
    absl::InlinedVector<Tensor, 2> smaller;
    absl::InlinedVector<int, kMaxMembers> full;
    for (int index = num_inputs_; index < std::ssize(values); ++index) {
      Value& value = values[index];
      if (value.size == result.size) {
        full.push_back(index);
        continue;
      }
      ASSIGN_OR_RETURN(smaller.emplace_back(),
                       context.AllocateTemporary(DType::kFloat32, value.shape));
      Compute({index}, values, smaller.back().mutable_data<float>(),
              context.pool());
      value.data = smaller.back().data<float>();
    }
    Compute(full, values, output->mutable_data<float>(), context.pool());
    return absl::OkStatus();
  }

 private:
  struct Value {
    Shape shape;
    int64_t size = 0;
    // Null for one that exists only block by block.
    const float* data = nullptr;
  };
  using Values = absl::InlinedVector<Value, kMaxValues>;

  // The usual case in a loop's body, where checking shapes would cost more than
  // the work.
  bool IsOneEvenBlock(const KernelContext& context) const {
    const Tensor& first = context.input(0);
    for (int i = 1; i < num_inputs_; ++i) {
      if (context.input(i).shape() != first.shape()) return false;
    }
    return first.num_elements() <= kBlock;
  }

  absl::Status RunOneBlock(KernelContext& context) const {
    ASSIGN_OR_RETURN(
        Tensor * output,
        context.AllocateOutput(0, DType::kFloat32, context.input(0).shape()));
    alignas(kAlignment) std::array<std::array<float, kBlock>, kMaxMembers>
        blocks;
    std::array<const float*, kMaxValues> sources;
    for (int i = 0; i < num_inputs_; ++i)
      sources[i] = context.input(i).data<float>();
    for (size_t i = 0; i < members_.size(); ++i) {
      const Member& member = members_[i];
      const auto [x, y] = member.operands;
      float* to = i + 1 == members_.size() ? output->mutable_data<float>()
                                           : blocks[i].data();
      if (member.unary != nullptr) {
        member.unary(sources[x], to, output->num_elements());
      } else {
        member.binary.vector_vector(sources[x], sources[y], to,
                                    output->num_elements());
      }
      sources[num_inputs_ + i] = to;
    }
    return absl::OkStatus();
  }

  // Computes members of one size, and stores the last of them.
  void Compute(absl::Span<const int> indices, const Values& values,
               float* output, IntraOpPool& pool) const {
    const Value& result = values[indices.back()];
    absl::InlinedVector<int, kMaxValues> stored;
    absl::InlinedVector<std::pair<int, BroadcastReader>, 4> readers;
    for (const int index : indices) {
      for (const int operand : members_[index - num_inputs_].operands) {
        const Value& value = values[operand];
        if (value.data == nullptr || std::ranges::count(stored, operand) > 0)
          continue;
        stored.push_back(operand);
        if (value.size != result.size && value.size != 1)
          readers.emplace_back(
              operand, BroadcastReader(value.data, value.shape, result.shape));
      }
    }
    const auto compute_range = [&](int64_t begin, int64_t end) {
      alignas(kAlignment) std::array<std::array<float, kBlock>, kMaxValues>
          blocks;
      std::array<const float*, kMaxValues> sources;
      for (int64_t first = begin; first < end; first += kBlock) {
        const int64_t count = std::min(kBlock, end - first);
        for (const int index : stored)
          sources[index] = values[index].data +
                           (values[index].size == result.size ? first : 0);
        for (const auto& [index, reader] : readers) {
          reader.Read(first, count, blocks[index].data());
          sources[index] = blocks[index].data();
        }
        for (const int index : indices) {
          const Member& member = members_[index - num_inputs_];
          const auto [x, y] = member.operands;
          float* to =
              index == indices.back() ? output + first : blocks[index].data();
          if (member.unary != nullptr) {
            member.unary(sources[x], to, count);
          } else if (values[y].size == 1) {
            member.binary.vector_scalar(sources[x], sources[y], to, count);
          } else {
            (values[x].size == 1 ? member.binary.scalar_vector
                                 : member.binary.vector_vector)(
                sources[x], sources[y], to, count);
          }
          sources[index] = to;
        }
      }
    };
    pool.ParallelFor(result.size,
                     /*cycles_each=*/static_cast<double>(indices.size()),
                     compute_range);
  }

  int num_inputs_ = 0;
  std::vector<Member> members_;
};

absl::Status FusedShape(const ShapeContext& context) {
  Shape shape;
  for (const Shape& input : context.inputs) {
    ASSIGN_OR_RETURN(shape, BroadcastShapes(shape, input));
  }
  context.outputs[0] = shape;
  return absl::OkStatus();
}

Cost FusedCost(const CostContext& context) {
  return {std::ssize(context.attrs.Strings("ops")) *
              context.outputs[0].shape.num_elements(),
          context.TotalBytes()};
}

const OpRegistration kOps = {
    {.name = "_FusedElementwise",
     .signature = "(inputs: N * float32) -> (output: float32)",
     .attrs = "N: int >= 1; ops: list(string); nodes: list(string); operands: "
              "list(int)",
     .shape = FusedShape,
     .cost = FusedCost,
     .cpu = FusedElementwise::Create},
};

}  // namespace
}  // namespace stepscope
