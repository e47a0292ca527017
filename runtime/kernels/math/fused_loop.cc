#include "runtime/kernels/math/fused_loop.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "runtime/graph/node_error.h"
#include "runtime/kernels/math/broadcast_reader.h"
#include "runtime/kernels/math/element_function.h"
#include "runtime/ops/fused_members.h"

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
  const ScalarExpression* expression;
};

// A Word is as large as an element.
template <typename Word>
class LoopOf final : public FusedLoop {
 public:
  LoopOf(const Attrs& attrs, std::vector<Member> members)
      : dtype_(attrs.Type("T")),
        num_inputs_(static_cast<int>(attrs.Int("N"))),
        members_(std::move(members)) {}

  absl::Status Run(absl::Span<const Tensor* const> inputs, Output output_of,
                   const StepResources& resources) const override {
    if (IsOneEvenBlock(inputs)) return RunOneBlock(inputs, output_of);
    Values values;
    for (const Tensor* input : inputs)
      values.push_back(
          {input->shape(), input->num_elements(), WordsOf(*input)});
    for (const Member& member : members_) {
      const Shape& x = values[member.operands[0]].shape;
      const Shape& y = values[member.operands[1]].shape;
      absl::StatusOr<Shape> shape = x;
      if (x != y && member.expression->shapes() == OperandShapes::kBroadcast) {
        shape = BroadcastShapes(x, y);
        RETURN_IF_ERROR(
            NodeError(shape.ok() ? shape->Validate() : shape.status(),
                      member.node, member.op));
      } else if (x != y) {
        RETURN_IF_ERROR(NodeError(member.expression->CheckShapes(x, y),
                                  member.node, member.op));
      }
      values.push_back({*shape, shape->num_elements()});
    }
    const Value& result = values.back();
    ASSIGN_OR_RETURN(
        Tensor * output,
        output_of(result.shape, values[members_.back().operands[1]].shape));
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
      ASSIGN_OR_RETURN(
          smaller.emplace_back(),
          Tensor::Create(dtype_, value.shape, resources.allocator));
      Compute({index}, values, MutableWordsOf(smaller.back()), resources.pool);
      value.data = WordsOf(smaller.back());
    }
    Compute(full, values, MutableWordsOf(*output), resources.pool);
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
  static bool IsOneEvenBlock(absl::Span<const Tensor* const> inputs) {
    return inputs[0]->num_elements() <= kBlock &&
           std::ranges::all_of(inputs, [&](const Tensor* input) {
             return input->shape() == inputs[0]->shape();
           });
  }

  absl::Status RunOneBlock(absl::Span<const Tensor* const> inputs,
                           Output output_of) const {
    ASSIGN_OR_RETURN(Tensor * output,
                     output_of(inputs[0]->shape(), inputs[0]->shape()));
    alignas(kAlignment) std::array<std::array<Word, kBlock>, kMaxFusedMembers>
        blocks;
    std::array<const Word*, kMaxValues> sources;
    for (int i = 0; i < num_inputs_; ++i) sources[i] = WordsOf(*inputs[i]);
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

}  // namespace

absl::StatusOr<std::unique_ptr<FusedLoop>> FusedLoop::Create(
    const Attrs& attrs) {
  const DType dtype = attrs.Type("T");
  if (!kFloatTypes.Contains(dtype)) return UnsupportedDType(dtype);
  ASSIGN_OR_RETURN(const std::vector<FusedMember> fused,
                   ReadFusedMembers(attrs));
  std::vector<Member> members;
  for (size_t i = 0; i < fused.size(); ++i) {
    ASSIGN_OR_RETURN(const ElementFunction function,
                     ElementFunction::Create(fused[i].bound, dtype));
    members.push_back({attrs.Strings("nodes")[i], attrs.Strings("ops")[i],
                       function, fused[i].operands, fused[i].bound.expression});
  }
  if (dtype == DType::kFloat32)
    return std::make_unique<LoopOf<float>>(attrs, members);
  if (dtype == DType::kFloat64)
    return std::make_unique<LoopOf<double>>(attrs, members);
  return std::make_unique<LoopOf<uint16_t>>(attrs, members);
}

int64_t FusedOperations(const Attrs& attrs) {
  int64_t operations = 0;
  const auto members = ReadFusedMembers(attrs);
  for (size_t i = 0; members.ok() && i < members->size(); ++i)
    operations += (*members)[i].bound.expression->program().num_operations();
  return operations;
}

}  // namespace stepscope
