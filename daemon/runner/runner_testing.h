// Builds small text GraphDefs, and runs them as a client would.

#ifndef STEPSCOPE_DAEMON_RUNNER_RUNNER_TESTING_H_
#define STEPSCOPE_DAEMON_RUNNER_RUNNER_TESTING_H_

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "daemon/runner/runner.h"
#include "gtest/gtest.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {

inline testing::AssertionResult Has(std::string_view text,
                                    std::string_view words) {
  if (absl::StrContains(text, words)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "'" << words << "' is not in: " << text;
}

class RunnerTest : public testing::Test {
 protected:
  static std::string Attr(std::string_view key, std::string_view value) {
    return absl::StrCat("attr { key: '", key, "' value { ", value, " } } ");
  }

  static std::string ShapeText(const Shape& shape) {
    std::string text = shape.has_rank() ? "{ " : "{ unknown_rank: true ";
    for (const int64_t dim : shape.dims())
      absl::StrAppend(&text, "dim { size: ", dim, " } ");
    return text + "}";
  }

  void AddNode(std::string_view name, std::string_view op,
               const std::vector<std::string>& inputs = {},
               std::string_view more = "") {
    absl::StrAppend(&text_, "node { name: '", name, "' op: '", op, "' ", more);
    for (const std::string& input : inputs)
      absl::StrAppend(&text_, " input: '", input, "'");
    text_ += " }\n";
  }

  void AddPlaceholder(std::string_view name, const Shape& shape,
                      const std::string& dtype = "DT_FLOAT") {
    AddNode(name, "Placeholder", {},
            Attr("dtype", "type: " + dtype) +
                Attr("shape", "shape " + ShapeText(shape)));
  }

  void AddConst(std::string_view name, const Shape& shape,
                std::string_view values = "float_val: 2",
                const std::string& dtype = "DT_FLOAT") {
    AddNode(name, "Const", {},
            Attr("dtype", "type: " + dtype) +
                Attr("value",
                     absl::StrCat("tensor { dtype: ", dtype, " tensor_shape ",
                                  ShapeText(shape), " ", values, " }")));
  }

  void Feed(std::string_view name, const Tensor& value) {
    proto::Feed& feed = *request_.add_feeds();
    feed.set_name(name);
    feed.set_file_name("in.npy");
    TensorToProto(value, *feed.mutable_value());
  }

  void FeedShape(std::string_view name, const Shape& shape) {
    proto::Feed& feed = *request_.add_feeds();
    feed.set_name(name);
    ShapeToProto(shape, *feed.mutable_random_shape());
  }

  const proto::ModelSpec& SaveModel() {
    const std::string path = testing::TempDir() + "model.pbtxt";
    std::ofstream(path) << text_;
    request_.mutable_model()->set_path(path);
    return request_.model();
  }

  // Runs the nodes as a GraphDef, unless the request names a folder.
  absl::StatusOr<proto::RunResult> TryRun() {
    if (!std::filesystem::is_directory(request_.model().path())) SaveModel();
    request_.set_return_outputs(true);
    return RunModel(request_, {}, cancellation_, on_progress_);
  }

  // Leaves what it got in `result_`.
  testing::AssertionResult Runs() {
    const absl::StatusOr<proto::RunResult> result = TryRun();
    if (!result.ok()) return testing::AssertionFailure() << result.status();
    result_ = *result;
    return testing::AssertionSuccess();
  }

  std::string Error() { return std::string(TryRun().status().message()); }

  std::string Notes() const { return absl::StrJoin(run().notes(), "\n"); }

  const proto::Run& run() const { return result_.run(); }

  Tensor Output(int index) const {
    return TensorFromProto(result_.outputs(index).tensor()).value();
  }

  // "x:0 float32[1,3]".
  static std::string Describe(const proto::TensorSpec& spec) {
    return absl::StrCat(spec.name(), " ", DTypeFromProto(spec.dtype()),
                        ShapeFromProto(spec.shape()).value());
  }
  std::string Input(int index) const {
    return Describe(run().inputs(index).tensor());
  }

  std::string text_ = "versions { producer: 27 }\n";
  proto::RunModelRequest request_;
  Cancellation cancellation_;
  RunProgressCallback on_progress_;
  proto::RunResult result_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_RUNNER_RUNNER_TESTING_H_
