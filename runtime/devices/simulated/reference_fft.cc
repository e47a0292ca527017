#include "runtime/devices/simulated/reference_fft.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "runtime/devices/work/device_array.h"

namespace stepscope {
namespace {

using Kind = FftCall::Kind;
using Signals = std::vector<Complex128>;

// Takes the elements as [outer, length, inner].
void TransformAxis(Signals& values, int64_t length, int64_t inner,
                   bool is_inverse) {
  const double turn = (is_inverse ? 2 : -2) * std::numbers::pi;
  Signals roots(length);
  for (int64_t j = 0; j < length; ++j)
    roots[j] = std::polar(1.0, turn * static_cast<double>(j) / length);
  Signals sums(values.size());
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const int64_t bin = i / inner % length;
    for (int64_t j = 0; j < length; ++j)
      sums[i] += values[i + (j - bin) * inner] * roots[j * bin % length];
  }
  values = std::move(sums);
}

// The position of the bin with the opposite frequency on every axis.
int64_t MirrorOf(int64_t position, const std::array<int64_t, 3>& sizes) {
  int64_t mirror = position;
  int64_t stride = 1;
  for (int axis = 2; axis >= 0; stride *= sizes[axis--]) {
    const int64_t bin = position / stride % sizes[axis];
    mirror += ((sizes[axis] - bin) % sizes[axis] - bin) * stride;
  }
  return mirror;
}

}  // namespace

void ComputeFft(const FftCall& call, const CallOperands& operands) {
  const int64_t length = call.sizes[2];
  const int64_t bins = length / 2 + 1;
  const int64_t count = call.batch * call.sizes[0] * call.sizes[1] * length;
  const auto in_half = [&](int64_t i) {
    return i / length * bins + i % length;
  };
  const auto* real = Resolve<float>(operands[FftCall::kInput]);
  const auto* complex = Resolve<Complex64>(operands[FftCall::kInput]);
  Signals values(count);
  for (int64_t i = 0; i < count; ++i) {
    if (call.kind != Kind::kToReal) {
      values[i] = call.kind == Kind::kFromReal ? real[i] : complex[i];
      continue;
    }
    const int64_t mirror = MirrorOf(i, call.sizes);
    const bool is_given = i % length < bins;
    values[i] =
        is_given ? complex[in_half(i)] : std::conj(complex[in_half(mirror)]);
    if (is_given && mirror % length < bins &&
        complex[in_half(i)] != std::conj(complex[in_half(mirror)]))
      values[i] = NAN;
  }
  *Resolve<float>(operands[FftCall::kInput]) = NAN;
  int64_t inner = 1;
  for (int axis = 2; axis >= 3 - call.rank; inner *= call.sizes[axis--])
    TransformAxis(values, call.sizes[axis], inner,
                  call.kind == Kind::kInverse || call.kind == Kind::kToReal);
  const void* output = operands[FftCall::kOutput];
  for (int64_t i = 0; i < count; ++i) {
    if (call.kind == Kind::kToReal) {
      Resolve<float>(output)[i] = static_cast<float>(values[i].real());
    } else if (call.kind != Kind::kFromReal) {
      Resolve<Complex64>(output)[i] = Complex64(values[i]);
    } else if (i % length < bins) {
      Resolve<Complex64>(output)[in_half(i)] = Complex64(values[i]);
    }
  }
}

}  // namespace stepscope
