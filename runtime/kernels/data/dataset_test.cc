#include "runtime/kernels/data/dataset.h"

#include <algorithm>

#include "runtime/ops/op_testing.h"
#include "runtime/ops/stateful_testing.h"

namespace stepscope {
namespace {

using Code = absl::StatusCode;

Tensor Number(int64_t value) { return Tensor::Scalar(value); }
int64_t NumberIn(const Tensor& tensor) { return *tensor.data<int64_t>(); }

// Stands for the plan of a dataset's function.
class FakeFunction final : public Subplan {
 public:
  using Body = std::function<Tensor(const Element&)>;

  explicit FakeFunction(Body body) : body_(std::move(body)) {}

  absl::StatusOr<Element> Call(
      Element arguments, const StepResources& /*resources*/) const override {
    return Element{body_(arguments)};
  }
  absl::Status Open(
      const StepResources& /*resources*/,
      absl::FunctionRef<absl::Status(LoopBody&)> /*loop*/) const override {
    return Unimplemented("a dataset does not loop over its function");
  }
  std::shared_ptr<const Subplan> Detach() const override {
    return std::make_shared<FakeFunction>(body_);
  }

 private:
  Body body_;
};

Attrs OfInt64(Attrs attrs = {}) {
  attrs.Set("output_types", std::vector{DType::kInt64});
  attrs.Set("output_shapes", std::vector{Shape::UnknownRank()});
  return attrs;
}

class DatasetTest : public testing::Test, public OpSequence {
 protected:
  Tensor Make(std::string_view op, const Element& inputs,
              const Attrs& attrs = {}) {
    return Call(op, OfInt64(attrs), inputs);
  }

  Tensor Range(int64_t stop, int64_t start = 0, int64_t step = 1) {
    return Make("RangeDataset", {Number(start), Number(stop), Number(step)});
  }

  Tensor Apply(std::string_view op, const Element& inputs,
               FakeFunction::Body body) {
    const FakeFunction function(std::move(body));
    const AttrValue name = AttrValue::Function{"f"};
    return Call(op, OfInt64({{"f", name}, {"predicate", name}}), inputs,
                {&function});
  }

  Tensor Start(const Tensor& dataset) {
    Tensor iterator = Make("AnonymousIteratorV3", {});
    Call("MakeIterator", {}, {dataset, iterator});
    return iterator;
  }

  // One whole pass, as "0 1,2": a space between elements, and a comma between
  // the numbers of one element.
  std::string Pass(const Tensor& dataset) {
    const Tensor iterator = Start(dataset);
    std::string text;
    while (true) {
      const auto next = Try("IteratorGetNext", OfInt64(), {iterator});
      if (absl::IsOutOfRange(next.status())) return text;
      if (!next.ok()) return next.status().ToString();
      const char* separator = text.empty() ? "" : " ";
      for (const int64_t number : next->front().values<int64_t>())
        absl::StrAppend(&text, std::exchange(separator, ","), number);
    }
  }

  int64_t Cardinality(const Tensor& dataset) {
    return NumberIn(Call("DatasetCardinality", {}, {dataset}));
  }
};

TEST_F(DatasetTest, KnowsItsElementsAndTheirNumber) {
  const Tensor endless = Make("RepeatDataset", {Range(2), Number(-1)});
  const auto batch = [&](bool drops) {
    return Make("BatchDatasetV2", {Range(5), Number(2), Tensor::Scalar(drops)});
  };
  const std::pair<Tensor, std::string> cases[] = {
      {Range(-3, 9, -4), "9 5 1"},
      {Make("TensorSliceDataset", {Iota<int64_t>({2, 2})}), "0,1 2,3"},
      {Make("RepeatDataset", {Range(2), Number(2)}), "0 1 0 1"},
      {Make("RepeatDataset", {Range(0), Number(-1)}), ""},
      {Make("TakeDataset", {endless, Number(3)}), "0 1 0"},
      {Make("TakeDataset", {Range(2), Number(9)}), "0 1"},
      {Make("SkipDataset", {Range(4), Number(3)}), "3"},
      {Make("SkipDataset", {Range(4), Number(-1)}), ""},
      {Make("ConcatenateDataset", {Range(1), Range(2)}), "0 0 1"},
      {batch(false), "0,1 2,3 4"},
      {batch(true), "0,1 2,3"}};
  for (const auto& [dataset, elements] : cases) {
    EXPECT_EQ(Pass(dataset), elements);
    EXPECT_EQ(Cardinality(dataset),
              elements.empty() ? 0 : std::ranges::count(elements, ' ') + 1)
        << elements;
  }
  EXPECT_EQ(Cardinality(endless), kInfinite);
  EXPECT_EQ(Cardinality(Make("ZipDataset", {endless, Range(3)})), 3);
}

TEST_F(DatasetTest, AppliesFunctionsWithWhatTheyCapture) {
  const auto product = [](const Element& x) {
    return Number(NumberIn(x[0]) * NumberIn(x[1]));
  };
  EXPECT_EQ(Pass(Apply("MapDataset", {Range(3), Number(10)}, product)),
            "0 10 20");
  const Tensor zipped = Make("ZipDataset", {Range(9, 2), Range(3)});
  EXPECT_EQ(Pass(Apply("MapDataset", {zipped}, product)), "0 3 8");
  const Tensor odd = Apply("FilterDataset", {Range(5)}, [](const Element& x) {
    return Tensor::Scalar(NumberIn(x[0]) % 2 == 1);
  });
  EXPECT_EQ(Pass(odd), "1 3");
  EXPECT_EQ(Cardinality(odd), kUnknownCardinality);
  EXPECT_EQ(
      Pass(Apply("FlatMapDataset", {Range(3)},
                 [&](const Element& x) { return Range(NumberIn(x[0])); })),
      "0 0 1");
}

TEST_F(DatasetTest, CachesOnlyAPassThatReachedTheEnd) {
  int calls = 0;
  const Tensor counted = Apply("MapDataset", {Range(3)},
                               [&](const Element&) { return Number(++calls); });
  const Tensor cached = Make(
      "CacheDatasetV2",
      {counted, Tensor::Scalar<std::string>(""), Call("DummyMemoryCache", {})});
  EXPECT_EQ(Pass(Make("TakeDataset", {cached, Number(1)})), "1");
  EXPECT_EQ(Pass(cached), "2 3 4");
  EXPECT_EQ(Pass(cached), "2 3 4");
}

TEST_F(DatasetTest, ShufflesByItsSeedAndAgainOnlyIfAsked) {
  const auto shuffled = [&](bool again) {
    return Make("ShuffleDataset", {Range(10), Number(10), Number(1), Number(2)},
                {{"reshuffle_each_iteration", again}});
  };
  const Tensor once = shuffled(false);
  const std::string order = Pass(once);
  EXPECT_NE(order, Pass(Range(10)));
  EXPECT_TRUE(std::ranges::is_permutation(order, Pass(Range(10))));
  EXPECT_EQ(Pass(once), order);
  const Tensor always = shuffled(true);
  const std::string first = Pass(always);
  EXPECT_NE(Pass(always), first);
  EXPECT_EQ(Pass(shuffled(true)), first);
}

TEST_F(DatasetTest, AnIteratorNeedsADatasetAndStaysAtItsEnd) {
  const Tensor iterator = Make("AnonymousIteratorV3", {});
  const auto next = [&] {
    return CodeOf("IteratorGetNext", OfInt64(), {iterator});
  };
  EXPECT_EQ(next(), Code::kFailedPrecondition);
  Call("MakeIterator", {}, {Range(1), iterator});
  for (const Code code : {Code::kOk, Code::kOutOfRange, Code::kOutOfRange})
    EXPECT_EQ(next(), code);
}

TEST_F(DatasetTest, AnEndlessSkipStopsWhenItsStepIsCancelled) {
  const Tensor cancels = Apply("MapDataset", {Range(INT64_MAX)}, [&](auto& x) {
    cancellation().Cancel(absl::CancelledError("stop"));
    return x[0];
  });
  EXPECT_EQ(Pass(Make("SkipDataset", {cancels, Number(INT64_MAX)})),
            "CANCELLED: stop");
}

TEST_F(DatasetTest, AFunctionRunsOnlyInTheSessionThatMadeIt) {
  const Tensor iterator =
      Start(Apply("MapDataset", {Range(1)}, [](auto& x) { return x[0]; }));
  EXPECT_EQ(OpSequence().CodeOf("IteratorGetNext", OfInt64(), {iterator}),
            Code::kFailedPrecondition);
}

TEST_F(DatasetTest, RefusesFaultyArguments) {
  const std::pair<std::string_view, Element> cases[] = {
      {"RangeDataset", {Number(0), Number(5), Number(0)}},
      {"TensorSliceDataset", {Iota({2}), Iota({3})}},
      {"BatchDatasetV2", {Range(1), Number(0), Tensor::Scalar(true)}},
      {"ShuffleDataset", {Range(1), Number(0), Number(1), Number(1)}}};
  for (const auto& [op, inputs] : cases)
    EXPECT_EQ(CodeOf(op, OfInt64(), inputs), Code::kInvalidArgument) << op;
}

}  // namespace
}  // namespace stepscope
