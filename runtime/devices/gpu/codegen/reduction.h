// The pieces from which kernels with reductions are printed.
//
// A thread whose share would lie past the end takes the last element again, and
// neither joins nor writes it. All threads thus reach each shuffle and barrier,
// and what they have loaded stays in scope.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_REDUCTION_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_REDUCTION_H_

#include <string>
#include <string_view>

#include "runtime/devices/gpu/codegen/value_printer.h"

namespace stepscope {

inline constexpr int kWarpThreads = 32;

// How the terms of one result are joined. An accumulator is a variable's name.
struct Reduction {
  // The value is a Reduce.
  static Reduction Of(const GpuValue& value);

  std::string_view type() const;
  std::string DeclareAccumulator(CodeWriter& code) const;
  void Join(CodeWriter& code, const std::string& accumulator,
            const std::string& term, const Condition& condition = {}) const;
  // Joins the accumulators of those lanes of a warp whose numbers differ only
  // in the bits from `low` to below `high`. Each lane gets the result.
  void JoinLanes(CodeWriter& code, const std::string& accumulator, int low,
                 int high) const;
  // Returns the join of `count` elements of an array, from `first` on.
  std::string JoinArray(CodeWriter& code, std::string_view array,
                        const Index& first, int64_t stride,
                        int64_t count) const;

  ScalarOp join = ScalarOp::kAdd;
  DType dtype = DType::kFloat32;
};

// An index that has been kept below a limit.
struct Clamped {
  static Clamped Below(CodeWriter& code, const Index& index, int64_t limit);

  Index index;
  // Whether the index was below the limit already.
  Condition is_own;
};

// Deals [0, count) out among threads in turn, and prints a loop over the share
// of the thread `rank`. The body gets up to `batch` of its indices at a time,
// so that their loads overlap. If one batch is enough, there is no loop or
// scope.
void ForEachShare(CodeWriter& code, int64_t count, const Index& rank,
                  int64_t threads, int64_t batch,
                  absl::FunctionRef<void(absl::Span<const Clamped>)> body);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_REDUCTION_H_
