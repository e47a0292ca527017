// Pairs each output pixel with the input pixels under its window, for the loops
// that stand in where oneDNN has no primitive.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_TAP_RUNS_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_TAP_RUNS_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "runtime/core/intra_op_pool.h"
#include "runtime/kernels/nn/window.h"

namespace stepscope {

// Adjacent pixels of an output row, and the input pixels that one tap of the
// window reads for them, none in the padding. Pixels count through the batch.
struct TapRun {
  int64_t input;
  int64_t output;
  int64_t count;
  // From one input pixel to the next.
  int64_t step;
  // Row-major in the window.
  int64_t tap;

  // Calls `visit(input element, output element, channel)`, for tensors with the
  // channels last.
  template <typename Visit>
  void ForEachElement(int64_t channels, const Visit& visit) const {
    for (int64_t i = 0; i < count; ++i) {
      const int64_t from = (input + i * step) * channels;
      const int64_t to = (output + i) * channels;
      for (int64_t c = 0; c < channels; ++c) visit(from + c, to + c, c);
    }
  }
};

using VisitRun = absl::FunctionRef<void(const TapRun&)>;

// Covers a range of the output rows, which count through the batch. Each output
// pixel meets its taps in ascending order. The tensors must not be empty.
void ForEachRun(const Geometry& geometry, int64_t first_row, int64_t end_row,
                VisitRun visit);

// The tensor that the visitor writes, which threads must not share.
enum class Writes { kOutput, kInput };

// Covers all rows. `cycles_each` is for one tap and one pixel.
void ForEachRun(const Geometry& geometry, Writes writes, IntraOpPool& pool,
                int64_t cycles_each, VisitRun visit);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_NN_TAP_RUNS_H_
