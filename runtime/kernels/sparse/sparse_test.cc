#include "runtime/kernels/array/array_testing.h"

namespace stepscope {
namespace {

const Tensor kPadding = Tensor::Scalar(9.F);

TEST(UnsortedSegmentSum, AddsRowsAndDropsNegativeIds) {
  ExpectOutputs("UnsortedSegmentSum", {},
                {Iota({4, 2}), Longs({2, -1, 0, 2}), Int(3)},
                {Floats({3, 2}, {4, 5, 0, 0, 6, 8})});
  ExpectOutputs("UnsortedSegmentSum", {}, {Empty({0}), Longs({}), Int(1)},
                {Floats({1}, {0})});
  ExpectInvalid("UnsortedSegmentSum", {}, {Iota({1}), Longs({3}), Int(3)},
                "num_segments is 3");
  ExpectInvalid("UnsortedSegmentSum", {}, {Iota({2}), Pairs({0, 0}), Int(3)},
                "must start with");
}

TEST(SparseSegmentSum, CombinesThePickedRows) {
  const std::vector inputs = {Iota({3, 2}), Longs({2, 0, 2, 0, 1}),
                              Longs({0, 0, 0, 0, 2})};
  ExpectOutputs("SparseSegmentSum", {}, inputs,
                {Floats({3, 2}, {8, 12, 0, 0, 2, 3})});
  ExpectOutputs("SparseSegmentMean", {}, inputs,
                {Floats({3, 2}, {2, 3, 0, 0, 2, 3})});
  ExpectOutputs("SparseSegmentSqrtN", {}, inputs,
                {Floats({3, 2}, {4, 6, 0, 0, 2, 3})});
  ExpectInvalid("SparseSegmentSum", {},
                {Iota({2}), Longs({0, 1}), Longs({1, 0})}, "must be sorted");
  ExpectInvalid("SparseSegmentSum", {}, {Iota({2}), Longs({2}), Longs({0})},
                "outside the range [0, 2)");
  ExpectInvalid("SparseSegmentSum", {}, {Iota({2}), Longs({0}), Longs({kHuge})},
                "too large");
}

TEST(SegmentSums, ShareLargeJobsBetweenThreads) {
  constexpr int32_t kRows = 10007;
  const Tensor data = Iota({kRows, 16});
  const Tensor each = Iota<int32_t>({kRows});
  ExpectOutputs("UnsortedSegmentSum", {}, {data, each, Int(kRows)}, {data});
  ExpectOutputs("SparseSegmentMean", {}, {data, each, each}, {data});
}

TEST(SparseFillEmptyRows, SortsByRowAndFillsTheGaps) {
  const Tensor indices = Pairs({2, 1, 0, 3, 2, 0});
  ExpectOutputs("SparseFillEmptyRows", {},
                {indices, Iota({3}), Longs({3, 4}), kPadding},
                {Pairs({0, 3, 1, 0, 2, 1, 2, 0}), Floats({4}, {1, 9, 0, 2}),
                 Tensor::Vector<bool>({false, true, false}), Longs({2, 0, 3})});
  ExpectInvalid("SparseFillEmptyRows", {},
                {indices, Iota({3}), Longs({2, 4}), kPadding},
                "outside the range [0, 2)");
  EXPECT_TRUE(absl::IsResourceExhausted(
      RunOp("SparseFillEmptyRows", {},
            {indices, Iota({3}), Longs({kHuge, 4}), kPadding})
          .status()));
}

TEST(SparseReshape, KeepsEachEntrysPosition) {
  const auto inputs = [](const Ints& shape) {
    return std::vector{Pairs({0, 2, 1, 0}), Longs({2, 3}), Longs(shape)};
  };
  ExpectOutputs("SparseReshape", {}, inputs({-1, 2}),
                {Pairs({1, 0, 1, 1}), Longs({3, 2})});
  ExpectInvalid("SparseReshape", {}, inputs({-1, 4}), "cannot take the shape");
  ExpectInvalid("SparseReshape", {}, inputs({-1, -1}), "negative or unknown");
  ExpectInvalid("SparseReshape", {}, inputs({-1, 0}), "could be any size");
  ExpectInvalid("SparseReshape", {}, inputs({kHuge, 2}), "more than 2^63");
}

TEST(SparseToDense, ScattersOverTheDefault) {
  const Attrs unchecked = {{"validate_indices", false}};
  ExpectOutputs("SparseToDense", {},
                {Pairs({0, 1, 1, 0}), Longs({2, 2}), Iota({2}), kPadding},
                {Floats({2, 2}, {9, 0, 1, 9})});
  const std::vector backwards = {Longs({2, 0}), Longs({3}), Texts({}, {"x"}),
                                 Texts({}, {"-"})};
  ExpectOutputs("SparseToDense", unchecked, backwards,
                {Texts({3}, {"x", "-", "x"})});
  ExpectInvalid("SparseToDense", {}, backwards, "entry 1 is out of order");
  ExpectInvalid("SparseToDense", unchecked,
                {Longs({3}), Longs({3}), kPadding, kPadding},
                "outside the range [0, 3)");
  ExpectOutputs(
      "SparseToDense", unchecked,
      {Tensor::Of<int64_t>({kHuge, 0}, {}), Longs({}), Iota({}), kPadding},
      {Iota({})});
}

Attrs Partitions(const std::vector<std::string>& types) {
  return {{"row_partition_types", types}};
}

TEST(RaggedTensorToTensor, PadsAndCutsRows) {
  const Attrs splits = Partitions({"ROW_SPLITS"});
  ExpectOutputs("RaggedTensorToTensor", splits,
                {Int(-1), Iota({3}), kPadding, Longs({0, 2, 2, 3})},
                {Floats({3, 2}, {0, 1, 9, 9, 2, 9})});
  ExpectOutputs(
      "RaggedTensorToTensor", splits,
      {Longs({2, 1, -1}), Iota({2, 2}), Floats({2}, {7, 8}), Longs({0, 2})},
      {Floats({2, 1, 2}, {0, 1, 7, 8})});
  ExpectOutputs("RaggedTensorToTensor",
                Partitions({"FIRST_DIM_SIZE", "VALUE_ROWIDS", "ROW_SPLITS"}),
                {Longs({2, -1, -1}), Iota({4}), kPadding, Tensor::Scalar(kHuge),
                 Longs({1, 1, 5}), Longs({0, 1, 3, 4})},
                {Floats({2, 2, 2}, {9, 9, 9, 9, 0, 9, 1, 2})});
}

TEST(RaggedTensorToTensor, RefusesPartitionsThatDoNotFit) {
  const auto refuses = [](const std::vector<std::string>& types,
                          std::vector<Tensor> inputs, const char* message) {
    inputs.insert(inputs.begin(), {Int(-1), Iota({2}), kPadding});
    ExpectInvalid("RaggedTensorToTensor", Partitions(types), inputs, message);
  };
  refuses({"ROW_SPLITS"}, {Longs({})}, "must start with 0");
  refuses({"ROW_SPLITS"}, {Longs({0, 2, 1})}, "must be sorted");
  refuses({"ROW_SPLITS"}, {Longs({0, 3})}, "there are only 2");
  refuses({"ROW_SPLITS", "ROW_SPLITS"}, {Longs({0, 1}), Longs({0, 1, 2})},
          "more than the 1 rows");
  refuses({"FIRST_DIM_SIZE", "VALUE_ROWIDS"},
          {Tensor::Scalar<int64_t>(1), Longs({0, 1})}, "more than the 1 rows");
  refuses({"VALUE_ROWIDS"}, {Longs({0, 1})}, "FIRST_DIM_SIZE must come");
  refuses({}, {Longs({0, 2})}, "one type for each");
}

}  // namespace
}  // namespace stepscope
