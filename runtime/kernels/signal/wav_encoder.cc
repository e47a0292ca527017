#include "runtime/kernels/signal/wav_encoder.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

template <typename Field>
void Append(int64_t value, std::string& file) {
  const auto field = static_cast<Field>(value);
  file.append(reinterpret_cast<const char*>(&field), sizeof field);
}

}  // namespace

absl::StatusOr<std::string> EncodeWav(const Tensor& audio,
                                      int64_t sample_rate) {
  constexpr int kHeaderBytes = 44;
  constexpr int kFormatBytes = 16;
  constexpr int kPcm = 1;
  const int64_t bytes = audio.num_elements() * 2;
  if (audio.rank() != 2 || audio.dim(1) < 1 || audio.dim(1) > UINT16_MAX ||
      bytes > UINT32_MAX - kHeaderBytes)
    return InvalidArgument("audio of the shape ", audio.shape(),
                           " does not fit a WAV file");
  if (sample_rate <= 0 || sample_rate > UINT32_MAX)
    return InvalidArgument("the sample rate cannot be ", sample_rate);
  const int64_t frame_bytes = audio.dim(1) * 2;
  std::string file = "RIFF";
  Append<uint32_t>(kHeaderBytes + bytes - 8, file);
  file += "WAVEfmt ";
  Append<uint32_t>(kFormatBytes, file);
  Append<uint16_t>(kPcm, file);
  Append<uint16_t>(audio.dim(1), file);
  Append<uint32_t>(sample_rate, file);
  Append<uint32_t>(sample_rate * frame_bytes, file);
  Append<uint16_t>(frame_bytes, file);
  Append<uint16_t>(16, file);
  file += "data";
  Append<uint32_t>(bytes, file);
  for (const float sample : audio.values<float>())
    Append<int16_t>(
        std::lround(std::clamp<float>(sample * 32768, INT16_MIN, INT16_MAX)),
        file);
  return file;
}

}  // namespace stepscope
