// Several element-wise nodes of one float type as one kernel, which the pass
// FuseElementwise makes. All members run on one small block before the next
// block is read, so their intermediate results never leave the cache. Those
// results have the nodes' own dtype, so fusion changes no rounding.

#include <algorithm>
#include <array>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "runtime/graph/node_error.h"
#include "runtime/kernels/math/element_function.h"
#include "runtime/ops/fused_members.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr int kMaxValues = kMaxFusedInputs + kMaxFusedMembers;
constexpr int64_t kBlockBytes = 2048;

struct Member {
  std::string node;
  std::string op;
  ElementFunction function;
  // As in a FusedMember.
  std::array<int, 2> operands;
};

// Reads a tensor as if it had been broadcast to a larger shape.
template <typename Word>
class BroadcastReader {
 public:
  BroadcastReader(const Word* data, const Shape& own, const Shape& full)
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

  void Read(int64_t first, int64_t count, Word* to) const {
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

  const Word* data_;
  // Innermost first. Neighbours that are alike are merged.
  absl::InlinedVector<Axis, 4> axes_;
  // After this many elements they all repeat.
  int64_t period_ = 0;
};

// A Word is as large as an element.
template <typename Word>
class FusedElementwise final : public Kernel {
 public:
  FusedElementwise(const Attrs& attrs, std::vector<Member> members)
      : dtype_(attrs.Type("T")),
        num_inputs_(static_cast<int>(attrs.Int("N"))),
        members_(std::move(members)) {}

  absl::Status Run(KernelContext& context) const override {
    if (IsOneEvenBlock(context)) return RunOneBlock(context);
    Values values;
    for (int i = 0; i < num_inputs_; ++i) {
      const Tensor& input = context.input(i);
      values.push_back({input.shape(), input.num_elements(), WordsOf(input)});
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
    ASSIGN_OR_RETURN(Tensor * output, context.ReuseInputOrAllocateOutput(
                                          {spare}, 0, dtype_, result.shape));
    if (result.size == 0) return absl::OkStatus();

    // A member that is smaller than the result is computed once, by itself.
    absl::InlinedVector<Tensor, 2> smaller;
    absl::InlinedVector<int, kMaxFusedMembers> full;
    for (int index = num_inputs_; index < std::ssize(values); ++index) {
      Value& value = values[index];
      if (value.size == result.size) {
        full.push_back(index);
        continue;
      }
      ASSIGN_OR_RETURN(smaller.emplace_back(),
                       context.AllocateTemporary(dtype_, value.shape));
      Compute({index}, values, MutableWordsOf(smaller.back()), context.pool());
      value.data = WordsOf(smaller.back());
    }
    Compute(full, values, MutableWordsOf(*output), context.pool());
    return absl::OkStatus();
  }

 private:
  static constexpr int64_t kBlock = kBlockBytes / sizeof(Word);

  static const Word* WordsOf(const Tensor& tensor) {
    return reinterpret_cast<const Word*>(tensor.bytes());
  }
  static Word* MutableWordsOf(Tensor& tensor) {
    return reinterpret_cast<Word*>(tensor.mutable_bytes());
  }

  struct Value {
    Shape shape;
    int64_t size = 0;
    // Null for one that exists only block by block.
    const Word* data = nullptr;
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
    ASSIGN_OR_RETURN(Tensor * output, context.AllocateOutput(
                                          0, dtype_, context.input(0).shape()));
    alignas(kAlignment) std::array<std::array<Word, kBlock>, kMaxFusedMembers>
        blocks;
    std::array<const Word*, kMaxValues> sources;
    for (int i = 0; i < num_inputs_; ++i)
      sources[i] = WordsOf(context.input(i));
    for (size_t i = 0; i < members_.size(); ++i) {
      const Member& member = members_[i];
      const auto [x, y] = member.operands;
      Word* to =
          i + 1 == members_.size() ? MutableWordsOf(*output) : blocks[i].data();
      member.function.Apply(OperandForm::kVectorVector, sources[x], sources[y],
                            to, output->num_elements());
      sources[num_inputs_ + i] = to;
    }
    return absl::OkStatus();
  }

  // Computes members of one size, and stores the last of them.
  void Compute(absl::Span<const int> indices, const Values& values,
               Word* output, IntraOpPool& pool) const {
    const Value& result = values[indices.back()];
    absl::InlinedVector<int, kMaxValues> stored;
    absl::InlinedVector<std::pair<int, BroadcastReader<Word>>, 4> readers;
    double cycles_each = 0;
    for (const int index : indices) {
      // A member's operands are cached, so it is quicker than its own kernel.
      cycles_each += std::max(
          1.0, members_[index - num_inputs_].function.cycles_each() / 4);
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
      alignas(kAlignment) std::array<std::array<Word, kBlock>, kMaxValues>
          blocks;
      std::array<const Word*, kMaxValues> sources;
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
          Word* to =
              index == indices.back() ? output + first : blocks[index].data();
          OperandForm form = OperandForm::kVectorVector;
          if (values[x].size != values[y].size) {
            if (values[x].size == 1) form = OperandForm::kScalarVector;
            if (values[y].size == 1) form = OperandForm::kVectorScalar;
          }
          member.function.Apply(form, sources[x], sources[y], to, count);
          sources[index] = to;
        }
      }
    };
    pool.ParallelFor(result.size, cycles_each, compute_range);
  }

  const DType dtype_;
  const int num_inputs_;
  const std::vector<Member> members_;
};

absl::StatusOr<std::unique_ptr<Kernel>> MakeFusedKernel(
    const KernelSpec& spec) {
  const Attrs& attrs = spec.attrs;
  const DType dtype = attrs.Type("T");
  if (!kFloatTypes.Contains(dtype)) return UnsupportedDType(dtype);
  ASSIGN_OR_RETURN(const std::vector<FusedMember> fused,
                   ReadFusedMembers(attrs));
  std::vector<Member> members;
  for (size_t i = 0; i < fused.size(); ++i) {
    ASSIGN_OR_RETURN(const ElementFunction function,
                     ElementFunction::Create(fused[i].bound, dtype));
    members.push_back({attrs.Strings("nodes")[i], attrs.Strings("ops")[i],
                       function, fused[i].operands});
  }
  if (dtype == DType::kFloat32)
    return std::make_unique<FusedElementwise<float>>(attrs, members);
  if (dtype == DType::kFloat64)
    return std::make_unique<FusedElementwise<double>>(attrs, members);
  return std::make_unique<FusedElementwise<uint16_t>>(attrs, members);
}

absl::Status FusedShape(const ShapeContext& context) {
  Shape shape;
  for (const Shape& input : context.inputs) {
    ASSIGN_OR_RETURN(shape, BroadcastShapes(shape, input));
  }
  context.outputs[0] = shape;
  return absl::OkStatus();
}

Cost FusedCost(const CostContext& context) {
  Cost cost{.bytes = context.TotalBytes()};
  const auto members = ReadFusedMembers(context.attrs);
  for (size_t i = 0; members.ok() && i < members->size(); ++i)
    cost.flops += (*members)[i].bound.expression->program().num_operations() *
                  context.outputs[0].shape.num_elements();
  return cost;
}

const OpRegistration kOps = {
    {.name = "_FusedElementwise",
     .signature = "(inputs: N * T) -> (output: T)",
     .attrs = "N: int >= 1; T: type; ops: list(string); nodes: list(string); "
              "constants: list(float) = []; operands: list(int)",
     .shape = FusedShape,
     .cost = FusedCost,
     .cpu = MakeFusedKernel},
};

}  // namespace
}  // namespace stepscope
