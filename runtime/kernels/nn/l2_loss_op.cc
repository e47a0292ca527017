// L2Loss: half the sum of the squares.

#include <array>
#include <numeric>

#include "runtime/kernels/nn/precision.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// Fixed, so that the result does not depend on the number of threads.
constexpr int64_t kBlocks = 64;

template <typename T>
double SumOfSquares(const T* values, int64_t count) {
  // Independent sums, which the compiler may keep in vector registers.
  constexpr int64_t kLanes = 8;
  std::array<double, kLanes> sums = {};
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    for (int64_t lane = 0; lane < kLanes; ++lane)
      sums[lane] += values[i + lane] * values[i + lane];
  }
  for (; i < count; ++i) sums[0] += values[i] * values[i];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

absl::Status L2Loss(KernelContext& context) {
  const DType dtype = context.input(0).dtype();
  ASSIGN_OR_RETURN(const Tensor t, CastTo(ComputeType(dtype), context.input(0),
                                          context.resources()));
  ASSIGN_OR_RETURN(Tensor loss, context.AllocateTemporary(t.dtype(), {}));
  const int64_t count = t.num_elements();
  return VisitDType(Types<float, double>(), t.dtype(), [&]<typename T>() {
    std::array<double, kBlocks> sums = {};
    context.pool().ParallelFor(
        kBlocks, static_cast<double>(count) / kBlocks,
        [&](int64_t begin, int64_t end) {
          for (int64_t block = begin; block < end; ++block) {
            const int64_t first = count * block / kBlocks;
            sums[block] = SumOfSquares(t.data<T>() + first,
                                       count * (block + 1) / kBlocks - first);
          }
        });
    *loss.mutable_data<T>() =
        std::accumulate(sums.begin(), sums.end(), 0.0) / 2;
    return SetOutputAs(context, 0, dtype, loss);
  });
}

const OpRegistration kOps = {
    {.name = "L2Loss",
     .signature = "(t: T) -> (output: T)",
     .attrs = "T: type",
     .shape = ScalarShape,
     .cost = FlopsPerInput<2>,
     .cpu = FromFunction<L2Loss>},
};

}  // namespace
}  // namespace stepscope
