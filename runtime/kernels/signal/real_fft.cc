#include "runtime/kernels/signal/real_fft.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <new>
#include <numbers>
#include <unsupported/Eigen/FFT>

namespace stepscope {
namespace {

// For longer transforms, Eigen's int arithmetic overflows.
constexpr int64_t kMaxLength = int64_t{1} << 27;

// Eigen's time is proportional to each prime factor of the length. For a larger
// factor than this, a convolution is quicker.
constexpr int64_t kMaxDirectFactor = 47;

// Eigen's own vectors hold at most this many complex numbers for each point.
constexpr int64_t kEigenTables = 4;

bool SuitsEigen(int64_t length) {
  // Eigen writes out of bounds for a length of 1.
  if (length == 1) return false;
  for (int64_t factor = 2; factor <= kMaxDirectFactor; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

// Other lengths take Bluestein's way. With the chirp w[j] = exp(-i pi j^2 / n),
// the transform of x is w times the convolution of x w with conj(w), and a
// convolution may be padded to a power of two.
class EigenFft final : public RealFft {
 public:
  static absl::StatusOr<std::unique_ptr<RealFft>> Create(int64_t length,
                                                         Allocator& allocator) {
    const int64_t padded =
        SuitsEigen(length) ? 0 : std::bit_ceil<uint64_t>(2 * length);
    // The last part is never used. It charges the memory limit for Eigen's
    // vectors.
    const int64_t size = 2 * (length / 2 + 1) + (padded > 0 ? length : 0) +
                         3 * padded + kEigenTables * std::max(length, padded);
    ASSIGN_OR_RETURN(Tensor memory,
                     Tensor::Create(DType::kComplex128, {size}, allocator));
    return std::make_unique<EigenFft>(length, padded, std::move(memory));
  }

  EigenFft(int64_t length, int64_t padded, Tensor memory)
      : length_(length), padded_(padded), memory_(std::move(memory)) {
    fft_.SetFlag(Eigen::FFT<double>::HalfSpectrum);
    bins_ = memory_.mutable_data<Complex128>();
    samples_ = reinterpret_cast<double*>(bins_ + num_bins());
    if (padded == 0) return;
    chirp_ = bins_ + 2 * num_bins();
    filter_ = chirp_ + length;
    signal_ = filter_ + padded;
    spectrum_ = signal_ + padded;
    std::fill_n(signal_, padded, 0);
    for (int64_t j = 0; j < length; ++j) {
      const auto phase = static_cast<double>(j * j % (2 * length));
      chirp_[j] = std::polar(
          1.0, -std::numbers::pi * phase / static_cast<double>(length));
      signal_[j] = signal_[(padded - j) % padded] = std::conj(chirp_[j]);
    }
    fft_.fwd(filter_, signal_, padded);
  }

  absl::Span<double> samples() override {
    return absl::MakeSpan(samples_, length_);
  }
  absl::Span<Complex128> bins() override {
    return absl::MakeSpan(bins_, num_bins());
  }

  void Forward() override {
    if (padded_ == 0) return fft_.fwd(bins_, samples_, length_);
    std::copy_n(samples_, length_, signal_);
    TransformSignal();
    std::copy_n(signal_, num_bins(), bins_);
  }

  void Inverse() override {
    if (padded_ == 0) return fft_.inv(samples_, bins_, length_);
    // The inverse is the conjugate of the transform of the conjugate.
    for (int64_t k = 0; k < length_; ++k)
      signal_[k] = k < num_bins() ? std::conj(bins_[k]) : bins_[length_ - k];
    TransformSignal();
    for (int64_t j = 0; j < length_; ++j)
      samples_[j] = signal_[j].real() / static_cast<double>(length_);
  }

 private:
  int64_t num_bins() const { return length_ / 2 + 1; }

  // The complex transform of the first `length_` elements, in place.
  void TransformSignal() {
    for (int64_t j = 0; j < length_; ++j) signal_[j] *= chirp_[j];
    std::fill(signal_ + length_, signal_ + padded_, 0);
    fft_.fwd(spectrum_, signal_, padded_);
    for (int64_t k = 0; k < padded_; ++k) spectrum_[k] *= filter_[k];
    fft_.inv(signal_, spectrum_, padded_);
    for (int64_t k = 0; k < length_; ++k) signal_[k] *= chirp_[k];
  }

  const int64_t length_;
  // The length of the convolution, or 0 if there is none.
  const int64_t padded_;
  Eigen::FFT<double> fft_;
  // The pointers are all into this.
  Tensor memory_;
  double* samples_ = nullptr;
  Complex128* bins_ = nullptr;
  Complex128* chirp_ = nullptr;
  Complex128* filter_ = nullptr;
  Complex128* signal_ = nullptr;
  Complex128* spectrum_ = nullptr;
};

}  // namespace

absl::Status RealFftPool::ForEach(
    int64_t count, int64_t length, const StepResources& resources,
    absl::FunctionRef<void(int64_t, RealFft&)> visit) {
  if (length > kMaxLength) {
    return InvalidArgument("a Fourier transform can have at most ", kMaxLength,
                           " points, not ", length);
  }
  const auto run = [&](int64_t begin, int64_t end) -> absl::Status {
    try {
      ASSIGN_OR_RETURN(std::unique_ptr<RealFft> fft,
                       Take(length, resources.allocator));
      for (int64_t i = begin; i < end; ++i) visit(i, *fft);
      const std::lock_guard lock(mutex_);
      idle_.push_back(std::move(fft));
      return absl::OkStatus();
    } catch (const std::bad_alloc&) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "no room for a Fourier transform of ", length, " points"));
    }
  };
  absl::Status result;
  resources.pool.ParallelFor(count, RealFftFlops(length),
                             [&](int64_t begin, int64_t end) {
                               const absl::Status status = run(begin, end);
                               const std::lock_guard lock(mutex_);
                               result.Update(status);
                             });
  return result;
}

absl::StatusOr<std::unique_ptr<RealFft>> RealFftPool::Take(
    int64_t length, Allocator& allocator) {
  {
    const std::lock_guard lock(mutex_);
    // Transforms of a different length are dropped.
    while (!idle_.empty()) {
      std::unique_ptr<RealFft> fft = std::move(idle_.back());
      idle_.pop_back();
      if (std::ssize(fft->samples()) == length) return fft;
    }
  }
  return EigenFft::Create(length, allocator);
}

double RealFftFlops(int64_t length) {
  const auto n = static_cast<double>(length);
  return length > 1 ? 2.5 * n * std::log2(n) : 0;
}

}  // namespace stepscope
