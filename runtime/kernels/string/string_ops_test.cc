#include <limits>
#include <string>

#include "runtime/ops/op_testing.h"

namespace stepscope {
namespace {

Tensor Texts(const std::vector<std::string>& texts) {
  return Tensor::Vector(texts);
}
Tensor Text(const std::string& text) { return Tensor::Scalar(text); }
Tensor Longs(const Ints& values) { return Tensor::Vector(values); }
Tensor Pairs(const Ints& values) {
  return Tensor::Of({std::ssize(values) / 2, 2}, values);
}

void ExpectNoRoom(std::string_view op, const Attrs& attrs,
                  const std::vector<Tensor>& inputs) {
  const absl::Status status = RunOp(op, attrs, inputs).status();
  EXPECT_TRUE(absl::IsResourceExhausted(status)) << op << ": " << status;
}

TEST(AsString, FormatsLikePrintf) {
  ExpectOutputs("AsString", {{"width", 4}, {"fill", "0"}}, {Longs({-7, 12345})},
                {Texts({"-007", "12345"})});
  ExpectOutputs("AsString", {{"precision", 1}, {"scientific", true}},
                {Tensor::Scalar(Complex64(150, -2))},
                {Text("(1.5e+02,-2.0e+00)")});
  ExpectOutputs("AsString", {{"width", 70}}, {Text("a")},
                {Text(std::string(69, ' ') + "a")});
  ExpectInvalid("AsString", {{"fill", "n"}}, {Longs({1})}, "'fill' must be");
  ExpectNoRoom("AsString", {{"width", 1 << 30}}, {Iota({1 << 16})});
}

TEST(DecodeBase64, TakesOnlyTheWebSafeAlphabet) {
  ExpectOutputs("DecodeBase64", {}, {Texts({"", "YQ", "YQ==", "-_8="})},
                {Texts({"", "a", "a", "\xfb\xff"})});
  for (const char* text : {"+/8=", "YQ=", "Y", "YQ\n"})
    ExpectInvalid("DecodeBase64", {}, {Texts({"YQ", text})}, "element 1");
}

TEST(StringLower, FollowsTheEncoding) {
  ExpectOutputs("StringLower", {}, {Text("ÄB")}, {Text("Äb")});
  ExpectOutputs("StringLower", {{"encoding", "utf-8"}}, {Text("ÄB ΣΑΣ")},
                {Text("äb σας")});
}

TEST(StaticRegexReplace, ReplacesTheFirstMatchOrAll) {
  Attrs attrs = {{"pattern", "(a+)b"}, {"rewrite", "<\\1>"}};
  ExpectOutputs("StaticRegexReplace", attrs, {Text("aab ab")},
                {Text("<aa> <a>")});
  attrs.Set("replace_global", false);
  ExpectOutputs("StaticRegexReplace", attrs, {Text("aab ab")},
                {Text("<aa> ab")});
  attrs.Set("pattern", "(");
  ExpectInvalid("StaticRegexReplace", attrs, {Text("")}, "regular expression");

  const std::string huge(1 << 23, 'x');
  ExpectNoRoom("StaticRegexReplace", {{"pattern", ""}, {"rewrite", huge}},
               {Text(huge)});
}

TEST(StringSplit, GivesASparseMatrix) {
  ExpectOutputs(
      "StringSplit", {}, {Texts({"a,;b", "", "c"}), Text(",;")},
      {Pairs({0, 0, 0, 1, 2, 0}), Texts({"a", "b", "c"}), Longs({3, 2})});
  ExpectOutputs("StringSplitV2", {{"maxsplit", 1}},
                {Texts({" a\tb c", " "}), Text("")},
                {Pairs({0, 0, 0, 1}), Texts({"a", "b c"}), Longs({2, 2})});
  ExpectInvalid("StringSplitV2", {}, {Texts({"a"}), Texts({})}, "separator");
}

Attrs NGrams(const Ints& widths, int pad_width) {
  return {{"ngram_widths", widths}, {"pad_width", pad_width},
          {"separator", " "},       {"left_pad", "<"},
          {"right_pad", ">"},       {"preserve_short_sequences", true}};
}

TEST(StringNGrams, JoinsWindowsOfEachRow) {
  const Tensor tokens = Texts({"a", "b", "c"});
  ExpectOutputs(
      "StringNGrams", NGrams({2}, -1), {tokens, Longs({0, 2, 2, 3})},
      {Texts({"< a", "a b", "b >", "< >", "< c", "c >"}), Longs({0, 3, 4, 6})});
  ExpectOutputs("StringNGrams", NGrams({9}, 1), {tokens, Longs({0, 3})},
                {Texts({"< a b c >"}), Longs({0, 1})});
  ExpectInvalid("StringNGrams", NGrams({2}, 0), {tokens, Longs({0, 4, 3})},
                "must rise from 0 to 3");
  ExpectNoRoom("StringNGrams", NGrams({1 << 24}, -1), {tokens, Longs({0, 3})});
}

// The buckets are TensorFlow's, at both ends of each of FarmHash's ranges.
TEST(StringToHashBucketFast, HasTensorFlowsValues) {
  std::vector<std::string> texts;
  for (const int size :
       {0, 1, 3, 4, 7, 8, 16, 17, 32, 33, 64, 65, 128, 129, 300}) {
    std::string& text = texts.emplace_back();
    for (int i = 0; i < size; ++i) text += static_cast<char>(i * 37 + 200);
  }
  ExpectOutputs(
      "StringToHashBucketFast",
      {{"num_buckets", std::numeric_limits<int64_t>::max()}}, {Texts(texts)},
      {Longs({1936946117179621456, 2268169945864592063, 1010542969477184064,
              2256577247449438114, 4634709650993766565, 8121874216627290008,
              7145200960942211006, 6751853584145396544, 622557809015112618,
              5354989697483262740, 8959537801350723994, 410766537214418625,
              8178104703002641525, 4522106414910011323, 1173177360141203334})});
}

// A length-delimited protobuf field of under 128 bytes.
std::string Field(int number, const std::string& bytes) {
  return std::string{static_cast<char>(number << 3 | 2),
                     static_cast<char>(bytes.size())} +
         bytes;
}

// An example whose one feature, "n", has these bytes as its int64 values.
std::string Example(const std::string& values) {
  const std::string feature = Field(3, Field(1, values));
  return Field(1, Field(1, Field(1, "n") + Field(2, feature)));
}

std::vector<DType> Int64s(int count) {
  return std::vector<DType>(count, DType::kInt64);
}

TEST(ParseExample, BindsListsOfDifferentLengths) {
  ExpectOutputs("ParseExample",
                {{"Nsparse", 1},
                 {"Ndense", 2},
                 {"sparse_types", Int64s(1)},
                 {"Tdense", Int64s(2)},
                 {"dense_shapes", std::vector<Shape>{{2}, {kUnknownDim}}}},
                {Texts({"", Example("\4\5")}), Texts({}), Text("n"), Text("n"),
                 Text("n"), Longs({8, 9}), Longs({7})},
                {Pairs({1, 0, 1, 1}), Longs({4, 5}), Longs({2, 2}),
                 Pairs({8, 9, 4, 5}), Pairs({7, 7, 4, 5})});
}

Attrs DenseAndRagged(const Shape& shape) {
  return {{"num_sparse", 0},
          {"sparse_types", AttrValue()},
          {"dense_shapes", std::vector<Shape>{shape}},
          {"ragged_value_types", Int64s(1)},
          {"ragged_split_types", Int64s(1)}};
}

std::vector<Tensor> InputsOfV2(const Tensor& examples, const Tensor& fallback) {
  return {examples, Texts({}), Texts({}), Texts({"n"}), Texts({"n"}), fallback};
}

TEST(ParseExampleV2, TakesABatchOrOneExample) {
  ExpectOutputs("ParseExampleV2", DenseAndRagged({2}),
                InputsOfV2(Texts({Example("\4\5"), ""}), Longs({8, 9})),
                {Pairs({4, 5, 8, 9}), Longs({4, 5}), Longs({0, 2, 2})});
  ExpectOutputs("ParseExampleV2", DenseAndRagged({2}),
                InputsOfV2(Text(Example("\4\5")), Longs({})),
                {Longs({4, 5}), Longs({4, 5}), Longs({})});
}

TEST(ParseExampleV2, NamesTheFeatureAndTheExampleAtFault) {
  const auto expect = [](const Shape& shape, const std::string& example,
                         const Tensor& fallback, std::string_view message) {
    ExpectInvalid("ParseExampleV2", DenseAndRagged(shape),
                  InputsOfV2(Texts({example}), fallback), message);
  };
  expect({}, "", Longs({}), "feature 'n': example 0 lacks it");
  expect({3}, Example("\1"), Longs({}), "has 1 values");
  expect({}, Example("\1"), Texts({}), "holds int64, not string");
  expect({kUnknownDim, 0}, Example("\1"), Longs({0}), "whole items");
  expect({2, kUnknownDim}, "", Longs({0}), "only the first dimension");
  expect({}, Example("\1").substr(0, 5), Longs({}), "not a serialised");
}

}  // namespace
}  // namespace stepscope
