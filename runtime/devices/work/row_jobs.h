// Jobs that normalise each row of a matrix, with a block for each row.

#ifndef STEPSCOPE_RUNTIME_DEVICES_WORK_ROW_JOBS_H_
#define STEPSCOPE_RUNTIME_DEVICES_WORK_ROW_JOBS_H_

#include "runtime/devices/work/fold_jobs.h"

namespace stepscope {

struct RowJob {
  static constexpr bool kIsForBlocks = true;

  // Joins term(i) over the elements i of the row.
  template <typename Block, typename Term>
  STEPSCOPE_PORTABLE float Fold(ScalarOp op, int64_t row, Block& block,
                                const Term& term) const {
    const Joiner<float> join{op};
    float result = op == ScalarOp::kAdd ? 0 : -INFINITY;
    for (int64_t j = block.rank(); j < length; j += block.size())
      result = join(result, term(row * length + j));
    return block.Reduce(result, join);
  }

  struct Exponentials {
    float highest;
    // Of exp(x - highest).
    float sum;
  };

  template <typename Block>
  STEPSCOPE_PORTABLE Exponentials SumExponentials(int64_t row,
                                                  Block& block) const {
    const float highest = Fold(ScalarOp::kMaximum, row, block,
                               [&](int64_t i) { return input.Load(i); });
    return {highest, Fold(ScalarOp::kAdd, row, block, [&](int64_t i) {
              return std::exp(input.Load(i) - highest);
            })};
  }

  int64_t count = 0;
  int64_t length = 0;
  DeviceArray input;
  // It may be the input.
  DeviceArray output;
};

struct SoftmaxJob : RowJob {
  static constexpr const char* kName = "softmax";

  template <typename Block>
  STEPSCOPE_PORTABLE void operator()(int64_t row, Block& block) const {
    const Exponentials all = SumExponentials(row, block);
    for (int64_t j = block.rank(); j < length; j += block.size()) {
      const float shifted = input.Load(row * length + j) - all.highest;
      output.Store(row * length + j, is_log ? shifted - std::log(all.sum)
                                            : std::exp(shifted) / all.sum);
    }
  }

  bool is_log = false;
};

// The output is the gradient. A class that is out of range makes NaN.
struct CrossEntropyJob : RowJob {
  static constexpr const char* kName = "cross_entropy";

  template <typename Block>
  STEPSCOPE_PORTABLE void operator()(int64_t row, Block& block) const {
    const Exponentials all = SumExponentials(row, block);
    const int64_t wanted = is_sparse ? labels.Load<int64_t>(row) : 0;
    const float loss = Fold(ScalarOp::kAdd, row, block, [&](int64_t i) {
      const float shifted = input.Load(i) - all.highest;
      float label = i == row * length + wanted ? 1 : 0;
      if (wanted < 0 || wanted >= length) label = NAN;
      if (!is_sparse) label = labels.Load(i);
      output.Store(i, std::exp(shifted) / all.sum - label);
      return is_sparse && label == 0 ? 0
                                     : label * (std::log(all.sum) - shifted);
    });
    if (block.rank() == 0) losses.Store(row, loss);
  }

  bool is_sparse = false;
  DeviceArray labels;
  DeviceArray losses;
};

struct LayerNormJob : RowJob {
  static constexpr const char* kName = "layer_norm";

  template <typename Block>
  STEPSCOPE_PORTABLE void operator()(int64_t row, Block& block) const {
    const auto n = static_cast<float>(length);
    const float mean = Fold(ScalarOp::kAdd, row, block,
                            [&](int64_t i) { return input.Load(i); }) /
                       n;
    const float squares = Fold(ScalarOp::kAdd, row, block, [&](int64_t i) {
      return (input.Load(i) - mean) * (input.Load(i) - mean);
    });
    const float inverse = 1 / std::sqrt(squares / n + epsilon);
    for (int64_t j = block.rank(); j < length; j += block.size()) {
      const int64_t i = row * length + j;
      const float factor = inverse * scale.Load(j);
      // The graph's own product with the mean may overflow, and leave a NaN.
      const bool may_overflow =
          multiplies_mean_apart && !(std::fabs(mean * factor) < 1e37F);
      output.Store(
          i, may_overflow
                 ? input.Load(i) * factor + (shift.Load(j) - mean * factor)
                 : (input.Load(i) - mean) * inverse * scale.Load(j) +
                       shift.Load(j));
    }
  }

  float epsilon = 0;
  DeviceArray scale;
  DeviceArray shift;
  bool multiplies_mean_apart = false;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_WORK_ROW_JOBS_H_
