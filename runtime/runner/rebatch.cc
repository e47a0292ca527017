#include "runtime/runner/rebatch.h"

#include "runtime/core/intra_op_pool.h"
#include "runtime/core/status_macros.h"
#include "runtime/ops/evaluate.h"

namespace stepscope {

absl::StatusOr<Tensor> Rebatch(const Tensor& batch, int64_t rows,
                               Allocator& allocator) {
  ASSIGN_OR_RETURN(Tensor indices,
                   Tensor::Create(DType::kInt64, {rows}, allocator));
  for (int64_t i = 0; i < rows; ++i)
    indices.mutable_values<int64_t>()[i] = i % batch.shape()[0];
  ASSIGN_OR_RETURN(const auto pool, IntraOpPool::Create(1));
  Cancellation never;
  ASSIGN_OR_RETURN(
      std::vector<Tensor> gathered,
      Evaluate("Gather", {}, {batch, indices}, {allocator, *pool, never}));
  return std::move(gathered[0]);
}

}  // namespace stepscope
