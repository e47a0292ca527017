#include "runtime/kernels/random/generator_state.h"

#include "runtime/kernels/random/source.h"
#include "runtime/ops/portable/distributions.h"
#include "runtime/ops/variable.h"

namespace stepscope {

absl::StatusOr<Tensor> ReadAndSkip(const KernelContext& context,
                                   int64_t algorithm, uint64_t samples) {
  if (algorithm != kPhiloxAlgorithm)
    return InvalidArgument("the algorithm must be 1 (Philox), not ", algorithm);
  ASSIGN_OR_RETURN(Variable * variable, ObjectOf<Variable>(context.input(0)));
  Tensor before;
  RETURN_IF_ERROR(Variable::Modify(
      {variable}, DType::kInt64, context.resources().allocator,
      context.resources().device_observer, [&](absl::Span<Tensor> values) {
        if (values[0].rank() != 1 || values[0].dim(0) < 3)
          return InvalidArgument(
              "the state must be a vector of at least 3 numbers, not ",
              values[0].shape());
        int64_t* state = values[0].mutable_data<int64_t>();
        before = Tensor::Vector<int64_t>({state, state + 3});
        const auto [key, low, high] = Philox(state[2], state[1], state[0])
                                          .Skipped(samples * kBlocksPerSample)
                                          .State();
        state[0] = static_cast<int64_t>(low);
        state[1] = static_cast<int64_t>(high);
        return absl::OkStatus();
      }));
  return before;
}

}  // namespace stepscope
