// DecodeWav: 16-bit PCM in a RIFF container, as floats in [-1, 1).

#include <algorithm>
#include <optional>

#include "runtime/kernels/array/operands.h"

namespace stepscope {
namespace {

constexpr size_t kFileHeaderBytes = 12;
constexpr size_t kChunkHeaderBytes = 8;
constexpr size_t kFormatBytes = 16;
constexpr int kSampleBytes = 2;
constexpr int kPcm = 1;

// Little-endian, and within `bytes`.
int64_t Unsigned(std::string_view bytes, size_t offset, int size) {
  int64_t value = 0;
  for (int i = 0; i < size; ++i)
    value |= int64_t{static_cast<uint8_t>(bytes[offset + i])} << (8 * i);
  return value;
}

struct Wav {
  int64_t channels = 0;
  int64_t rate = 0;
  // The channels are interleaved.
  std::string_view samples;

  int64_t frames() const {
    return std::ssize(samples) / (channels * kSampleBytes);
  }
  float Sample(int64_t frame, int64_t channel) const {
    const int64_t bits = Unsigned(
        samples, (frame * channels + channel) * kSampleBytes, kSampleBytes);
    return static_cast<float>(static_cast<int16_t>(bits)) / 32768;
  }
};

absl::StatusOr<Wav> ReadFormat(std::string_view format) {
  if (format.size() < kFormatBytes)
    return InvalidArgument("the WAV file's format chunk is cut off");
  const int64_t encoding = Unsigned(format, 0, 2);
  const Wav wav{.channels = Unsigned(format, 2, 2),
                .rate = Unsigned(format, 4, 4)};
  const int64_t bytes_per_second = Unsigned(format, 8, 4);
  const int64_t frame_bytes = Unsigned(format, 12, 2);
  const int64_t bits = Unsigned(format, 14, 2);
  if (encoding != kPcm || bits != 8 * kSampleBytes) {
    return InvalidArgument("the WAV file has ", bits,
                           "-bit samples in encoding ", encoding,
                           "; convert it to 16-bit PCM (encoding 1)");
  }
  if (wav.channels == 0 || frame_bytes != wav.channels * kSampleBytes ||
      bytes_per_second != frame_bytes * wav.rate) {
    return InvalidArgument("the WAV header is damaged: it has ", wav.channels,
                           " channels at ", wav.rate, " Hz, ", frame_bytes,
                           " bytes a frame and ", bytes_per_second,
                           " a second");
  }
  return wav;
}

absl::StatusOr<Wav> ReadWav(std::string_view file) {
  if (file.size() < kFileHeaderBytes || !file.starts_with("RIFF") ||
      file.substr(8, 4) != "WAVE") {
    return InvalidArgument("the contents (", file.size(),
                           " bytes) are not a WAV file");
  }
  file.remove_prefix(kFileHeaderBytes);
  std::optional<std::string_view> format;
  std::optional<std::string_view> samples;
  while (file.size() >= kChunkHeaderBytes) {
    const std::string_view id = file.substr(0, 4);
    const int64_t size = Unsigned(file, 4, 4);
    const std::string_view body = file.substr(kChunkHeaderBytes, size);
    file.remove_prefix(kChunkHeaderBytes + body.size());
    // An odd size calls for a byte of padding, which some writers leave out.
    if (size % 2 == 1 && file.starts_with('\0')) file.remove_prefix(1);
    if (id == "fmt " && !format) format = body;
    if (id != "data") continue;
    if (samples) return InvalidArgument("the WAV file has two data chunks");
    if (std::ssize(body) < size) {
      return InvalidArgument("the WAV file is cut off: it has ", body.size(),
                             " of its ", size, " bytes of samples");
    }
    samples = body;
  }
  if (!format || !samples) {
    return InvalidArgument("the WAV file has no ", format ? "data" : "format",
                           " chunk; it may be cut off");
  }
  ASSIGN_OR_RETURN(Wav wav, ReadFormat(*format));
  wav.samples = *samples;
  return wav;
}

class DecodeWav final : public Kernel {
 public:
  explicit DecodeWav(const KernelSpec& spec)
      : desired_{spec.attrs.Int("desired_samples"),
                 spec.attrs.Int("desired_channels")} {}

  // The dimensions that depend on the file are unknown.
  absl::StatusOr<Shape> AudioShape(const Operands& operands) const {
    RETURN_IF_ERROR(operands.CheckScalar(0, "the contents"));
    if (desired_[0] < kUnknownDim || desired_[1] < kUnknownDim) {
      return InvalidArgument(
          "desired_samples and desired_channels must be at least -1, not ",
          desired_[0], " and ", desired_[1]);
    }
    return desired_;
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(Shape shape, AudioShape(Operands(context)));
    ASSIGN_OR_RETURN(const Wav wav,
                     ReadWav(*context.input(0).data<std::string>()));
    if (shape[0] == kUnknownDim) shape[0] = wav.frames();
    if (shape[1] == kUnknownDim) shape[1] = wav.channels;
    ASSIGN_OR_RETURN(Tensor * audio,
                     context.AllocateOutput(0, DType::kFloat32, shape));
    ASSIGN_OR_RETURN(Tensor * rate,
                     context.AllocateOutput(1, DType::kInt32, {}));
    *rate->mutable_data<int32_t>() = static_cast<int32_t>(wav.rate);

    // Extra channels repeat the last one, and extra frames are silent.
    const absl::Span<float> values = audio->mutable_values<float>();
    const int64_t frames = std::min(shape[0], wav.frames());
    for (int64_t frame = 0; frame < frames; ++frame) {
      for (int64_t channel = 0; channel < shape[1]; ++channel) {
        values[frame * shape[1] + channel] =
            wav.Sample(frame, std::min(channel, wav.channels - 1));
      }
    }
    std::ranges::fill(values.subspan(frames * shape[1]), 0);
    return absl::OkStatus();
  }

 private:
  const Shape desired_;
};

absl::Status DecodeWavShape(const ShapeContext& context) {
  const DecodeWav kernel(KernelSpec{context.attrs, context.constants});
  ASSIGN_OR_RETURN(context.outputs[0], kernel.AudioShape(Operands(context)));
  context.outputs[1] = Shape();
  return absl::OkStatus();
}

const OpRegistration kOps = {
    {.name = "DecodeWav",
     .signature = "(contents: string) -> (audio: float32, sample_rate: int32)",
     .attrs = "desired_channels: int = -1; desired_samples: int = -1",
     .shape = DecodeWavShape,
     .cost = FlopsPerOutput<1>,
     .cpu = Construct<DecodeWav>},
};

}  // namespace
}  // namespace stepscope
