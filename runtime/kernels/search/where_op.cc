// Where: the coordinates of the elements that are not zero.

#include <algorithm>
#include <array>
#include <numeric>

#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr double kCyclesToTest = 0.5;
constexpr double kCyclesToList = 3;

// The input is counted and listed in at most so many blocks.
constexpr int64_t kMaxBlocks = 64;
constexpr int64_t kMinBlockSize = 4096;

absl::Status CheckRank(const Shape& input) {
  if (!input.has_rank() || input.rank() > 0) return absl::OkStatus();
  return InvalidArgument("the input must not be a scalar");
}

absl::Status WhereShape(const ShapeContext& context) {
  const Shape& input = context.inputs[0];
  context.outputs[0] = {kUnknownDim,
                        input.has_rank() ? input.rank() : kUnknownDim};
  return CheckRank(input);
}

absl::StatusOr<Tensor> NonZeroMask(const KernelContext& context,
                                   const Tensor& input) {
  if (input.dtype() == DType::kBool) return input;
  ASSIGN_OR_RETURN(Tensor mask,
                   context.AllocateTemporary(DType::kBool, input.shape()));
  RETURN_IF_ERROR(VisitDType(kNumberTypes, input.dtype(), [&]<typename T>() {
    const T* x = input.data<T>();
    bool* y = mask.mutable_data<bool>();
    context.pool().ParallelFor(input.num_elements(), kCyclesToTest,
                               [&](int64_t begin, int64_t end) {
                                 for (int64_t i = begin; i < end; ++i)
                                   y[i] = x[i] != T{};
                               });
    return absl::OkStatus();
  }));
  return mask;
}

// Writes the coordinates of the true elements in [begin, end).
void ListCoordinates(const Tensor& mask, int64_t begin, int64_t end,
                     int64_t* output) {
  const int last = mask.rank() - 1;
  Dims at(mask.rank());
  int64_t rest = begin;
  for (int axis = last; axis >= 0; --axis) {
    at[axis] = rest % mask.dim(axis);
    rest /= mask.dim(axis);
  }
  for (int64_t i = begin; i < end; ++i) {
    if (mask.data<uint8_t>()[i] != 0) {
      for (const int64_t coordinate : at) *output++ = coordinate;
    }
    for (int axis = last; ++at[axis] == mask.dim(axis) && axis > 0; --axis)
      at[axis] = 0;
  }
}

absl::Status Where(KernelContext& context) {
  RETURN_IF_ERROR(CheckRank(context.input(0).shape()));
  ASSIGN_OR_RETURN(const Tensor mask, NonZeroMask(context, context.input(0)));
  const int64_t size = mask.num_elements();
  const int64_t block_size = std::max(kMinBlockSize, size / kMaxBlocks + 1);
  const int64_t blocks = (size + block_size - 1) / block_size;
  const auto for_each_block =
      [&](double cycles_each,
          absl::FunctionRef<void(int64_t, int64_t, int64_t)> visit) {
        context.pool().ParallelFor(
            blocks, cycles_each * static_cast<double>(block_size),
            [&](int64_t first, int64_t end) {
              for (int64_t block = first; block < end; ++block) {
                visit(block, block * block_size,
                      std::min(size, (block + 1) * block_size));
              }
            });
      };

  // How many true elements come before each block.
  std::array<int64_t, kMaxBlocks + 1> before = {};
  for_each_block(kCyclesToTest, [&](int64_t block, int64_t begin, int64_t end) {
    const auto* bytes = mask.data<uint8_t>();
    before[block + 1] = end - begin - std::count(bytes + begin, bytes + end, 0);
  });
  std::partial_sum(before.begin(), before.end(), before.begin());

  ASSIGN_OR_RETURN(
      Tensor * output,
      context.AllocateOutput(0, DType::kInt64, {before.back(), mask.rank()}));
  for_each_block(kCyclesToList, [&](int64_t block, int64_t begin, int64_t end) {
    if (before[block + 1] == before[block]) return;
    ListCoordinates(
        mask, begin, end,
        output->mutable_data<int64_t>() + before[block] * mask.rank());
  });
  return absl::OkStatus();
}

const OpRegistration kOps = {
    {.name = "Where",
     .signature = "(input: T) -> (index: int64)",
     .attrs = "T: type = bool",
     .shape = WhereShape,
     .cost = FlopsPerInput<1>,
     .cpu = FromFunction<Where>},
};

}  // namespace
}  // namespace stepscope
