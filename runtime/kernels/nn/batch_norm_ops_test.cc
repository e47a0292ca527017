#include <cmath>

#include "runtime/ops/op_testing.h"

namespace stepscope {
namespace {

Tensor Two(float a, float b) { return Tensor::Vector<float>({a, b}); }

TEST(FusedBatchNorm, UsesTheGivenStatisticsAtInference) {
  const Tensor mean = Two(1, 2);
  const Tensor variance = Two(3, 0);
  ExpectOutputs(
      "FusedBatchNorm",
      {{"is_training", false}, {"epsilon", 1.F}, {"data_format", "NCHW"}},
      {Iota({1, 2, 1, 2}), Two(4, 1), Two(0, 10), mean, variance},
      {Tensor::Of<float>({1, 2, 1, 2}, {-2, 0, 10, 11}), mean, variance, mean,
       variance});
}

TEST(FusedBatchNorm, TrainsWithBesselsCorrectionInTheRunningVariance) {
  ExpectOutputs(
      "FusedBatchNorm", {{"epsilon", 0.F}, {"exponential_avg_factor", 0.5F}},
      {Iota({2, 1, 1, 2}), Two(1, 3), Two(0, 0), Two(3, 0), Two(0, 4)},
      {Tensor::Of<float>({2, 1, 1, 2}, {-1, -3, 1, 3}), Two(2, 1), Two(1, 3),
       Two(1, 2), Two(1, 1)});
}

TEST(FusedBatchNorm, HasNoStatisticsForAnEmptyBatch) {
  const Tensor x = Iota({0, 1, 1, 2});
  const Tensor ones = Two(1, 1);
  const Tensor none = Two(NAN, NAN);
  ExpectOutputs("FusedBatchNorm", {{"is_training", false}},
                {x, ones, ones, ones, ones}, {x, none, none, none, none});
}

TEST(FusedBatchNorm, NeedsStatisticsOnlyIfItReadsThem) {
  const std::vector<Tensor> inputs = {Iota({2, 1, 1, 2}), Two(1, 1), Two(0, 0),
                                      Iota({0}), Iota({0})};
  EXPECT_TRUE(RunOp("FusedBatchNormV3", {}, inputs).ok());
  ExpectInvalid("FusedBatchNormV3", {{"is_training", false}}, inputs,
                "the input has 2 channels but the mean has 0");
}

}  // namespace
}  // namespace stepscope
