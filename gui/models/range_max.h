// Finds the largest of any stretch of a fixed list, in logarithmic time.

#ifndef STEPSCOPE_GUI_MODELS_RANGE_MAX_H_
#define STEPSCOPE_GUI_MODELS_RANGE_MAX_H_

#include <algorithm>
#include <cstdint>
#include <vector>

namespace stepscope::gui {

// It holds no values. Each call takes `value_at`, which maps an index to its
// value and must always give the same values.
class RangeMax {
 public:
  RangeMax() = default;
  template <typename ValueAt>
  RangeMax(int count, const ValueAt& value_at)
      : blocks_(count / kBlock), tree_(2 * static_cast<size_t>(blocks_)) {
    for (int i = 0; i < blocks_; ++i)
      tree_[blocks_ + i] =
          Scan(i * kBlock, i * kBlock, (i + 1) * kBlock, value_at);
    for (int i = blocks_ - 1; i > 0; --i)
      tree_[i] = Larger(tree_[2 * i], tree_[2 * i + 1], value_at);
  }

  // The first index of the largest value in [first, limit), which is not empty.
  template <typename ValueAt>
  int Find(int first, int limit, const ValueAt& value_at) const {
    int left = (first + kBlock - 1) / kBlock;
    int right = limit / kBlock;
    if (left >= right) return Scan(first, first, limit, value_at);
    int best = Scan(first, first, left * kBlock, value_at);
    best = Scan(best, right * kBlock, limit, value_at);
    for (left += blocks_, right += blocks_; left < right;
         left /= 2, right /= 2) {
      if (left % 2 == 1) best = Larger(best, tree_[left++], value_at);
      if (right % 2 == 1) best = Larger(best, tree_[--right], value_at);
    }
    return best;
  }

 private:
  static constexpr int kBlock = 8;

  template <typename ValueAt>
  static int Larger(int a, int b, const ValueAt& value_at) {
    const int64_t first = value_at(a);
    const int64_t second = value_at(b);
    return first == second ? std::min(a, b) : second > first ? b : a;
  }

  template <typename ValueAt>
  static int Scan(int best, int first, int limit, const ValueAt& value_at) {
    for (int i = first; i < limit; ++i) best = Larger(best, i, value_at);
    return best;
  }

  int blocks_ = 0;
  // A segment tree of indices. Its second half has a leaf for each whole block.
  std::vector<int> tree_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_RANGE_MAX_H_
