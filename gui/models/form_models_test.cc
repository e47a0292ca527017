#include <gtest/gtest.h>

#include <QtCore/QTemporaryDir>
#include <QtTest/QAbstractItemModelTester>

#include "gui/models/inputs_model.h"
#include "gui/models/option_list.h"
#include "gui/models/options_model.h"
#include "gui/models/presets.h"
#include "gui/models/text.h"
#include "proto/stepscope/inspector.pb.h"
#include "runtime/formats/file.h"
#include "runtime/formats/tensor_file.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope::gui {
namespace {

constexpr auto kFatal = QAbstractItemModelTester::FailureReportingMode::Fatal;

class OptionsModelTest : public testing::Test {
 protected:
  QModelIndex Value(const QString& path) const {
    return model_.IndexOf(path, OptionsModel::kValue);
  }
  void Set(const QString& path, const QString& text) {
    ASSERT_TRUE(model_.setData(Value(path), text, Qt::EditRole));
  }
  const tensorflow::ConfigProto& config() const {
    return model_.options().config();
  }

  OptionsModel model_;
};

TEST_F(OptionsModelTest, KeepsQtsRulesThroughEdits) {
  const QAbstractItemModelTester tester(&model_, kFatal);
  Set("inter_op_parallelism_threads", "3");
  Set("device_count.CPU", "2");
  EXPECT_EQ(config().inter_op_parallelism_threads(), 3);
  EXPECT_EQ(Value("device_count").data(), "CPU: 2");
  model_.Reset(model_.index(0, 0, {}));
  EXPECT_FALSE(model_.IsChanged({}));
}

// A new field passes this with no code of its own.
TEST_F(OptionsModelTest, EveryFieldHasHelpAndCanBeSetAndReset) {
  ASSERT_GT(OptionSchema().size(), 150);
  for (const OptionField& field : OptionSchema()) {
    if (field.kind == FieldKind::kGroup) continue;
    SCOPED_TRACE(field.path.toStdString());
    EXPECT_FALSE(field.help.isEmpty());
    const QModelIndex index = Value(field.path);
    if (field.kind == FieldKind::kList) {
      QStringList row(static_cast<qsizetype>(ListColumns(field).size()));
      row[0] = "1";
      if (field.descriptor->is_map()) row[1] = "2";
      ASSERT_EQ(model_.SetRows(index, {row}), absl::OkStatus());
      EXPECT_EQ(ReadList(model_.options(), field), QList<QStringList>{row});
    } else if (field.kind == FieldKind::kBool) {
      ASSERT_TRUE(model_.setData(index, Qt::Checked, Qt::CheckStateRole));
      EXPECT_EQ(index.data(), "true");
    } else {
      const QString text = field.choices.value(1, "1");
      Set(field.path, text);
      EXPECT_EQ(index.data(), text);
    }
    EXPECT_EQ(model_.FirstError().toStdString(), "");
    EXPECT_TRUE(model_.IsChanged(index.parent()));
    model_.Reset(index);
    ASSERT_FALSE(model_.IsChanged({}));
  }
}

TEST_F(OptionsModelTest, RemembersAFieldThatWasSetToZero) {
  Set("intra_op_parallelism_threads", "0");
  ASSERT_EQ(model_.options().set_paths_size(), 1);
  EXPECT_EQ(model_.options().set_paths(0), "intra_op_parallelism_threads");
  Set("intra_op_parallelism_threads", "");
  EXPECT_EQ(model_.options().set_paths_size(), 0);
}

TEST_F(OptionsModelTest, KeepsRefusedTextUntilItIsCorrected) {
  Set("placement_period", "99999999999");
  EXPECT_EQ(Value("placement_period").data(), "99999999999");
  EXPECT_TRUE(model_.FirstError().contains("placement_period"));
  Set("placement_period", "9");
  EXPECT_TRUE(model_.FirstError().isEmpty());
}

TEST_F(OptionsModelTest, AnOutcomeGoesWhenItsValueChanges) {
  Set("device_count.CPU", "999");
  model_.SetReport({{.path = "device_count.CPU",
                     .status = OptionOutcome::Status::kAdjusted}},
                   {});
  const QModelIndex map =
      model_.IndexOf("device_count", OptionsModel::kOutcome);
  EXPECT_EQ(map.data(), "adjusted");
  Set("placement_period", "1");
  EXPECT_EQ(map.data(), "adjusted");
  Set("device_count.CPU", "2");
  EXPECT_FALSE(map.data().isValid());
}

TEST_F(OptionsModelTest, ListsKeepTheirTextAndTheSwitches) {
  model_.setData(Value("stepscope.disable_pad_folding"), Qt::Checked,
                 Qt::CheckStateRole);
  const QModelIndex list =
      Value("graph_options.rewrite_options.custom_optimizers");
  const QList<QStringList> rows = {
      {"a \"b\" \\ é }", R"({ key: "k" value { i: 4 } })"}};
  ASSERT_EQ(model_.SetRows(list, rows), absl::OkStatus());
  EXPECT_EQ(ReadList(model_.options(), model_.FieldAt(list)), rows);
  EXPECT_FALSE(model_.SetRows(list, {{"a", "{"}}).ok());
  EXPECT_EQ(ReadList(model_.options(), model_.FieldAt(list)), rows);
  model_.Reset(list);
  EXPECT_EQ(Value("stepscope.disable_pad_folding").data(), "true");
  EXPECT_FALSE(
      model_.SetRows(Value("device_count"), {{"CPU", "1"}, {"CPU", "2"}}).ok());
}

TEST_F(OptionsModelTest, SavesAndOpensEachPartInEachFormat) {
  const QTemporaryDir directory;
  const QString path = directory.filePath("config");
  using enum OptionsPart;
  using enum OptionsFormat;
  for (const auto& [part, text] :
       {std::pair{kConfig,
                  "intra_op_parallelism_threads: 0\nplacement_period: 4\n"},
        {kRunOptions, "timeout_in_ms: 300\n"},
        {kCallable, "fetch: \"y:0\"\n"}}) {
    ASSERT_EQ(model_.SetText(part, text), absl::OkStatus());
    for (const auto format : {kText, kJson, kBinary}) {
      ASSERT_EQ(model_.Save(part, path, format), absl::OkStatus());
      ASSERT_EQ(model_.SetText(part, ""), absl::OkStatus());
      ASSERT_EQ(model_.Open(part, path), absl::OkStatus());
      EXPECT_EQ(model_.Text(part), text);
    }
  }
  EXPECT_EQ(Value("intra_op_parallelism_threads").data(), "0");

  ASSERT_EQ(WriteFile(path.toStdString(), "intra_op: 4"), absl::OkStatus());
  EXPECT_FALSE(model_.Open(kConfig, path).ok());
  EXPECT_EQ(Value("intra_op_parallelism_threads").data(), "0");
}

TEST_F(OptionsModelTest, UndoesAndRedoesEachEdit) {
  Set("placement_period", "1");
  Set("placement_period", "99999999999");
  model_.Reset({});
  model_.Undo();
  EXPECT_EQ(Value("placement_period").data(), "99999999999");
  model_.Undo();
  EXPECT_EQ(model_.FirstError(), "");
  model_.Undo();
  EXPECT_FALSE(model_.CanUndo());
  model_.Redo();
  EXPECT_EQ(config().placement_period(), 1);
  Set("placement_period", "2");
  EXPECT_FALSE(model_.CanRedo());
}

TEST_F(OptionsModelTest, ByteSizesTakeUnits) {
  const QString path =
      "graph_options.optimizer_options.max_folded_constant_in_bytes";
  for (const auto& [typed, bytes, shown] :
       {std::tuple("1.5 GiB", 1536 << 20, "1536 MiB"),
        std::tuple("2k", 2048, "2 KiB"),
        std::tuple("3 MB", 3'000'000, "3000000"), std::tuple("7 B", 7, "7")}) {
    Set(path, typed);
    EXPECT_EQ(config()
                  .graph_options()
                  .optimizer_options()
                  .max_folded_constant_in_bytes(),
              bytes);
    EXPECT_EQ(Value(path).data(), shown);
  }
  Set(path, "3 cats");
  EXPECT_NE(model_.FirstError(), "");
}

TEST_F(OptionsModelTest, APinAsksForItsDeviceAndReplacesTheLastOne) {
  ASSERT_EQ(model_.Pin("a", "CPU:0"), absl::OkStatus());
  ASSERT_EQ(model_.Pin("a/b", "CPU:1"), absl::OkStatus());
  ASSERT_EQ(model_.Pin("a", "CPU:2"), absl::OkStatus());
  ASSERT_EQ(model_.Pin("a/b", ""), absl::OkStatus());
  EXPECT_EQ(Value("stepscope.pin").data(), R"(["a=CPU:2"])");
  EXPECT_EQ(config().device_count().at("CPU"), 3);
}

TEST_F(OptionsModelTest, EveryPresetParsesAndLeavesTheRunOptions) {
  Set("run_options.timeout_in_ms", "5");
  for (const Preset& preset : kPresets)
    EXPECT_EQ(model_.SetText(OptionsModel::Part::kConfig, preset.config),
              absl::OkStatus());
  EXPECT_EQ(model_.options().run_options().timeout_in_ms(), 5);
}

TEST(InputsModelTest, AConstantOfOpenShapeIsAsSmallAsCanBe) {
  proto::ModelInfo info;
  for (int i = 0; i < 2; ++i)
    info.add_inputs()->set_dtype(tensorflow::DT_INT32);
  info.mutable_inputs(0)->mutable_shape()->set_unknown_rank(true);
  info.mutable_inputs(1)->mutable_shape()->add_dim()->set_size(-1);
  InputsModel model;
  model.SetModel(info);
  for (int row = 0; row < 2; ++row) model.SetConstant(row, "7");
  proto::RunModelRequest request;
  ASSERT_EQ(AddFeeds(model.inputs(), request), absl::OkStatus());
  EXPECT_TRUE(AreIdentical(*TensorFromProto(request.feeds(0).value()),
                           Tensor::Scalar<int32_t>(7)));
  EXPECT_TRUE(AreIdentical(*TensorFromProto(request.feeds(1).value()),
                           Tensor::Vector<int32_t>({7})));
}

TEST(TextTest, AShortNameLosesOnlyTheCallsAroundIt) {
  EXPECT_EQ(ShortName("StatefulPartitionedCall/model/PartitionedCall/add"),
            "model/add");
  EXPECT_EQ(ShortName("StatefulPartitionedCall/PartitionedCall"),
            "PartitionedCall");
  EXPECT_EQ(ShortName("PartitionedCall_1/add"), "PartitionedCall_1/add");
}

TEST(InputsModelTest, FeedsAConstantOfTheInputsType) {
  proto::ModelInfo info;
  proto::TensorSpec& spec = *info.add_inputs();
  spec.set_name("x:0");
  spec.set_dtype(tensorflow::DT_UINT8);
  ShapeToProto({2}, *spec.mutable_shape());
  InputsModel model;
  model.SetModel(info);
  model.SetConstant(0, "200");
  proto::RunModelRequest request;
  ASSERT_EQ(AddFeeds(model.inputs(), request), absl::OkStatus());
  EXPECT_TRUE(AreIdentical(*TensorFromProto(request.feeds(0).value()),
                           Tensor::Vector<uint8_t>({200, 200})));
  model.SetConstant(0, "256");
  const absl::Status refused = AddFeeds(model.inputs(), request);
  EXPECT_EQ(refused.message(),
            "input 'x:0': '256' is not a value of type uint8");
  EXPECT_EQ(model.RowNamedIn(QString::fromStdString(refused.ToString())), 0);
}

TEST(InputsModelTest, FeedsAShapeOrAFile) {
  proto::ModelInfo info;
  proto::TensorSpec& spec = *info.add_inputs();
  spec.set_name("x:0");
  ShapeToProto({kUnknownDim, 3}, *spec.mutable_shape());
  InputsModel model;
  const QAbstractItemModelTester tester(&model, kFatal);
  model.SetModel(info);
  const QModelIndex shape = model.index(0, InputsModel::kShape);
  EXPECT_EQ(shape.data(), "?,3");

  proto::RunModelRequest request;
  const auto feed = [&] {
    request.Clear();
    return AddFeeds(model.inputs(), request);
  };
  ASSERT_EQ(feed(), absl::OkStatus());
  EXPECT_EQ(request.feeds_size(), 0);

  model.setData(shape, "(8, 3)", Qt::EditRole);
  ASSERT_EQ(feed(), absl::OkStatus());
  EXPECT_EQ(*ShapeFromProto(request.feeds(0).random_shape()), Shape({8, 3}));
  model.setData(shape, "8,?", Qt::EditRole);
  EXPECT_TRUE(feed().message().starts_with("input 'x:0': '?' is not a size"));

  tensorflow::TensorProto value;
  value.set_dtype(tensorflow::DT_FLOAT);
  ShapeToProto({2, 3}, *value.mutable_tensor_shape());
  value.add_float_val(1);
  const QTemporaryDir directory;
  auto file = DraftTensorFile(directory.filePath("x").toStdString(),
                              *TensorFromProto(value));
  ASSERT_EQ(file.value().Publish(), absl::OkStatus());
  model.SetFile(0, QString::fromStdString(file->path()));
  ASSERT_EQ(feed(), absl::OkStatus());
  EXPECT_EQ(request.feeds(0).file_name(), "x.npy");
  EXPECT_EQ(TensorFromProto(request.feeds(0).value())->shape(), Shape({2, 3}));
}

}  // namespace

}  // namespace stepscope::gui
