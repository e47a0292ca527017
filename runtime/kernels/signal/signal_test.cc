#include <cmath>
#include <numbers>
#include <string>

#include "runtime/ops/evaluate.h"
#include "runtime/ops/op_testing.h"

namespace stepscope {
namespace {

using std::string_literals::operator""s;

Tensor Length(int32_t length) { return Tensor::Vector<int32_t>({length}); }

// Straight from the definition.
Tensor SlowTransform(const Tensor& signals) {
  const int64_t length = signals.dim(1);
  std::vector<Complex64> bins;
  for (int64_t row = 0; row < signals.dim(0); ++row) {
    for (int64_t k = 0; k <= length / 2; ++k) {
      Complex128 total = 0;
      for (int64_t j = 0; j < length; ++j) {
        total += double{signals.data<float>()[row * length + j]} *
                 std::polar(1.0, -2 * std::numbers::pi * j * k / length);
      }
      bins.emplace_back(total);
    }
  }
  return Tensor::Of({signals.dim(0), length / 2 + 1}, bins);
}

TEST(Fft, GoesThereAndBackAtEveryKindOfLength) {
  for (const int length : {1, 2, 3, 4, 6, 7, 15, 47, 53, 64, 106, 212, 257}) {
    SCOPED_TRACE(length);
    const Tensor signals = RandomFloats({3, length}, length);
    const Tensor bins = SlowTransform(signals);
    ExpectOutputs("RFFT", {}, {signals, Length(length)}, {bins});
    ExpectOutputs("IRFFT", {}, {bins, Length(length)}, {signals});
  }
}

TEST(Fft, TakesALargePrimeLengthOnSeveralThreads) {
  constexpr int kPrime = 65537;
  const Tensor signals = RandomFloats({3, kPrime}, 1);
  // RunOp would also run the simulated GPU's transform, which is quadratic.
  const auto pool = IntraOpPool::Create(3).value();
  Cancellation never;
  const auto transform = [&](std::string_view op, const Tensor& x) {
    return Evaluate(op, {}, {x, Length(kPrime)},
                    {DefaultAllocator(), *pool, never})
        .value()[0];
  };
  EXPECT_TRUE(
      TensorsNear(transform("IRFFT", transform("RFFT", signals)), signals));
}

TEST(Fft, CropsButDoesNotPad) {
  ExpectOutputs("RFFT", {}, {Iota({5}), Length(2)},
                {Tensor::Vector<Complex64>({1, -1})});
  ExpectInvalid("RFFT", {}, {Iota({5}), Length(6)}, "needs 6 elements");
  ExpectOutputs("RFFT", {}, {Iota({0}), Length(2)},
                {Tensor::Vector<Complex64>({0, 0})});
  ExpectInvalid("RFFT", {}, {Iota<double>({2}), Length(2)},
                "not float64 and complex64");
}

TEST(AudioSpectrogram, WindowsEachChannel) {
  // The window is 0, 0.5, 1, 0.5.
  const Tensor audio =
      Tensor::Of<float>({6, 2}, {1, 0, 1, 0, 1, 3, 1, 0, 1, 0, 1, 0});
  ExpectOutputs(
      "AudioSpectrogram", {{"window_size", 4}, {"stride", 2}}, {audio},
      {Tensor::Of<float>({2, 2, 3}, {2, 1, 0, 2, 1, 0, 3, 3, 3, 0, 0, 0})});
  ExpectOutputs("AudioSpectrogram", {{"window_size", 1 << 30}, {"stride", 1}},
                {audio}, {Iota({2, 0, (1 << 29) + 1})});
  ExpectInvalid("AudioSpectrogram", {{"window_size", 4}, {"stride", 0}},
                {audio}, "stride must be positive");
}

TEST(Mfcc, SilenceHasOnlyAConstantTerm) {
  const Tensor silence = Tensor::Of({1, 1, 9}, std::vector<float>(9));
  const Attrs attrs = {{"filterbank_channel_count", 8},
                       {"dct_coefficient_count", 2}};
  ExpectOutputs("Mfcc", attrs, {silence, Tensor::Scalar(8000)},
                {Tensor::Of<float>({1, 1, 2}, {4 * std::log(1e-12F), 0})});
  ExpectInvalid("Mfcc", attrs, {silence, Tensor::Scalar(0)}, "sample rate");
  ExpectInvalid("Mfcc", {{"dct_coefficient_count", 41}},
                {silence, Tensor::Scalar(8000)}, "dct_coefficient_count (41)");
}

// Two frames of two channels at 256 Hz, after a chunk of an odd size.
const std::string kWav =
    "RIFF\x36\0\0\0WAVE"
    "fmt \x10\0\0\0\1\0\2\0\0\1\0\0\0\4\0\0\4\0\x10\0"
    "LIST\1\0\0\0x\0"
    "data\x08\0\0\0\0\x80\0\x40\0\0\0\x20"s;

TEST(DecodeWav, CropsAndPads) {
  const std::vector<Tensor> inputs = {Tensor::Scalar(kWav)};
  const Tensor rate = Tensor::Scalar(256);
  ExpectOutputs("DecodeWav", {}, inputs,
                {Tensor::Of<float>({2, 2}, {-1, 0.5, 0, 0.25}), rate});
  ExpectOutputs("DecodeWav", {{"desired_channels", 1}, {"desired_samples", 3}},
                inputs, {Tensor::Of<float>({3, 1}, {-1, 0, 0}), rate});
  ExpectOutputs("DecodeWav", {{"desired_channels", 3}, {"desired_samples", 1}},
                inputs, {Tensor::Of<float>({1, 3}, {-1, 0.5, 0.5}), rate});
}

TEST(DecodeWav, RefusesDamage) {
  for (size_t size = 0; size < kWav.size(); ++size)
    ExpectInvalid("DecodeWav", {}, {Tensor::Scalar(kWav.substr(0, size))},
                  "WAV");
  // Every byte of the format chunk matters.
  for (size_t i = 12; i < 36; ++i) {
    std::string damaged = kWav;
    damaged[i] = '\xff';
    ExpectInvalid("DecodeWav", {}, {Tensor::Scalar(damaged)}, "WAV");
  }
}

}  // namespace
}  // namespace stepscope
