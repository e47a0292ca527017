// The job that brings a signal or a spectrum into the form that cuFFT reads.

#ifndef STEPSCOPE_RUNTIME_DEVICES_WORK_FFT_INPUT_JOB_H_
#define STEPSCOPE_RUNTIME_DEVICES_WORK_FFT_INPUT_JOB_H_

#include <array>

#include "runtime/devices/work/device_array.h"

namespace stepscope {

// Crops the last three axes of a float32 or complex64 tensor, and scales its
// elements. Each index is one float of the result.
struct FftInputJob {
  static constexpr const char* kName = "fft_input";

  STEPSCOPE_PORTABLE void operator()(int64_t index) const {
    const int64_t part = index % parts;
    const int64_t x = index / parts % to[2];
    const int64_t row = index / parts / to[2];
    const int64_t y = row % to[1];
    const int64_t z = row / to[1] % to[0];
    const int64_t first_plane = row / to[1] / to[0] * from[0];
    const auto scaled = [&](int64_t plane, int64_t line) {
      const int64_t start = ((first_plane + plane) * from[1] + line) * from[2];
      return input.Load((start + x) * parts + part) * scale;
    };
    float value = scaled(z, y);
    if (real_length > 0 && (x == 0 || 2 * x == real_length)) {
      const int64_t mirror_z = (to[0] - z) % to[0];
      const int64_t mirror_y = (to[1] - y) % to[1];
      const float mirror = scaled(mirror_z, mirror_y);
      value = value / 2 + (part == 0 ? mirror : -mirror) / 2;
      if (part == 1 && mirror_z == z && mirror_y == y) value = 0;
    }
    output.Store(index, value);
  }

  int64_t count = 0;
  // The floats in one element, which are 2 for a complex number.
  int64_t parts = 1;
  std::array<int64_t, 3> from = {1, 1, 1};
  std::array<int64_t, 3> to = {1, 1, 1};
  // Multiplying by this also flushes denormals.
  float scale = 1;
  // If this is not 0, the input is half the spectrum of a real signal whose
  // last axis has this length. The bins that mirror each other within that half
  // are then made conjugates, without which cuFFT's result is undefined.
  int64_t real_length = 0;
  // Both are float32.
  DeviceArray input;
  DeviceArray output;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_WORK_FFT_INPUT_JOB_H_
