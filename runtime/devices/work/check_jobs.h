// Jobs that make seeded data and compare two results, so that checking a kernel
// moves only a few numbers to the host.

#ifndef STEPSCOPE_RUNTIME_DEVICES_WORK_CHECK_JOBS_H_
#define STEPSCOPE_RUNTIME_DEVICES_WORK_CHECK_JOBS_H_

#include <array>
#include <cmath>

#include "runtime/devices/work/device_array.h"

namespace stepscope {

// Fills an array with numbers that are uniform in [low, high). An integer dtype
// drops their fractions.
struct SeedJob {
  static constexpr const char* kName = "seed";

  struct Planted {
    // A negative place plants nothing.
    int64_t place = -1;
    double value = 0;
  };

  STEPSCOPE_PORTABLE void operator()(int64_t i) const {
    // This is SplitMix64.
    uint64_t bits = seed + static_cast<uint64_t>(i) * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    bits ^= bits >> 31;
    double value =
        low + (high - low) * 0x1p-53 * static_cast<double>(bits >> 11);
    if (output.dtype == DType::kBool) value = static_cast<double>(bits & 1);
    for (const Planted& each : planted) {
      if (each.place == i) value = each.value;
    }
    output.Store(i, value);
  }

  int64_t count = 0;
  uint64_t seed = 0;
  double low = 0;
  double high = 1;
  std::array<Planted, 4> planted = {};
  DeviceArray output;
};

// What a TallyJob counts over the elements of two arrays.
struct Tally {
  // This counts the expected elements that are NaN or infinite.
  double not_finite = 0;
  // These count the other expected elements that are not zero, and sum the
  // logarithms of their magnitudes.
  double nonzero = 0;
  double log_magnitudes = 0;
  // These count the pairs that differ in NaN or infinity, and the finite pairs
  // that differ by more than the tolerance.
  double misplaced = 0;
  double distant = 0;
};

// Adds to a Tally. Each index takes every `count`th element.
struct TallyJob {
  static constexpr const char* kName = "tally";

  STEPSCOPE_PORTABLE void operator()(int64_t index) const {
    double typical = 0;
    if (earlier != nullptr) {
      const Tally& before = *Resolve<Tally>(earlier);
      if (before.nonzero > 0)
        typical = std::exp(before.log_magnitudes / before.nonzero);
    }
    Tally own;
    for (int64_t i = index; i < elements; i += count) Count(i, typical, own);
    Tally& all = *Resolve<Tally>(tally);
    Add(all.not_finite, own.not_finite);
    Add(all.nonzero, own.nonzero);
    Add(all.log_magnitudes, own.log_magnitudes);
    Add(all.misplaced, own.misplaced);
    Add(all.distant, own.distant);
  }

  STEPSCOPE_PORTABLE void Count(int64_t i, double typical, Tally& own) const {
    if (tolerance == 0) {
      own.distant += expected.Load<int64_t>(i) != actual.Load<int64_t>(i);
      return;
    }
    const auto wanted = expected.Load<double>(i);
    const auto got = actual.Load<double>(i);
    if (!std::isfinite(wanted)) {
      own.not_finite += 1;
      const bool is_same = std::isnan(wanted) ? std::isnan(got) : wanted == got;
      own.misplaced += tells_nan_from_infinity ? !is_same : std::isfinite(got);
      return;
    }
    if (earlier == nullptr && wanted != 0) {
      own.nonzero += 1;
      own.log_magnitudes += std::log(std::abs(wanted));
    }
    if (!std::isfinite(got)) {
      own.misplaced += 1;
    } else if (std::abs(got - wanted) >
               least_error + tolerance * (std::abs(wanted) + typical)) {
      own.distant += 1;
    }
  }

  STEPSCOPE_PORTABLE static void Add(double& total, double share) {
#ifdef __CUDA_ARCH__
    if (share != 0) atomicAdd(&total, share);
#else
    total += share;
#endif
  }

  int64_t count = 0;
  int64_t elements = 0;
  DeviceArray expected;
  DeviceArray actual;
  // This is 0 for integers, which must be equal. Floats may differ by this
  // share of the expected magnitude plus the typical one, and by `least_error`.
  double tolerance = 0;
  double least_error = 0;
  bool tells_nan_from_infinity = true;
  // The Tally of a first pass, or null in that pass. The typical magnitude is
  // its geometric mean, which a few huge elements hardly move.
  const void* earlier = nullptr;
  const void* tally = nullptr;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_WORK_CHECK_JOBS_H_
