// Finds the largest of any stretch of a fixed list, in logarithmic time.

#ifndef STEPSCOPE_GUI_MODELS_RANGE_MAX_H_
#define STEPSCOPE_GUI_MODELS_RANGE_MAX_H_

#include <cstdint>
#include <utility>
#include <vector>

namespace stepscope::gui {

class RangeMax {
 public:
  RangeMax() = default;
  explicit RangeMax(std::vector<int64_t> values)
      : values_(std::move(values)), tree_(2 * values_.size()) {
    const int count = static_cast<int>(values_.size());
    for (int i = 0; i < count; ++i) tree_[count + i] = i;
    for (int i = count - 1; i > 0; --i)
      tree_[i] = Larger(tree_[2 * i], tree_[2 * i + 1]);
  }

  // The index of a largest value in [first, limit), which is not empty.
  int Find(int first, int limit) const {
    const int count = static_cast<int>(values_.size());
    int best = first;
    for (first += count, limit += count; first < limit;
         first /= 2, limit /= 2) {
      if (first % 2 == 1) best = Larger(best, tree_[first++]);
      if (limit % 2 == 1) best = Larger(best, tree_[--limit]);
    }
    return best;
  }

 private:
  int Larger(int a, int b) const { return values_[b] > values_[a] ? b : a; }

  std::vector<int64_t> values_;
  // A segment tree of indices, with the leaves in its second half.
  std::vector<int> tree_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_RANGE_MAX_H_
