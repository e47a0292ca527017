// Jobs that fold a tensor [outer, length, inner] along its middle axis.

#ifndef STEPSCOPE_RUNTIME_DEVICES_WORK_FOLD_JOBS_H_
#define STEPSCOPE_RUNTIME_DEVICES_WORK_FOLD_JOBS_H_

#include <cstring>

#include "runtime/devices/work/device_array.h"
#include "runtime/devices/work/scalar_ops.h"

namespace stepscope {

// One of kAdd, kMul, kMaximum and kMinimum.
template <typename Value>
struct Joiner {
  STEPSCOPE_PORTABLE Value operator()(Value x, Value y) const {
    if (op == ScalarOp::kAdd) return Plus(x, y);
    if (op == ScalarOp::kMul) return Times(x, y);
    return op == ScalarOp::kMaximum ? Larger(x, y) : Smaller(x, y);
  }

  ScalarOp op = ScalarOp::kAdd;
};

// Folds each of `parts` stretches of the axis, into [outer, parts, inner].
template <typename Value>
struct FoldJob {
  static constexpr const char* kName = "fold";

  STEPSCOPE_PORTABLE void operator()(int64_t index) const {
    Finish(index, FoldShare(index, 0, 1));
  }

  // Every `step`th element of the stretch, from `first` on.
  STEPSCOPE_PORTABLE Value FoldShare(int64_t index, int first, int step) const {
    const int64_t line = index / inner;
    const int64_t origin = line / parts * total * inner + index % inner;
    const int64_t begin = line % parts * length;
    const int64_t end = Smaller(begin + length, total);
    Value result = identity;
    for (int64_t j = begin + first; j < end; j += step)
      result = join(result, NoDenormal(input.Load<Value>(origin + j * inner)));
    return result;
  }

  STEPSCOPE_PORTABLE void Finish(int64_t index, Value result) const {
    output.Store(index, NoDenormal(result / divisor));
  }

  int64_t count = 0;
  // Of a stretch, and of the whole axis.
  int64_t length = 0;
  int64_t total = 0;
  int64_t parts = 1;
  int64_t inner = 1;
  Joiner<Value> join;
  Value identity = 0;
  Value divisor = 1;
  DeviceArray input;
  DeviceArray output;
};

// The same with a block for each stretch, for when its elements are adjacent.
template <typename Value>
struct BlockFoldJob : FoldJob<Value> {
  static constexpr const char* kName = "fold_rows";
  static constexpr bool kIsForBlocks = true;

  template <typename Block>
  STEPSCOPE_PORTABLE void operator()(int64_t index, Block& block) const {
    const Value result = block.Reduce(
        this->FoldShare(index, block.rank(), block.size()), this->join);
    if (block.rank() == 0) this->Finish(index, result);
  }
};

// Running sums or products.
struct ScanJob {
  static constexpr const char* kName = "scan";
  static constexpr bool kIsForBlocks = true;

  template <typename Block>
  STEPSCOPE_PORTABLE void operator()(int64_t line, Block& block) const {
    const int64_t origin = line / inner * length * inner + line % inner;
    const float identity = join.op == ScalarOp::kAdd ? 0 : 1;
    float carried = identity;
    for (int64_t first = 0; first < length; first += block.size()) {
      const int64_t j = first + block.rank();
      const int64_t at = origin + (reverse ? length - 1 - j : j) * inner;
      const float value = j < length ? input.Load(at) : identity;
      float all = identity;
      const float before =
          join(carried, block.Scan(value, identity, join, all));
      if (j < length)
        output.Store(at, exclusive ? before : join(before, value));
      carried = join(carried, all);
    }
  }

  int64_t count = 0;
  int64_t length = 0;
  int64_t inner = 1;
  Joiner<float> join;
  bool exclusive = false;
  bool reverse = false;
  DeviceArray input;
  DeviceArray output;
};

// The first place of the greatest of sign * x. NaN never wins.
struct ArgExtremeJob {
  static constexpr const char* kName = "arg_extreme";
  static constexpr bool kIsForBlocks = true;

  struct Candidate {
    float value;
    int64_t place;
  };
  struct Better {
    STEPSCOPE_PORTABLE Candidate operator()(Candidate a, Candidate b) const {
      return b.value > a.value || (b.value == a.value && b.place < a.place) ? b
                                                                            : a;
    }
  };

  template <typename Block>
  STEPSCOPE_PORTABLE void operator()(int64_t line, Block& block) const {
    const int64_t origin = line / inner * length * inner + line % inner;
    Candidate best = {-INFINITY, 0};
    for (int64_t j = block.rank(); j < length; j += block.size())
      best = Better()(best, {sign * input.Load(origin + j * inner), j});
    best = block.Reduce(best, Better());
    if (block.rank() == 0) output.Store(line, best.place);
  }

  int64_t count = 0;
  int64_t length = 0;
  int64_t inner = 1;
  float sign = 1;
  DeviceArray input;
  DeviceArray output;
};

// Keys whose rising order puts a row's NaNs first, then its values from the
// highest down, and equal ones by their place, which is their lower half.
struct RankKeysJob {
  static constexpr const char* kName = "rank_keys";

  STEPSCOPE_PORTABLE void operator()(int64_t i) const {
    // Adding zero turns -0 into 0.
    const float value = input.Load(i) + 0.F;
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof(bits));
    const uint32_t falling = std::isnan(value)          ? 0
                             : (bits & kFloatSign) != 0 ? bits
                                                        : ~bits & ~kFloatSign;
    Resolve<uint64_t>(keys)[i] = uint64_t{falling} << 32 | i % length;
  }

  int64_t count = 0;
  int64_t length = 0;
  DeviceArray input;
  const void* keys = nullptr;
};

// Takes the first k of each row of those keys, once they are sorted.
struct TakeTopJob {
  static constexpr const char* kName = "take_top";

  STEPSCOPE_PORTABLE void operator()(int64_t i) const {
    const int64_t origin = i / k * length;
    const int64_t place =
        static_cast<uint32_t>(Resolve<uint64_t>(keys)[origin + i % k]);
    values.Store(i, input.Load(origin + place));
    places.Store(i, place);
  }

  int64_t count = 0;
  int64_t length = 0;
  int64_t k = 1;
  const void* keys = nullptr;
  DeviceArray input;
  DeviceArray values;
  DeviceArray places;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_WORK_FOLD_JOBS_H_
