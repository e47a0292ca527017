// The real libraries check descriptors without a GPU.

#include "gtest/gtest.h"
#include "runtime/devices/cuda/cublas_routines.h"
#include "runtime/devices/cuda/cudnn_descriptors.h"
#include "runtime/kernels/gpu/call_arguments.h"

namespace stepscope {
namespace {

struct Case {
  Shape image;
  Spatial window;
  Attrs attrs;
};

std::vector<Case> Cases() {
  using Ints = std::vector<int64_t>;
  std::vector<Case> cases;
  for (const char* padding : {"SAME", "VALID"}) {
    for (const int64_t stride : {1, 2, 3}) {
      for (const int64_t size : {1, 2, 3, 4}) {
        cases.push_back(
            {{2, 9, 8, 6},
             {1, size, 3},
             {{"padding", padding}, {"strides", Ints{1, stride, 2, 1}}}});
        cases.push_back({{2, 6, 9, 8},
                         {1, 2, size},
                         {{"padding", padding},
                          {"data_format", "NCHW"},
                          {"strides", Ints{1, 1, 1, stride}}}});
        cases.push_back({{1, 5, 6, 7, 6},
                         {size, 2, 3},
                         {{"padding", padding},
                          {"data_format", "NDHWC"},
                          {"strides", Ints{1, stride, 1, 2, 1}}}});
      }
    }
  }
  return cases;
}

TEST(DescriptorsTest, CudnnAgreesOnTheShapeOfEachOutput) {
  for (const Case& each : Cases()) {
    const Window window = Window::Create(each.attrs).value();
    const Geometry geometry = window.Over(each.image, each.window).value();
    const SlidingWindow slid =
        SlidingWindow::Of(window, geometry, DType::kFloat32).value();
    std::array<int, 5> sizes = {};
    ConvolutionDescriptors convolution;
    ASSERT_EQ(convolution.Describe({.x = slid.x,
                                    .y = slid.y,
                                    .window = slid.window,
                                    .groups = 3,
                                    .channels_last = !window.channels_first()}),
              absl::OkStatus());
    ASSERT_EQ(cudnnGetConvolutionNdForwardOutputDim(
                  convolution.window, convolution.x, convolution.filter,
                  slid.x.rank, sizes.data()),
              CUDNN_STATUS_SUCCESS);
    EXPECT_EQ(sizes, slid.y.sizes);

    sizes = {};
    PoolingDescriptors pooling;
    ASSERT_EQ(
        pooling.Describe({.x = slid.x, .y = slid.y, .window = slid.window}),
        absl::OkStatus());
    ASSERT_EQ(cudnnGetPoolingNdForwardOutputDim(pooling.window, pooling.x,
                                                slid.x.rank, sizes.data()),
              CUDNN_STATUS_SUCCESS);
    EXPECT_EQ(sizes, slid.y.sizes);
    EXPECT_EQ(BatchNormDescriptors().Describe({.x = slid.x}), absl::OkStatus());
  }
}

TEST(DescriptorsTest, CublasTakesEveryAttribute) {
  MatMulCall call =
      MatMulCallOf({5, 3, 4}, {4, 7}, false, false, 5, DType::kFloat16).value();
  call.has_bias = true;
  MatMulDescriptors described;
  ASSERT_EQ(described.Describe(call), absl::OkStatus());
  uint64_t rows = 0;
  size_t written = 0;
  ASSERT_EQ(
      cublasLtMatrixLayoutGetAttribute(described.d, CUBLASLT_MATRIX_LAYOUT_ROWS,
                                       &rows, sizeof(rows), &written),
      CUBLAS_STATUS_SUCCESS);
  // A bias has an element for each row of D, and for each column of our result.
  EXPECT_EQ(rows, 7);
}

TEST(DescriptorsTest, BothLibrariesSumFloat64InFloat64) {
  MatMulDescriptors matmul;
  ASSERT_EQ(matmul.Describe(
                MatMulCallOf({3, 4}, {4, 7}, false, false, 1, DType::kFloat64)
                    .value()),
            absl::OkStatus());
  int32_t sum_type = 0;
  size_t written = 0;
  ASSERT_EQ(cublasLtMatmulDescGetAttribute(
                matmul.operation, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, &sum_type,
                sizeof(sum_type), &written),
            CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(sum_type, CUBLAS_COMPUTE_64F);

  const Case each = Cases().front();
  const Window window = Window::Create(each.attrs).value();
  const SlidingWindow slid =
      SlidingWindow::Of(window, window.Over(each.image, each.window).value(),
                        DType::kFloat64)
          .value();
  ConvolutionDescriptors convolution;
  ASSERT_EQ(
      convolution.Describe({.x = slid.x, .y = slid.y, .window = slid.window}),
      absl::OkStatus());
  int rank = 0;
  std::array<std::array<int, 2>, 3> unused = {};
  cudnnConvolutionMode_t mode = {};
  cudnnDataType_t type = {};
  ASSERT_EQ(cudnnGetConvolutionNdDescriptor(convolution.window, 2, &rank,
                                            unused[0].data(), unused[1].data(),
                                            unused[2].data(), &mode, &type),
            CUDNN_STATUS_SUCCESS);
  EXPECT_EQ(type, CUDNN_DATA_DOUBLE);
}

TEST(DescriptorsTest, ARefusalNamesTheCall) {
  const absl::Status status =
      BatchNormDescriptors().Describe({.x = {.sizes = {1, -2, 1, 1}}});
  EXPECT_TRUE(status.message().starts_with(
      "cudnnSetTensorNdDescriptor failed: CUDNN_STATUS_"))
      << status;
}

}  // namespace
}  // namespace stepscope
