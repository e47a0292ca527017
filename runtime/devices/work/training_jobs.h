// Jobs that draw random numbers and update variables, with the very code that
// the CPU's kernels use.

#ifndef STEPSCOPE_RUNTIME_DEVICES_WORK_TRAINING_JOBS_H_
#define STEPSCOPE_RUNTIME_DEVICES_WORK_TRAINING_JOBS_H_

#include "runtime/devices/work/device_array.h"
#include "runtime/devices/work/scalar_ops.h"
#include "runtime/ops/portable/distributions.h"
#include "runtime/ops/portable/update_rules.h"

namespace stepscope {

// Each index draws one group of four floats.
template <typename Distribution>
struct RandomJob {
  static constexpr const char* kName = "random";

  STEPSCOPE_PORTABLE void operator()(int64_t index) const {
    const auto word = [&](int i) { return Resolve<uint64_t>(state)[i]; };
    Philox random =
        (state != nullptr ? Philox(word(0), word(2), word(1)) : start)
            .Skipped(index * Distribution::kBlocksPerGroup);
    const SampleGroup<float> group = Distribution().Draw(random);
    for (int j = 0; j < 4 && 4 * index + j < samples; ++j)
      output.Store(4 * index + j, group[j]);
  }

  int64_t count;
  int64_t samples;
  Philox start;
  DeviceArray output;
  // If this is set, it replaces `start`. It holds the key, and then the low and
  // high halves of the counter.
  const void* state = nullptr;
};

// The rate and its kin are read on the GPU, which may have computed them.
template <typename Rule>
struct OptimiserJob {
  static constexpr const char* kName = "optimiser";
  static constexpr int kSlots = CountWords(Rule::kState);
  static constexpr int kScalars = CountWords(Rule::kOperands) - 1;

  STEPSCOPE_PORTABLE void operator()(int64_t i) const {
    if (gradient.dtype == DType::kFloat64) {
      Update<double>(i);
    } else {
      Update<float>(i);
    }
  }

  template <typename Value>
  STEPSCOPE_PORTABLE void Update(int64_t i) const {
    Values<Value, kSlots> values;
    Values<Value, kScalars> settings;
    const auto load = [](const DeviceArray& array, int64_t at) {
      return NoDenormal(array.Load<Value>(at));
    };
    for (int s = 0; s < kSlots; ++s) values[s] = load(state[s], i);
    for (int s = 0; s < kScalars; ++s) settings[s] = load(scalars[s], 0);
    Rule::Apply(values, load(gradient, i), settings, flag);
    for (int s = 0; s < kSlots; ++s) state[s].Store(i, NoDenormal(values[s]));
  }

  int64_t count = 0;
  std::array<DeviceArray, kSlots> state = {};
  std::array<DeviceArray, kScalars> scalars = {};
  DeviceArray gradient;
  bool flag = false;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_WORK_TRAINING_JOBS_H_
