// Jobs in which each element of the result comes from one element of each
// operand.

#ifndef STEPSCOPE_RUNTIME_DEVICES_WORK_MAP_JOBS_H_
#define STEPSCOPE_RUNTIME_DEVICES_WORK_MAP_JOBS_H_

#include <array>

#include "runtime/devices/work/device_array.h"
#include "runtime/devices/work/scalar_ops.h"

namespace stepscope {

// Broadcasts its inputs, runs the steps of a scalar program on them, and stores
// the last step's result. The output may be an input that is not broadcast.
template <typename Value, int kInputs, int kSteps>
struct MapJob {
  static constexpr const char* kName =
      kSteps == 1 || std::is_integral_v<Value> ? "map" : "fused_map";
  static constexpr int kMaxInputs = kInputs;
  static constexpr int kMaxSteps = kSteps;

  struct Input {
    DeviceArray array;
    std::array<int64_t, kMaxJobAxes> strides = {};
  };

  STEPSCOPE_PORTABLE void operator()(int64_t index) const {
    std::array<int64_t, kInputs> offsets = {};
    int64_t rest = index;
    for (int axis = rank - 1; axis >= 0; --axis) {
      const int64_t outer = axis > 0 ? rest / sizes[axis] : 0;
      const int64_t position = rest - outer * sizes[axis];
      for (int i = 0; i < kInputs && i < num_inputs; ++i)
        offsets[i] += position * inputs[i].strides[axis];
      rest = outer;
    }
    std::array<Value, kInputs + kSteps> values;
    // A step reads three operands, even if its primitive has fewer.
    values[0] = values[1] = values[2] = 0;
    for (int i = 0; i < kInputs && i < num_inputs; ++i)
      values[i] = inputs[i].array.template Load<Value>(offsets[i]);
    if constexpr (kSteps == 1) {
      // Fixed positions keep the values in registers.
      const auto operand = [&](int i) {
        const int place = steps[0].operands[i];
        if (place == kImmediate) return static_cast<Value>(steps[0].constant);
        return place == 0 ? values[0] : place == 1 ? values[1] : values[2];
      };
      output.Store(index,
                   ApplyInJob(steps[0].op, operand(0), operand(1), operand(2)));
    } else {
      output.Store(index, RunSteps(steps.data(), num_steps, values.data(),
                                   num_inputs, output.dtype));
    }
  }

  int64_t count = 0;
  int rank = 0;
  int num_inputs = 0;
  int num_steps = 0;
  std::array<int64_t, kMaxJobAxes> sizes = {};
  std::array<Input, kInputs> inputs = {};
  std::array<ScalarStep, kSteps> steps = {};
  DeviceArray output;
};

// The smallest job that holds a program is the fastest.
using FloatMapJob = MapJob<float, 3, 1>;
using ShortMapJob = MapJob<float, 3, ScalarProgram::kMaxSteps>;
using IntegerMapJob = MapJob<int64_t, 3, ScalarProgram::kMaxSteps>;
// These two hold as much as _FusedElementwise can have.
using FusedMapJob = MapJob<float, 17, 64>;
using DoubleMapJob = MapJob<double, 17, 64>;

// Element i is first + i * step.
struct SequenceJob {
  static constexpr const char* kName = "sequence";

  STEPSCOPE_PORTABLE void operator()(int64_t i) const {
    output.Store(i, first + i * step);
  }

  int64_t count = 0;
  int64_t first = 0;
  int64_t step = 1;
  DeviceArray output;
};

// Rounds float32 to the nearest TF32 number, with ties away from zero. A finite
// number stays finite.
struct RoundToTf32Job {
  static constexpr const char* kName = "round_to_tf32";

  STEPSCOPE_PORTABLE void operator()(int64_t i) const {
    constexpr uint32_t kExponent = 0x7F800000;
    constexpr uint32_t kKept = 0xFFFFE000;
    const uint32_t bits = Resolve<uint32_t>(input)[i];
    const uint32_t nearest = (bits + 0x1000) & kKept;
    Resolve<uint32_t>(output)[i] = (bits & kExponent) == kExponent ? bits
                                   : (nearest & kExponent) == kExponent
                                       ? bits & kKept
                                       : nearest;
  }

  int64_t count = 0;
  const void* input = nullptr;
  const void* output = nullptr;
};

// activation(steps(product) + addend), with the channels on the last axis. See
// ops/contraction.h.
struct EpilogueJob {
  static constexpr const char* kName = "epilogue";

  STEPSCOPE_PORTABLE void operator()(int64_t i) const {
    float value = product.Load(i);
    for (int step = 0; step < num_steps; ++step) {
      const float operand = operands.Load(step * channels + i % channels);
      const auto kind = static_cast<char>(steps >> (8 * step));
      value = ApplyInJob(kind == '+'   ? ScalarOp::kAdd
                         : kind == '*' ? ScalarOp::kMul
                                       : ScalarOp::kDiv,
                         value, operand);
    }
    if (addend.address != nullptr) value += addend.Load(i);
    output.Store(i, RunProgram(activation, value));
  }

  int64_t count = 0;
  int64_t channels = 1;
  DeviceArray product;
  int num_steps = 0;
  // A byte for each, from the lowest on.
  uint64_t steps = 0;
  DeviceArray operands;
  // May be absent.
  DeviceArray addend;
  ScalarProgram activation;
  DeviceArray output;
};

// Turns what cuDNN saves of a batch into what FusedBatchNorm gives.
struct BatchStatisticsJob {
  static constexpr const char* kName = "batch_statistics";

  STEPSCOPE_PORTABLE void operator()(int64_t c) const {
    const float inverse = variance.Load(c);
    const float biased = Larger(1 / (inverse * inverse) - epsilon, 0.F);
    variance.Store(c, biased);
    running_mean.Store(c, Blend(mean.Load(c), old_mean, c));
    running_variance.Store(c, Blend(biased * correction, old_variance, c));
  }

  STEPSCOPE_PORTABLE float Blend(float batch, DeviceArray old,
                                 int64_t c) const {
    return new_share == 1 ? batch
                          : new_share * batch + (1 - new_share) * old.Load(c);
  }

  int64_t count = 0;
  float epsilon = 0;
  // Bessel's.
  float correction = 1;
  float new_share = 1;
  DeviceArray mean;
  // It comes in as 1 / sqrt(variance + epsilon).
  DeviceArray variance;
  DeviceArray old_mean;
  DeviceArray old_variance;
  DeviceArray running_mean;
  DeviceArray running_variance;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_WORK_MAP_JOBS_H_
