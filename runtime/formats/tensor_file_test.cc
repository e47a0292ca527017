// tests/cli checks the same formats against NumPy itself.

#include "runtime/formats/tensor_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "runtime/formats/file.h"
#include "runtime/formats/npy.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;
using std::string_literals::operator""s;

fs::path Scratch(std::string_view name) {
  return fs::path(testing::TempDir()) / name;
}

std::string Npy(const std::string& descr, const std::string& shape,
                const std::string& data, bool fortran = false,
                char version = 1) {
  const std::string dictionary = "{'descr': " + descr + ", 'fortran_order': " +
                                 (fortran ? "True" : "False") +
                                 ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(dictionary.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + dictionary + data;
}

absl::StatusOr<Tensor> ParseNpy(const std::string& file) {
  std::ofstream(Scratch("array"), std::ios::binary) << file;
  return ReadTensorFile(Scratch("array"));
}

void ExpectParses(const std::string& file, const Tensor& want) {
  const absl::StatusOr<Tensor> got = ParseNpy(file);
  ASSERT_TRUE(got.ok()) << got.status();
  EXPECT_TRUE(AreIdentical(*got, want)) << got->Describe();
}

void ExpectError(const absl::Status& status, std::string_view part) {
  EXPECT_TRUE(absl::StrContains(status.message(), part)) << status;
}

TEST(NpyTest, ReadsEveryVersionOrderAndRank) {
  for (const char version : {1, 2, 3}) {
    ExpectParses(Npy("'<i2'", "(2,)", "\1\0\2\0"s, false, version),
                 Tensor::Vector<int16_t>({1, 2}));
  }
  ExpectParses(Npy("'>i2'", "()", "\1\2"), Tensor::Scalar<int16_t>(258));
  ExpectParses(Npy("'>c8'", "()", "\x3f\x80\0\0\x40\0\0\0"s),
               Tensor::Scalar(Complex64(1, 2)));
  ExpectParses(Npy("'|u1'", "(2L, 3L)", "\1\4\2\5\3\6", true),
               Tensor::Of<uint8_t>({2, 3}, {1, 2, 3, 4, 5, 6}));
  ExpectParses(Npy("'<f4'", "(0, 3)", "", true), Tensor::Of<float>({0, 3}, {}));
  ExpectParses(Npy("'|b1'", "(2,)", "\0\7"s),
               Tensor::Vector<bool>({false, true}));
}

TEST(NpyTest, ReadsAColumnMajorArrayOfManyBlocks) {
  constexpr int kRows = 700;
  constexpr int kColumns = 900;
  std::vector<int32_t> want(kRows * kColumns);
  std::vector<int32_t> stored(want.size());
  for (int i = 0; i < std::ssize(want); ++i)
    want[i] = stored[i % kColumns * kRows + i / kColumns] = i;
  const std::string bytes(reinterpret_cast<const char*>(stored.data()),
                          stored.size() * sizeof(int32_t));
  ExpectParses(Npy("'<i4'", "(700, 900)", bytes, true),
               Tensor::Of<int32_t>({kRows, kColumns}, want));
  ExpectParses(Npy("'|S1'", "(2, 2)", "acbd", true),
               Tensor::Of<std::string>({2, 2}, {"a", "b", "c", "d"}));
}

TEST(NpyTest, StringsLoseTheirPaddingAndBecomeUtf8) {
  ExpectParses(Npy("'|S3'", "(2,)", "a\0b\0\0\0"s),
               Tensor::Vector<std::string>({"a\0b"s, ""}));
  ExpectParses(Npy("'>U4'", "()", "\0\0\0\xe9\0\0\x20\xac\0\1\xf6\0\0\0\0\0"s),
               Tensor::Scalar<std::string>("é€😀"));
}

TEST(NpyTest, RefusesWhatNoTensorCanBe) {
  ExpectError(ParseNpy(Npy("'|O'", "(1,)", "pickle")).status(), "pickled");
  ExpectError(ParseNpy(Npy("[('a', '<f4')]", "(1,)", "1234")).status(),
              "records");
  ExpectError(ParseNpy(Npy("'<M8[s]'", "()", "12345678")).status(), "<M8[s]");
  ExpectError(ParseNpy(Npy("'<f4'", "(-1,)", "")).status(), "damaged");
  ExpectError(ParseNpy(Npy("'<f4'", "()", "1234", false, 4)).status(),
              "version 4");
  ExpectError(ParseNpy(Npy("'<f4'", "(1000000000000,)", "1234")).status(),
              "1000000000000 elements, but the file has 1");
}

TEST(NpyTest, RefusesEveryTruncation) {
  const std::string file = *SerializeNpy(Tensor::Vector<float>({1, 2, 3}));
  for (size_t size = 6; size < file.size(); ++size)
    ExpectError(ParseNpy(file.substr(0, size)).status(), "cut short");
}

TEST(NpyTest, WidensBFloat16) {
  ExpectParses(*SerializeNpy(Tensor::Scalar(static_cast<BFloat16>(-1.5F))),
               Tensor::Scalar(-1.5F));
}

TEST(TensorFileTest, ChoosesAFormatThatKeepsTheValues) {
  for (const auto& [text, name] :
       {std::pair("a"s, "t.npy"), std::pair("a\0"s, "t.tensor.pb")}) {
    const Tensor tensor = Tensor::Vector<std::string>({text, "longer"});
    PendingFile file = DraftTensorFile(Scratch("t"), tensor).value();
    EXPECT_EQ(file.path(), Scratch(name));
    ASSERT_EQ(file.Publish(), absl::OkStatus());
    EXPECT_TRUE(AreIdentical(ReadTensorFile(Scratch(name)).value(), tensor));
  }
}

TEST(TensorFileTest, NamesAFileOfAnotherKind) {
  ASSERT_TRUE(WriteFile(Scratch("x.csv"), "1,2,3\n").ok());
  ExpectError(ReadTensorFile(Scratch("x.csv")).status(),
              "x.csv': it is neither");
}

TEST(FileTest, SaysWhyItCannotRead) {
  ExpectError(ReadFile(Scratch("absent")).status(), "absent': No such file");
  ExpectError(ReadFile(testing::TempDir()).status(), "is a directory");
  ASSERT_TRUE(WriteFile(Scratch("five"), "12345").ok());
  EXPECT_EQ(ReadFile(Scratch("five"), 5).value(), "12345");
  ExpectError(ReadFile(Scratch("five"), 4).status(), "limit of 4 bytes");
}

TEST(FileTest, WritesThroughALink) {
  ASSERT_TRUE(WriteFile(Scratch("real"), "old and long").ok());
  fs::remove(Scratch("link"));
  fs::create_symlink("real", Scratch("link"));
  ASSERT_TRUE(WriteFile(Scratch("link"), "new").ok());
  EXPECT_EQ(ReadFile(Scratch("real")).value(), "new");
  ExpectError(WriteFile(Scratch("absent/file"), ""), "cannot write");
  fs::remove(Scratch("real"));
  ASSERT_TRUE(WriteFile(Scratch("link"), "anew").ok());
  EXPECT_EQ(ReadFile(Scratch("real")).value(), "anew");
}

TEST(FileTest, AppendsToADescriptorThatWasOpenedForThat) {
  ASSERT_TRUE(WriteFile(Scratch("log"), "old").ok());
  const int fd = open(Scratch("log").c_str(), O_WRONLY | O_APPEND);
  EXPECT_TRUE(WriteFile("/dev/fd/" + std::to_string(fd), " and new").ok());
  close(fd);
  EXPECT_EQ(ReadFile(Scratch("log")).value(), "old and new");
}

}  // namespace
}  // namespace stepscope
