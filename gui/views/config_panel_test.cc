#include "gui/views/config/config_panel.h"

#include <gtest/gtest.h>

#include <QtWidgets/QDialog>
#include <QtWidgets/QLabel>
#include <QtWidgets/QPlainTextEdit>
#include <QtWidgets/QTextBrowser>
#include <QtWidgets/QTreeView>

#include "gui/testing/gestures.h"

namespace stepscope::gui {
namespace {

class ConfigPanelTest : public testing::Test {
 protected:
  ConfigPanelTest() {
    panel_.resize(400, 500);
    ShowAndActivate(panel_);
  }

  QModelIndex Value(const QString& path) const {
    return model_.IndexOf(path, OptionsModel::kValue);
  }

  OptionsModel model_;
  ConfigPanel panel_{model_};
  QTreeView& tree_ = Find<QTreeView>(panel_, "settings");
};

TEST_F(ConfigPanelTest, SearchFindsANestedFieldAndAClickSetsAndResetsIt) {
  const QModelIndex field = Value("gpu_options.force_gpu_compatible");
  EXPECT_TRUE(tree_.visualRect(field).isEmpty());
  Click(Find(panel_, "settings_search"));
  Type("gpu COMPATIBLE");
  EXPECT_FALSE(tree_.visualRect(field).isEmpty());
  EXPECT_TRUE(tree_.visualRect(Value("placement_period")).isEmpty());

  ClickCell(tree_, field);
  EXPECT_EQ(field.data(), "true");
  EXPECT_TRUE(Find<QTextBrowser>(panel_, "settings_help")
                  .toPlainText()
                  .contains(model_.FieldAt(field).help));
  ClickCell(tree_, field);
  EXPECT_EQ(field.data(), "false");
  ClickCell(tree_, field.siblingAtColumn(OptionsModel::kReset));
  EXPECT_EQ(field.data(), "default");
}

TEST_F(ConfigPanelTest, AnOutcomeThatArrivesLeavesTypingAlone) {
  const QModelIndex threads = Value("intra_op_parallelism_threads");
  ClickCell(tree_, threads);
  Type("12");
  model_.SetReport({}, {});
  PressReturn();
  EXPECT_EQ(threads.data(), "12");
}

TEST_F(ConfigPanelTest, AnEnumIsChosenFromAList) {
  const QModelIndex level = Value("graph_options.optimizer_options.opt_level");
  ClickCell(tree_, level);
  auto* choices = qobject_cast<QComboBox*>(tree_.indexWidget(level));
  ASSERT_NE(choices, nullptr);
  ASSERT_TRUE(WaitUntil([&] { return choices->view()->isVisible(); }));
  QTest::keyClick(choices->view(), Qt::Key_End);
  QTest::keyClick(choices->view(), Qt::Key_Return);
  EXPECT_EQ(level.data(), "L0");
}

TEST_F(ConfigPanelTest, AListIsEditedAsATable) {
  const QModelIndex pools = Value("session_inter_op_thread_pool");
  ClickCell(tree_, pools);
  auto* dialog = panel_.findChild<QDialog*>();
  ASSERT_NE(dialog, nullptr);
  ShowAndActivate(*dialog);
  Click(Find(*dialog, "add_row"));
  Type("3");
  QTest::keyClick(QApplication::focusWidget(), Qt::Key_Tab);
  Type("shared");
  dialog->accept();
  EXPECT_EQ(pools.data().toString().toStdString(),
            R"([{ num_threads: 3 global_name: "shared" }])");
}

TEST_F(ConfigPanelTest, SaysWhatIsWrongWhileTheUserTypes) {
  const auto& help = Find<QTextBrowser>(panel_, "settings_help");
  ClickCell(tree_, Value("intra_op_parallelism_threads"));
  Type("99999999999");
  EXPECT_TRUE(help.toPlainText().contains("99999999999"));
  QTest::keyClick(QApplication::focusWidget(), Qt::Key_Escape);
  EXPECT_FALSE(help.toPlainText().contains("99999999999"));
  EXPECT_FALSE(model_.IsChanged({}));
}

TEST_F(ConfigPanelTest, TheTextAndTheFormFollowEachOther) {
  model_.setData(Value("placement_period"), "3", Qt::EditRole);
  Click(Find(panel_, "as_text"));
  auto& text = Find<QPlainTextEdit>(panel_, "settings_text");
  EXPECT_EQ(text.toPlainText().trimmed(), "placement_period: 3");
  text.setFocus();
  Type("device_count { key: 'CPU' value: 2 }");
  EXPECT_EQ(Value("device_count.CPU").data(), "2");
  EXPECT_EQ(Value("placement_period").data(), "default");
  QTest::keyClicks(&text, " placment_period: 1");
  const auto& error = Find<QLabel>(panel_, "text_error");
  EXPECT_TRUE(error.isVisible() && error.text().contains("'placement_period'"));
  EXPECT_EQ(Value("device_count.CPU").data(), "2");

  Choose(panel_, "text_part", "CallableOptions");
  Type("fetch: 'y'");
  EXPECT_EQ(Value("callable.fetch").data(), R"(["y"])");
}

}  // namespace

}  // namespace stepscope::gui
