// Builds small text GraphDefs, and runs them as a caller of the library would.

#ifndef STEPSCOPE_RUNTIME_RUNNER_RUNNER_TESTING_H_
#define STEPSCOPE_RUNTIME_RUNNER_RUNNER_TESTING_H_

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "proto/tensorflow/tensor.pb.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/runner/runner.h"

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
    spec_.step.inputs.push_back(
        {.name = std::string(name), .value = value, .file_name = "in.npy"});
  }

  void FeedShape(std::string_view name, const Shape& shape) {
    spec_.step.inputs.push_back(
        {.name = std::string(name), .random_shape = shape});
  }

  const ModelSource& SaveModel() {
    spec_.model.path = testing::TempDir() + "model.pbtxt";
    std::ofstream(spec_.model.path) << text_;
    return spec_.model;
  }

  absl::StatusOr<proto::ModelInfo> Inspect(const ModelSource& source) {
    ASSIGN_OR_RETURN(const auto model, models_.Open(source));
    return model->info();
  }

  // Runs the nodes as a GraphDef, unless the spec names a folder.
  absl::StatusOr<proto::Run> TryRun() {
    if (!std::filesystem::is_directory(spec_.model.path)) SaveModel();
    ASSIGN_OR_RETURN(spec_.settings,
                     ResolveSettings(options_, OptionsFrom::kModelRun));
    const auto copy_outputs = [this](const StartedRun& started) {
      outputs_.clear();
      for (const Tensor& output : started.outputs)
        TensorToProto(output, outputs_.emplace_back());
      return absl::OkStatus();
    };
    return RunModel(spec_, counts_, {models_, {}, cancellation_, on_progress_},
                    copy_outputs);
  }

  // Leaves the run in `run_`.
  testing::AssertionResult Runs() {
    const absl::StatusOr<proto::Run> run = TryRun();
    if (!run.ok()) return testing::AssertionFailure() << run.status();
    run_ = *run;
    return testing::AssertionSuccess();
  }

  std::string Error() { return std::string(TryRun().status().message()); }

  std::string Notes() const { return absl::StrJoin(run().notes(), "\n"); }

  const proto::Run& run() const { return run_; }

  Tensor Output(int index) const {
    return TensorFromProto(outputs_.at(index)).value();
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
  ModelCache models_{DefaultAllocator()};
  RunSpec spec_;
  proto::Options options_;
  StepCounts counts_;
  Cancellation cancellation_;
  RunProgressCallback on_progress_;
  proto::Run run_;
  std::vector<tensorflow::TensorProto> outputs_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_RUNNER_TESTING_H_
