#include <cstdio>
#include <cstdlib>
#include <limits>
#include <random>
#include <string>

#include "runtime/core/host_allocator.h"
#include "runtime/kernels/image/jpeg_decoder.h"
#include "runtime/ops/op_testing.h"

// It needs <cstdio> before it.
#include <jpeglib.h>

namespace stepscope {
namespace {

constexpr float kInf = std::numeric_limits<float>::infinity();

Tensor Int32s(const std::vector<int32_t>& values) {
  return Tensor::Vector(values);
}

template <typename T = float>
Tensor Row(const std::vector<T>& pixels) {
  return Tensor::Of<T>({1, 1, std::ssize(pixels), 1}, pixels);
}

TEST(Resize, BlendsOnEachGrid) {
  const std::vector<Tensor> inputs = {Row<uint8_t>({0, 12}), Int32s({1, 4})};
  ExpectOutputs("ResizeBilinear", {}, inputs, {Row({0, 6, 12, 12})});
  ExpectOutputs("ResizeBilinear", {{"align_corners", true}}, inputs,
                {Row({0, 4, 8, 12})});
  ExpectOutputs("ResizeBilinear", {{"half_pixel_centers", true}}, inputs,
                {Row({0, 3, 9, 12})});
  ExpectOutputs("ResizeBilinear", {}, {Row({kInf, 1}), Int32s({1, 2})},
                {Row({kInf, 1})});
}

TEST(Resize, PicksOnEachGrid) {
  const std::vector<Tensor> inputs = {Iota<int64_t>({1, 1, 5, 1}),
                                      Int32s({1, 2})};
  ExpectOutputs("ResizeNearestNeighbor", {}, inputs, {Row<int64_t>({0, 2})});
  ExpectOutputs("ResizeNearestNeighbor", {{"align_corners", true}}, inputs,
                {Row<int64_t>({0, 4})});
  ExpectOutputs("ResizeNearestNeighbor", {{"half_pixel_centers", true}}, inputs,
                {Row<int64_t>({1, 3})});
}

TEST(Resize, RefusesSizesThatCannotBe) {
  ExpectInvalid("ResizeBilinear", {}, {Row({1}), Int32s({1, -1})},
                "the size must be positive");
  ExpectInvalid("ResizeBilinear", {}, {Iota({1, 0, 1, 1}), Int32s({1, 1})},
                "height and width must be in");
  EXPECT_TRUE(absl::IsResourceExhausted(
      RunOp("ResizeBilinear", {}, {Row({1}), Int32s({1 << 30, 1 << 30})})
          .status()));
}

TEST(CropAndResize, FlipsAndFillsWhatIsOutside) {
  const Tensor boxes = Tensor::Of<float>(
      {3, 4}, {0, 1, 0, 0, 0, -0.75, 0, 1.25, 0, -3e38, 0, 3e38});
  const std::vector<Tensor> inputs = {Row({10, 20}), boxes, Int32s({0, 0, 0}),
                                      Int32s({1, 3})};
  ExpectOutputs(
      "CropAndResize", {{"extrapolation_value", 7.F}}, inputs,
      {Tensor::Of<float>({3, 1, 3, 1}, {20, 15, 10, 7, 12.5, 7, 7, 7, 7})});
  ExpectOutputs(
      "CropAndResize", {{"method", "nearest"}}, inputs,
      {Tensor::Of<float>({3, 1, 3, 1}, {20, 20, 10, 0, 10, 0, 0, 0, 0})});
  EXPECT_TRUE(absl::IsOutOfRange(
      RunOp("CropAndResize", {},
            {Row({1}), boxes, Int32s({0, 1, 0}), Int32s({1, 1})})
          .status()));
}

TEST(NonMaxSuppression, KeepsTheBestOfEachCluster) {
  // The second is the first with its corners swapped; the third shares a third.
  const Tensor boxes = Tensor::Of<float>(
      {4, 4}, {0, 0, 2, 2, 2, 2, 0, 0, 0, 1, 2, 3, 5, 5, 6, 6});
  const Tensor scores = Tensor::Vector<float>({0.5, 0.9, 0.5, 0.1});
  const Tensor many = Tensor::Scalar(std::numeric_limits<int32_t>::max());
  ExpectOutputs("NonMaxSuppressionV2", {},
                {boxes, scores, many, Tensor::Scalar(0.5F)},
                {Int32s({1, 2, 3})});
  ExpectOutputs("NonMaxSuppressionV2", {},
                {boxes, scores, Tensor::Scalar(2), Tensor::Scalar(1.F)},
                {Int32s({1, 0})});
  ExpectOutputs(
      "NonMaxSuppressionV3", {},
      {boxes, scores, many, Tensor::Scalar(0.3F), Tensor::Scalar(0.1F)},
      {Int32s({1})});
  ExpectInvalid("NonMaxSuppressionV2", {},
                {boxes, Iota({3}), many, Tensor::Scalar(0.5F)},
                "4 boxes but 3 scores");
}

constexpr int kSide = 64;

// A square image of one colour: grey, RGB or CMYK.
std::string Jpeg(const std::vector<uint8_t>& colour, bool progressive = false) {
  jpeg_compress_struct jpeg;
  jpeg_error_mgr errors;
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &bytes, &size);
  jpeg.image_height = jpeg.image_width = kSide;
  jpeg.input_components = static_cast<int>(colour.size());
  jpeg.in_color_space = colour.size() == 1   ? JCS_GRAYSCALE
                        : colour.size() == 3 ? JCS_RGB
                                             : JCS_CMYK;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 100, TRUE);
  if (progressive) jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  std::vector<uint8_t> row;
  for (int x = 0; x < kSide; ++x)
    row.insert(row.end(), colour.begin(), colour.end());
  JSAMPROW pixels = row.data();
  for (int y = 0; y < kSide; ++y) jpeg_write_scanlines(&jpeg, &pixels, 1);
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string file(bytes, bytes + size);
  std::free(bytes);
  return file;
}

Tensor Square(int64_t side, const std::vector<uint8_t>& colour) {
  std::vector<uint8_t> values;
  for (int i = 0; i < side * side; ++i)
    values.insert(values.end(), colour.begin(), colour.end());
  return Tensor::Of<uint8_t>({side, side, std::ssize(colour)}, values);
}

TEST(DecodeJpeg, ConvertsAndShrinks) {
  const Tensor grey = Tensor::Scalar(Jpeg({90}));
  ExpectOutputs("DecodeJpeg", {}, {grey}, {Square(kSide, {90})});
  ExpectOutputs("DecodeJpeg", {{"channels", 3}, {"ratio", 8}}, {grey},
                {Square(kSide / 8, {90, 90, 90})});
  ExpectOutputs("DecodeJpeg", {}, {Tensor::Scalar(Jpeg({255, 100, 0, 51}))},
                {Square(kSide, {51, 20, 0})});
}

TEST(DecodeJpeg, ReadsACutOffFileOnlyOnRequest) {
  std::string file = Jpeg({90});
  file.resize(file.size() - 16);
  const std::vector<Tensor> inputs = {Tensor::Scalar(file)};
  ExpectInvalid("DecodeJpeg", {}, inputs, "cut off");
  ExpectInvalid("DecodeJpeg", {{"acceptable_fraction", 0.9F}}, inputs,
                "cut off");
  const auto ends = [&](const Attrs& attrs) {
    const Tensor image = RunOp("DecodeJpeg", attrs, inputs).value()[0];
    return Ints{image.values<uint8_t>().front(),
                image.values<uint8_t>().back()};
  };
  EXPECT_EQ(ends({{"acceptable_fraction", 0.3F}}), (Ints{90, 0}));
  EXPECT_EQ(ends({{"try_recover_truncated", true}}), (Ints{90, 128}));
}

TEST(DecodeJpeg, NamesOtherFormats) {
  ExpectInvalid("DecodeJpeg", {}, {Tensor::Scalar<std::string>("GIF89a")},
                "GIF");
  ExpectInvalid("DecodeJpeg", {}, {Tensor::Scalar<std::string>("")},
                "not a JPEG, PNG, GIF or BMP image");
}

TEST(DecodeJpeg, BoundsItsMemoryAndItsScans) {
  // Room for the pixels, but not for a progressive file's coefficients.
  HostAllocator small(2 * kSide * kSide);
  EXPECT_TRUE(DecodeJpeg(Jpeg({90}), {}, small).ok());
  std::string file = Jpeg({90}, /*progressive=*/true);
  EXPECT_TRUE(absl::IsResourceExhausted(DecodeJpeg(file, {}, small).status()));

  const size_t last_scan = file.rfind("\xff\xda");
  const std::string scan = file.substr(last_scan, file.size() - 2 - last_scan);
  for (int i = 0; i < 600; ++i) file.insert(last_scan, scan);
  ExpectInvalid("DecodeJpeg", {}, {Tensor::Scalar(file)}, "500 scans");

  // The height and the width are 5 bytes into the frame's header.
  file = Jpeg({90});
  file.replace(file.find("\xff\xc0") + 5, 4, "\xf0\x01\xf0\x01");
  ExpectInvalid("DecodeJpeg", {}, {Tensor::Scalar(file)}, "too large");
}

TEST(DecodeJpeg, SurvivesDamageInSilence) {
  HostAllocator allocator(1 << 22);
  std::mt19937 random(1);
  int failures = 0;
  testing::internal::CaptureStderr();
  for (const bool progressive : {false, true}) {
    const std::string whole = Jpeg({200, 30, 90}, progressive);
    for (size_t i = 0; i < whole.size(); ++i) {
      EXPECT_FALSE(DecodeJpeg(whole.substr(0, i), {}, allocator).ok()) << i;
      std::string damaged = whole;
      damaged[i] = static_cast<char>(random());
      for (const std::string& file : {damaged, whole.substr(0, i)})
        failures +=
            !DecodeJpeg(file, {.recover_truncated = true}, allocator).ok();
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_GT(failures, 0);
  EXPECT_EQ(allocator.bytes_in_use(), 0);
}

}  // namespace
}  // namespace stepscope
