#include "runtime/formats/model.h"

#include <filesystem>
#include <fstream>

#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"
#include "proto/tensorflow/saved_model.pb.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;
using std::string_literals::operator""s;

constexpr std::string_view kText = R"(node {
  name: "x"
  op: "Placeholder"
  attr { key: "dtype" value { type: DT_FLOAT } }
}
node {
  name: "weights"
  op: "Const"
  attr { key: "value" value { tensor {
    dtype: DT_FLOAT tensor_shape { dim { size: 2 } } float_val: [1, 2] } } }
}
node { name: "y" op: "Mul" input: "x" input: "weights" }
)";

template <typename Message>
std::string ToBinary(std::string_view text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message.SerializeAsString();
}

testing::AssertionResult Says(const absl::StatusOr<Model>& model,
                              std::string_view words) {
  if (absl::StrContains(model.status().message(), words))
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "'" << words << "' is not in: " << model.status();
}

// Also fails a test during which anything is logged.
class ModelTest : public testing::Test, private absl::LogSink {
 protected:
  ModelTest() {
    fs::remove_all(folder_);
    fs::create_directories(folder_);
    absl::AddLogSink(this);
  }
  ~ModelTest() override { absl::RemoveLogSink(this); }

  static absl::StatusOr<Model> LoadPath(const fs::path& path) {
    return LoadModel(path, DefaultAllocator());
  }

  absl::StatusOr<Model> Load(std::string_view bytes,
                             std::string_view name = "modèle 1.pb") {
    std::ofstream(folder_ / name, std::ios::binary) << bytes;
    return LoadPath(folder_ / name);
  }

  const fs::path folder_ = fs::path(testing::TempDir()) / "models";
  const std::string binary_ = ToBinary<tensorflow::GraphDef>(kText);

 private:
  void Send(const absl::LogEntry& entry) override {
    ADD_FAILURE() << "logged: " << entry.text_message();
  }
};

TEST_F(ModelTest, TellsBinaryFromTextByContent) {
  const absl::StatusOr<Model> binary = Load(binary_, "graph.pbtxt");
  ASSERT_TRUE(binary.ok()) << binary.status();
  EXPECT_EQ(binary->format, "graphdef");
  EXPECT_EQ(binary->graph.size(), 3);
  const absl::StatusOr<Model> text = Load(kText, "graph.pb");
  ASSERT_TRUE(text.ok()) << text.status();
  EXPECT_EQ(text->format, "graphdef_text");
  EXPECT_EQ(text->graph[1].attrs, binary->graph[1].attrs);
}

// The bytes that hold these lengths read as white space, '#' and the like.
TEST_F(ModelTest, ReadsBinaryGraphsThatBeginLikeText) {
  for (int length = 0; length < 140; ++length) {
    const absl::StatusOr<Model> model =
        Load(ToBinary<tensorflow::GraphDef>(absl::StrCat(
            "node { op: 'NoOp' name: 'node", std::string(length, 's'), "' }")));
    ASSERT_TRUE(model.ok()) << length << ": " << model.status();
    EXPECT_EQ(model->format, "graphdef");
  }
}

TEST_F(ModelTest, HashesTheFile) {
  const absl::StatusOr<Model> model = Load("node { name: 'a' op: 'NoOp' }");
  ASSERT_TRUE(model.ok()) << model.status();
  EXPECT_EQ(model->content_hash,
            "e8fa984583f28420bdbd797015ee53800ec328f603eabe8ef1a09edba27cd05e");
}

TEST_F(ModelTest, ReadsTextAsEditorsSaveIt) {
  const absl::StatusOr<Model> model =
      Load(absl::StrCat("\xEF\xBB\xBF# Modèle\r\n\r\n",
                        absl::StrReplaceAll(kText, {{"\n", " # c\r\n"}})));
  ASSERT_TRUE(model.ok()) << model.status();
  EXPECT_EQ(model->graph.size(), 3);
  EXPECT_TRUE(model->notes.empty());
}

TEST_F(ModelTest, SkipsNewerFields) {
  const absl::StatusOr<Model> text =
      Load(absl::StrCat("future { size: 1 }\n", kText));
  ASSERT_TRUE(text.ok()) << text.status();
  EXPECT_EQ(text->graph.size(), 3);
  ASSERT_EQ(text->notes.size(), 1);
  EXPECT_TRUE(absl::StrContains(text->notes[0], "future")) << text->notes[0];
  // Field 15, with three bytes.
  EXPECT_TRUE(Load(binary_ + "\x7A\x03xyz").ok());
}

TEST_F(ModelTest, TextErrorsGiveLineAndColumn) {
  EXPECT_TRUE(Says(Load("node {\n  name: 5\n}"), "line 2, column 9"));
  EXPECT_TRUE(Says(Load("node {\n  name: 'a'"), "may be truncated"));
  EXPECT_TRUE(Says(Load("node { name: 'caf\xE9' op: 'NoOp' }"), "UTF-8"));
  const absl::StatusOr<Model> huge_token =
      Load(absl::StrCat("node { '", std::string(100'000, 'x'), "' }"));
  EXPECT_TRUE(Says(huge_token, "line 1, column 8"));
  EXPECT_LT(huge_token.status().message().size(), 1000);
}

TEST_F(ModelTest, BoundsNesting) {
  for (const std::string_view level :
       {"attr { value { func { ", "future { ", "future: [{ "}) {
    std::string text = "node { ";
    for (int i = 0; i < 100'000; ++i) text += level;
    EXPECT_TRUE(Says(Load(text), "too deep")) << level;
  }
  EXPECT_TRUE(
      Says(Load("node { future: " + std::string(100'000, '[')), "too deep"));

  tensorflow::GraphDef def;
  tensorflow::FullTypeDef* type = def.add_node()->mutable_experimental_type();
  for (int i = 0; i < 200; ++i) type = type->add_args();
  EXPECT_TRUE(Says(Load(def.SerializeAsString()), "nested more than 100"));
}

TEST_F(ModelTest, ExplainsPathsThatHoldNoModel) {
  const absl::StatusOr<Model> missing = LoadPath(folder_ / "absent.pb");
  EXPECT_EQ(missing.status().code(), absl::StatusCode::kNotFound);
  EXPECT_TRUE(Says(missing, "absent.pb': there is no such file"));
  EXPECT_TRUE(Says(LoadPath(folder_), "it is a directory"));
  EXPECT_TRUE(Says(LoadPath("/dev/zero"), "not a regular file"));
  EXPECT_TRUE(Says(Load("", "model.ckpt.index"), "the file is empty"));
  EXPECT_TRUE(Says(LoadPath(folder_ / "model.ckpt"), "checkpoint"));
  EXPECT_TRUE(Says(Load("", "saved_model.pb"), "the file is empty"));
  EXPECT_TRUE(Says(LoadPath(folder_), "it is a SavedModel"));
  fs::resize_file(folder_ / "saved_model.pb", uintmax_t{1} << 31);
  EXPECT_TRUE(Says(LoadPath(folder_ / "saved_model.pb"), "under 2 GiB"));
}

TEST_F(ModelTest, ExplainsGraphsThatAreNotWhole) {
  EXPECT_TRUE(Says(Load("versions { producer: 27 }"), "has no nodes"));
  EXPECT_TRUE(Says(Load("node { name: 'a' op: 'Neg' input: 'b' }"),
                   "its input 'b' is not in the graph"));
}

TEST_F(ModelTest, ReportsEveryTruncation) {
  const size_t first_op = binary_.find("Placeholder");
  int whole_graphs = 0;
  for (size_t size = 1; size < binary_.size(); ++size) {
    const absl::StatusOr<Model> model = Load(binary_.substr(0, size));
    if (model.ok()) {
      ++whole_graphs;
    } else {
      EXPECT_TRUE(Says(
          model, size < first_op - 1 ? "a whole copy" : "truncated GraphDef"))
          << size;
    }
  }
  // A cut between two nodes leaves a valid, smaller graph.
  EXPECT_EQ(whole_graphs, 2);
}

TEST_F(ModelTest, ReportsDamageQuietly) {
  std::string not_utf8 = binary_;
  const size_t name = not_utf8.find("weights");
  not_utf8[name] = '\xFF';
  EXPECT_TRUE(Says(Load(not_utf8), absl::StrCat("from byte ", name - 2)));
  EXPECT_TRUE(Says(Load(binary_ + std::string(64, '\0')), "damaged GraphDef"));
  for (size_t i = 0; i < binary_.size(); ++i) {
    std::string damaged = binary_;
    damaged[i] = static_cast<char>(~damaged[i]);
    const absl::StatusOr<Model> model = Load(damaged);
    EXPECT_TRUE(model.ok() || Says(model, "cannot load")) << i;
  }
}

TEST_F(ModelTest, NamesOtherKindsOfFile) {
  const std::string meta_graph =
      absl::StrCat("meta_info_def { tags: 'serve' } graph_def { ", kText, " }");
  const std::string saved_model = absl::StrCat(
      "saved_model_schema_version: 1 meta_graphs { ", meta_graph, " }");
  const std::pair<std::string, std::string_view> files[] = {
      {meta_graph, "a MetaGraph"},
      {ToBinary<tensorflow::MetaGraphDef>(meta_graph), "a MetaGraph"},
      {saved_model, "a SavedModel"},
      {ToBinary<tensorflow::SavedModel>(saved_model), "a SavedModel"},
      {"model_checkpoint_path: \"model.ckpt\"\n", "checkpoint"},
      {"\0\0\x06\x57\xFB\x80\x8B\x24\x75\x47\xDB"s, "checkpoint"},
      {"PK\x03\x04...config.json...model.weights.h5", "Keras model"},
      {"PK\x03\x04...model.pb", "zip archive"},
      {"\x1F\x8B\x08", "gzip"},
      {"\x89HDF\r\n\x1A\n", "HDF5"},
      {"\x1C\0\0\0TFL3"s, "TensorFlow Lite"},
      {"\x08\x07\x12\x07pytorch\x1A\x03v21\x3A\x7F\x0A\x20", "ONNX"},
      {"\x93NUMPY\x01", "--feed"},
      {ToBinary<tensorflow::TensorProto>(
           "dtype: DT_FLOAT tensor_shape { dim { size: 1 } } float_val: 1"),
       "--feed"},
      {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {"\n\n<!DOCTYPE html>", "web page"},
      {"\xFF\xFEn\0o\0"s, "UTF-16"},
      {"intra_op_parallelism_threads: 2\n", "the right file"},
      {"{\"traceEvents\": []}", "the right file"},
      {"\n\n\nSome notes.\n", "the right file"},
      {"\x89PNG\r\n\x1A\n", "the right file"},
  };
  for (const auto& [bytes, words] : files)
    EXPECT_TRUE(Says(Load(bytes), words));
  EXPECT_TRUE(Says(Load("\0\0\x80\x3F"s, "variables.data-00000-of-00001"),
                   "checkpoint"));
}

}  // namespace
}  // namespace stepscope
