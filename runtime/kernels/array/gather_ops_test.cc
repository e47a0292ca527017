#include "runtime/kernels/array/array_testing.h"

namespace stepscope {
namespace {

TEST(Gather, PicksAlongAnAxis) {
  ExpectOutputs("Gather", {}, {Texts({2}, {"a", "b"}), Pairs({1, 1})},
                {Texts({1, 2}, {"b", "b"})});
  ExpectOutputs("GatherV2", {}, {Iota({2, 3}), Longs({2, 0}), Int(-1)},
                {Floats({2, 2}, {2, 0, 5, 3})});
  ExpectOutputs("GatherV2", {}, {Empty({kHuge, 1, 0}), Int(0), Int(1)},
                {Empty({kHuge, 0})});
  ExpectInvalid("Gather", {}, {Iota({2}), Longs({0, -1})},
                "element 1 of the indices is -1");
}

TEST(Gather, GivesEachBatchEntryItsOwnIndices) {
  ExpectOutputs("GatherV2", {{"batch_dims", 1}},
                {Iota({2, 2, 2}), Longs({1, 0}), Int(2)},
                {Floats({2, 2}, {1, 3, 4, 6})});
  ExpectInvalid("GatherV2", {{"batch_dims", 1}},
                {Iota({2, 2}), Longs({1}), Int(1)}, "must agree");
  ExpectInvalid("GatherV2", {{"batch_dims", 1}},
                {Iota({2, 2}), Longs({1, 0}), Int(0)}, "batch_dims is 1");
}

TEST(Gather, SharesLargeJobsBetweenThreads) {
  constexpr int64_t kLength = 10007;
  Ints in_order;
  for (int64_t i = 0; i < 2 * kLength; ++i) in_order.push_back(i % kLength);
  const Tensor params = Iota({2, 5, kLength});
  ExpectOutputs("GatherV2", {{"batch_dims", 1}},
                {params, Tensor::Of({2, kLength}, in_order), Int(2)}, {params});
}

TEST(GatherNd, PicksElementsOrSlices) {
  const Tensor x = Iota({2, 2});
  ExpectOutputs("GatherNd", {}, {x, Pairs({1, 0, 0, 1})},
                {Floats({2}, {2, 1})});
  ExpectOutputs("GatherNd", {}, {x, Longs({1})}, {Floats({2}, {2, 3})});
  ExpectOutputs("GatherNd", {}, {x, Longs({})}, {x});
  ExpectOutputs("GatherNd", {{"bad_indices_policy", "IGNORE"}},
                {x, Pairs({1, kHuge, 1, 1})}, {Floats({2}, {0, 3})});
  ExpectInvalid("GatherNd", {}, {x, Pairs({1, 2})}, "outside the range [0, 2)");
  ExpectInvalid("GatherNd", {}, {x, Longs({0, 0, 0})}, "has 3 entries");
}

TEST(OneHot, MarksEachIndexInRange) {
  const auto inputs = [](const Tensor& indices, int depth) {
    return std::vector{indices, Int(depth), Tensor::Scalar(5.F),
                       Tensor::Scalar(1.F)};
  };
  ExpectOutputs("OneHot", {}, inputs(Longs({1, -1, 0}), 2),
                {Floats({3, 2}, {1, 5, 1, 1, 5, 1})});
  ExpectOutputs("OneHot", {{"axis", 0}}, inputs(Longs({1, 2, 0}), 2),
                {Floats({2, 3}, {1, 1, 5, 5, 1, 1})});
  ExpectInvalid("OneHot", {}, inputs(Longs({1}), -1), "must not be negative");
  ExpectInvalid("OneHot", {{"axis", -2}}, inputs(Longs({1}), 2),
                "outside the range");
}

}  // namespace
}  // namespace stepscope
