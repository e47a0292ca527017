#include <string>
#include <thread>

#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/ops/op_testing.h"

namespace stepscope {
namespace {

Tensor Texts(const std::vector<std::string>& texts) {
  return Tensor::Vector(texts);
}
Tensor Longs(const Ints& values) { return Tensor::Vector(values); }
Tensor Long(int64_t value) { return Tensor::Scalar(value); }

Tensor NewTable(std::string_view op, DType keys = DType::kString,
                DType values = DType::kInt64) {
  return RunOp(op, {{"key_dtype", keys}, {"value_dtype", values}}, {})->at(0);
}

absl::Status Import(const Tensor& table, const Tensor& keys,
                    const Tensor& values) {
  return RunOp("LookupTableImportV2", {}, {table, keys, values}).status();
}

absl::Status FillFromFile(const Tensor& table, const std::string& contents,
                          const Attrs& attrs) {
  const std::string path = testing::TempDir() + "/vocabulary";
  RETURN_IF_ERROR(WriteFile(path, contents));
  return RunOp("InitializeTableFromTextFileV2", attrs,
               {table, Tensor::Scalar(path)})
      .status();
}

TEST(HashTable, IsFilledOnce) {
  const Tensor table = NewTable("HashTableV2");
  const std::vector<Tensor> query = {table, Texts({"b", "", "z"}), Long(-1)};
  EXPECT_TRUE(absl::IsFailedPrecondition(
      RunOp("LookupTableFindV2", {}, query).status()));
  EXPECT_TRUE(absl::IsFailedPrecondition(
      Import(table, Texts({"b", "b"}), Longs({1, 2}))));

  ASSERT_TRUE(Import(table, Texts({"", "b", "b"}), Longs({4, 5, 5})).ok());
  EXPECT_TRUE(
      absl::IsFailedPrecondition(Import(table, Texts({"z"}), Longs({1}))));
  ExpectOutputs("LookupTableFindV2", {}, query, {Longs({5, 4, -1})});
  ExpectOutputs("LookupTableSizeV2", {}, {table}, {Long(2)});
}

TEST(HashTable, RefusesTensorsThatDoNotFit) {
  const Tensor table = NewTable("HashTableV2");
  ExpectInvalid("LookupTableImportV2", {}, {table, Texts({"a"}), Longs({})},
                "the keys have the shape [1]");
  ExpectInvalid("LookupTableFindV2", {}, {table, Longs({1}), Long(0)},
                "maps string to int64");
  ExpectInvalid("LookupTableFindV2", {}, {table, Texts({"a"}), Longs({})},
                "the default must have the shape []");
}

TEST(MutableHashTable, LookupsSeeOneImportOrAnother) {
  const Tensor table =
      NewTable("MutableHashTableV2", DType::kInt64, DType::kString);
  const std::vector<Tensor> query = {table, Longs({1, 2}), Texts({"x", "y"})};
  ExpectOutputs("LookupTableFindV2", {}, query, {Texts({"x", "y"})});

  const Tensor first = Texts({"a", "b"});
  const Tensor second = Texts({"c", "d"});
  ASSERT_TRUE(Import(table, Longs({1, 2}), first).ok());
  const std::jthread importer([&] {
    for (int i = 0; i < 200; ++i)
      EXPECT_TRUE(Import(table, Longs({1, 2}), i % 2 ? first : second).ok());
  });
  for (int i = 0; i < 200; ++i) {
    const Tensor found = RunOp("LookupTableFindV2", {}, query)->at(0);
    EXPECT_TRUE(AreIdentical(found, first) || AreIdentical(found, second));
  }
}

TEST(TextFile, ReadsLinesAsTheyAreSaved) {
  for (const char* contents : {"a\nb c\n", "a\r\nb c\r\n", "a\nb c"}) {
    const Tensor table = NewTable("HashTableV2");
    ASSERT_TRUE(
        FillFromFile(table, contents,
                     {{"key_index", -2}, {"value_index", -1}, {"offset", 5}})
            .ok());
    ExpectOutputs("LookupTableFindV2", {},
                  {table, Texts({"b c", "a", ""}), Long(-1)},
                  {Longs({6, 5, -1})});
  }
}

TEST(TextFile, NamesTheLineAtFault) {
  const Tensor table = NewTable("HashTableV2");
  const absl::Status status = FillFromFile(
      table, "a\t1\nb\ttwo\n", {{"key_index", 0}, {"value_index", 1}});
  EXPECT_TRUE(status.message().ends_with("line 2: cannot read 'two' as int64"))
      << status;
  ExpectOutputs("LookupTableSizeV2", {}, {table}, {Long(0)});
}

TEST(TextFile, StaysInTheAllowedFolders) {
  const std::string outside = testing::TempDir() + "/../vocabulary";
  EXPECT_TRUE(absl::IsPermissionDenied(
      RunOp("InitializeTableFromTextFileV2",
            {{"key_index", -2}, {"value_index", -1}},
            {NewTable("HashTableV2"), Tensor::Scalar(outside)})
          .status()));
}

}  // namespace
}  // namespace stepscope
