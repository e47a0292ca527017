#include "runtime/kernels/image/gif_decoder.h"

#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

struct Frame {
  GifImageDesc place = {};
  // uint8[height, width], and uint8[colours, 3].
  Tensor indices;
  Tensor palette;
  int transparent = NO_TRANSPARENT_COLOR;
};

absl::Status Check(int outcome, const GifFileType& gif) {
  if (outcome == GIF_OK) return absl::OkStatus();
  const char* cause = GifErrorString(gif.Error);
  return InvalidArgument("cannot decode the GIF data: ",
                         cause != nullptr ? cause : "it is damaged");
}

absl::Status ReadPixels(GifFileType& gif, Frame& frame, Allocator& allocator) {
  RETURN_IF_ERROR(Check(DGifGetImageDesc(&gif), gif));
  frame.place = gif.Image;
  const ColorMapObject* colours =
      gif.Image.ColorMap != nullptr ? gif.Image.ColorMap : gif.SColorMap;
  const int height = gif.Image.Height;
  const int width = gif.Image.Width;
  if (colours == nullptr || height <= 0 || width <= 0)
    return InvalidArgument("a frame of the GIF has no colours or no pixels");
  ASSIGN_OR_RETURN(
      frame.palette,
      Tensor::Create(DType::kUint8, {colours->ColorCount, 3}, allocator));
  std::copy_n(colours->Colors, colours->ColorCount,
              frame.palette.mutable_data<GifColorType>());
  ASSIGN_OR_RETURN(frame.indices,
                   Tensor::Create(DType::kUint8, {height, width}, allocator));
  // The first row and the distance between the rows of each pass.
  using Pass = std::pair<int, int>;
  for (const auto& [first, step] :
       gif.Image.Interlace ? std::vector<Pass>{{0, 8}, {4, 8}, {2, 4}, {1, 2}}
                           : std::vector<Pass>{{0, 1}}) {
    for (int64_t y = first; y < height; y += step)
      RETURN_IF_ERROR(Check(
          DGifGetLine(&gif,
                      frame.indices.mutable_data<GifPixelType>() + y * width,
                      width),
          gif));
  }
  return absl::OkStatus();
}

absl::Status ReadExtension(GifFileType& gif, Frame& frame) {
  int code = 0;
  GifByteType* block = nullptr;
  RETURN_IF_ERROR(Check(DGifGetExtension(&gif, &code, &block), gif));
  if (GraphicsControlBlock control;
      code == GRAPHICS_EXT_FUNC_CODE && block != nullptr &&
      DGifExtensionToGCB(block[0], block + 1, &control) == GIF_OK)
    frame.transparent = control.TransparentColor;
  while (block != nullptr)
    RETURN_IF_ERROR(Check(DGifGetExtensionNext(&gif, &block), gif));
  return absl::OkStatus();
}

absl::Status ReadRecords(GifFileType& gif, bool only_first,
                         std::vector<Frame>& frames, Allocator& allocator) {
  Frame frame;
  for (GifRecordType record = UNDEFINED_RECORD_TYPE;
       record != TERMINATE_RECORD_TYPE && !(only_first && !frames.empty());) {
    RETURN_IF_ERROR(Check(DGifGetRecordType(&gif, &record), gif));
    if (record == EXTENSION_RECORD_TYPE)
      RETURN_IF_ERROR(ReadExtension(gif, frame));
    if (record != IMAGE_DESC_RECORD_TYPE) continue;
    RETURN_IF_ERROR(ReadPixels(gif, frame, allocator));
    frames.push_back(std::exchange(frame, {}));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Frame>> ReadFrames(std::string_view file,
                                              bool only_first,
                                              Allocator& allocator) {
  int error = 0;
  GifFileType* gif = DGifOpen(
      &file,
      [](GifFileType* reading, GifByteType* into, int count) {
        auto& rest = *static_cast<std::string_view*>(reading->UserData);
        const size_t copied = rest.copy(reinterpret_cast<char*>(into), count);
        rest.remove_prefix(copied);
        return static_cast<int>(copied);
      },
      &error);
  if (gif == nullptr) return InvalidArgument("the GIF's header is damaged");
  const absl::Cleanup close = [&] { DGifCloseFile(gif, &error); };
  std::vector<Frame> frames;
  const absl::Status status = ReadRecords(*gif, only_first, frames, allocator);
  // As in TensorFlow, a file that is cut short gives its whole frames.
  if (frames.empty() || !absl::IsInvalidArgument(status) || !file.empty())
    RETURN_IF_ERROR(status);
  if (frames.empty()) return InvalidArgument("the GIF has no frame");
  return frames;
}

}  // namespace

absl::StatusOr<Tensor> DecodeGif(std::string_view file, bool only_first_frame,
                                 Allocator& allocator) {
  ASSIGN_OR_RETURN(const std::vector<Frame> frames,
                   ReadFrames(file, only_first_frame, allocator));
  int64_t height = 0;
  int64_t width = 0;
  for (const Frame& frame : frames) {
    height = std::max(height, frame.indices.dim(0));
    width = std::max(width, frame.indices.dim(1));
  }
  ASSIGN_OR_RETURN(
      Tensor images,
      Tensor::Create(DType::kUint8, {std::ssize(frames), height, width, 3},
                     allocator));
  auto* canvas = images.mutable_data<GifColorType>();
  std::fill_n(canvas, height * width, GifColorType{});
  for (const Frame& frame : frames) {
    if (&frame != frames.data())
      canvas = std::copy_n(canvas, height * width, canvas + height * width) -
               height * width;
    const GifImageDesc& place = frame.place;
    for (int64_t y = 0; y < std::min<int64_t>(place.Height, height - place.Top);
         ++y) {
      for (int64_t x = 0;
           x < std::min<int64_t>(place.Width, width - place.Left); ++x) {
        const int index =
            frame.indices.data<GifPixelType>()[y * place.Width + x];
        if (index == frame.transparent) continue;
        if (index >= frame.palette.dim(0))
          return InvalidArgument("a pixel of the GIF has the colour ", index,
                                 ", which its palette lacks");
        canvas[(place.Top + y) * width + place.Left + x] =
            frame.palette.data<GifColorType>()[index];
      }
    }
  }
  return images;
}

}  // namespace stepscope
