#include <QtWidgets/QToolTip>

#include "gui/models/ops_model.h"
#include "gui/views/run_views_fixture.h"
#include "gui/views/widgets/part_color.h"

namespace stepscope::gui {
namespace {

TEST_F(RunViewsTest, AClickInTheTimelineSelectsEverywhere) {
  OpenTab(1);
  Click(*timeline_.viewport(), SpanCenter("conv"));
  EXPECT_EQ(state_.selection().node, "conv");
  OpenTab(2);
  EXPECT_EQ(ops_.currentIndex().siblingAtColumn(OpsModel::kNode).data(),
            "conv");
  for (const char* fact : {"600 µs", "CPU:0", "the default device", "bias"}) {
    EXPECT_TRUE(details_.toPlainText().contains(fact)) << fact;
  }
}

TEST_F(RunViewsTest, NamesStayText) {
  OpenTab(1);
  const QPoint span = SpanCenter(kMarkupName);
  Click(*timeline_.viewport(), span);
  EXPECT_TRUE(details_.toPlainText().startsWith(kMarkupName));
  QHelpEvent hover(QEvent::ToolTip, span, timeline_.mapToGlobal(span));
  QApplication::sendEvent(timeline_.viewport(), &hover);
  QTextDocument tip;
  tip.setHtml(QToolTip::text());
  EXPECT_TRUE(tip.toPlainText().startsWith(kMarkupName));
}

TEST_F(RunViewsTest, TheTimelineZoomsAndPans) {
  OpenTab(1);
  QWidget& surface = *timeline_.viewport();
  const QPoint anchor = SpanCenter("tail");
  TurnWheel(surface, anchor, 3);
  EXPECT_LT(timeline_.plot().end_ns() - timeline_.plot().begin_ns(), 2'000'000);
  EXPECT_NEAR(SpanCenter("tail").x(), anchor.x(), 2);

  Drag(surface, anchor, anchor - QPoint(50, 0));
  EXPECT_NEAR(SpanCenter("tail").x(), anchor.x() - 50, 2);
  EXPECT_EQ(state_.selection(), Selection()) << "a drag is not a click";

  const double begin = timeline_.plot().begin_ns();
  QTest::keyClick(&timeline_, Qt::Key_A);
  EXPECT_LT(timeline_.plot().begin_ns(), begin);
  QTest::keyClick(&timeline_, Qt::Key_D);
  EXPECT_NEAR(timeline_.plot().begin_ns(), begin, 1);
  QTest::keyClicks(&timeline_, "wsssssss");
  EXPECT_EQ(timeline_.plot().begin_ns(), 0);
  EXPECT_EQ(timeline_.plot().end_ns(), 4'000'000);
}

TEST_F(RunViewsTest, TheFilterFadesTheTimeline) {
  OpenTab(1);
  const auto color = [&](const char* name) {
    const QPointF corner = SpanRect(name).topLeft();
    return timeline_.viewport()->grab().toImage().pixelColor(corner.toPoint() +
                                                             QPoint(2, 2));
  };
  const QColor conv = color("conv");
  const QColor tail = color("tail");
  state_.SetFilter("relu");
  EXPECT_GT(color("conv").lightness(), conv.lightness());
  EXPECT_EQ(color("tail"), tail);
}

TEST_F(RunViewsTest, ADragOnTheRulerTotalsARange) {
  OpenTab(1);
  const TimelineGeometry& plot = timeline_.plot();
  Click(*timeline_.viewport(), plot.StepsRect().topLeft() + QPoint(10, 5));
  const int y = plot.RulerRect().center().y();
  Drag(*timeline_.viewport(), {qRound(plot.XAt(800'000)), y},
       {qRound(plot.XAt(400'000)), y});
  EXPECT_NEAR(state_.selection().begin_ns, 400'000, 2000);
  EXPECT_TRUE(DetailsSay("2 calls"));
  EXPECT_TRUE(DetailsSay("Relu 100 µs"));
  QTest::keyClick(&timeline_, Qt::Key_F);
  EXPECT_NEAR(plot.begin_ns(), 200'000, 4000);
  QTest::keyClick(&timeline_, Qt::Key_Escape);
  EXPECT_EQ(state_.selection(), Selection());
}

TEST_F(RunViewsTest, TheMinimapMovesTheView) {
  OpenTab(1);
  QTest::keyClicks(&timeline_, "wwwwww");
  const QRect map = timeline_.plot().MinimapRect();
  Click(*timeline_.viewport(),
        {map.left() + map.width() / 4, map.center().y()});
  EXPECT_NEAR((timeline_.plot().begin_ns() + timeline_.plot().end_ns()) / 2,
              1'000'000, 12'000);
}

TEST_F(RunViewsTest, AClickOnTheCriticalPathPicksTheCallAndDrawsItsArrows) {
  OpenTab(1);
  const TimelineGeometry& plot = timeline_.plot();
  const QRect gap(QPoint(qRound(plot.XAt(750'000)), plot.PlotRect().top()),
                  QPoint(qRound(plot.XAt(850'000)), plot.PlotRect().bottom()));
  const QImage before = timeline_.viewport()->grab(gap).toImage();
  Click(*timeline_.viewport(),
        {SpanCenter("tail").x(),
         plot.LaneRect(Timeline::kCriticalLane).center().y()});
  ASSERT_NE(timeline_.picked(), nullptr);
  EXPECT_EQ(timeline_.picked()->begin_ns, 600'000);
  EXPECT_EQ(timeline_.picked()->lane, 1);
  EXPECT_NE(timeline_.viewport()->grab(gap).toImage(), before);
}

TEST_F(RunViewsTest, ThePickerShowsAnotherStep) {
  OpenTab(1);
  QTest::keyClick(
      &Find(*Find<QTabWidget>(views_, "views").currentWidget(), "step"),
      Qt::Key_Up);
  EXPECT_EQ(state_.step_index(), 1);
  EXPECT_EQ(timeline_.plot().begin_ns(), 1'000'000);
  EXPECT_EQ(timeline_.plot().end_ns(), 3'000'000);
}

TEST_F(RunViewsTest, AllStepsLieOnOneAxisUnderTheirBreakdown) {
  OpenTab(1);
  const TimelineGeometry& plot = timeline_.plot();
  EXPECT_EQ(plot.end_ns() - plot.begin_ns(), 4'000'000);
  const QImage image = timeline_.viewport()->grab().toImage();
  const int y = plot.PartsRect().center().y();
  EXPECT_EQ(image.pixelColor(qRound(plot.XAt(1'500'000)), y),
            PartColor(StepPart::kCompute));
  EXPECT_EQ(image.pixelColor(qRound(plot.XAt(2'600'000)), y),
            PartColor(StepPart::kIdle));
  Click(*timeline_.viewport(),
        {qRound(plot.XAt(3'500'000)), plot.StepsRect().center().y()});
  EXPECT_EQ(state_.step_index(), 2);
  EXPECT_EQ(plot.begin_ns(), 3'000'000);
}

TEST_F(RunViewsTest, ManyShortCallsDoNotMakeAnIdleLaneLookBusy) {
  state_.SetRun(ChainRun(
      {.nodes = 100, .costliest = -1, .repeats = 100, .pause_ns = 3000}));
  OpenTab(1);
  const QRect lane = timeline_.plot().LaneRect(1);
  const QImage image = timeline_.viewport()->grab().toImage();
  const QColor empty = image.pixelColor(300, lane.top() + 3);
  int filled = 0;
  for (int y = lane.top() + 1; y < lane.bottom(); ++y)
    filled += image.pixelColor(300, y) != empty;
  EXPECT_NEAR(filled, lane.height() / 4.0, 2);
}

class GpuTimelineTest : public RunViewsTest {
 protected:
  GpuTimelineTest() {
    state_.SetRun(GpuRun());
    OpenTab(1);
  }

  int LaneNamed(const QString& name) const {
    const std::vector<Lane>& lanes = state_.run()->timeline.lanes;
    const auto found = std::ranges::find(lanes, name, &Lane::thread);
    CHECK(found != lanes.end()) << name.toStdString();
    return static_cast<int>(found - lanes.begin());
  }

  void ClickAt(int lane, double time_us) {
    Click(*timeline_.viewport(),
          {qRound(timeline_.plot().XAt(1000 * time_us)),
           timeline_.plot().LaneRect(lane).center().y()});
  }
};

TEST_F(GpuTimelineTest, InnerCallsHelpersAndStagesHaveLanes) {
  ClickAt(LaneNamed("caller"), 100);
  EXPECT_EQ(state_.selection().node, "train");
  ClickAt(LaneNamed("caller") + 1, 100);
  EXPECT_EQ(state_.selection().node, "decode");
  ClickAt(LaneNamed("Map"), 100);
  EXPECT_EQ(state_.selection().node, "Iterator::Root::Map");
  ClickAt(LaneNamed("intra-op-1"), 100);
  EXPECT_EQ(state_.selection().node, "decode");
  EXPECT_EQ(state_.run()->FindNode("decode")->cost.time_us, 200)
      << "a helper adds no time";
}

TEST_F(GpuTimelineTest, AKernelHasItsLaunchItsGridAndItsLikes) {
  const TimelineGeometry& plot = timeline_.plot();
  const int stream = LaneNamed("stream:0");
  const QRect between(
      QPoint(qRound(plot.XAt(1'310'000)), plot.LaneRect(stream - 1).top()),
      QPoint(qRound(plot.XAt(1'390'000)), plot.LaneRect(stream - 1).bottom()));
  const QImage before = timeline_.viewport()->grab(between).toImage();
  ClickAt(stream, 800 + 700);
  EXPECT_NE(timeline_.viewport()->grab(between).toImage(), before)
      << "the arrow from the launch";
  for (const char* fact :
       {"This call\n400 µs", "Median 200 µs of 3 calls", "100 µs to 400 µs",
        "sgemm_128x64", "Grid 8 × 4 × 1", "Block 256 × 1 × 1",
        "150 µs after its launch", "50.0% of the GPU's peak"})
    EXPECT_TRUE(DetailsSay(fact)) << fact;
}

TEST_F(GpuTimelineTest, AGapSaysWhatItWaitedFor) {
  ClickAt(LaneNamed("stream:0"), 300);
  for (const char* fact :
       {"A gap of 600 µs", "Ended by\nmatmul", "The host, to launch it"})
    EXPECT_TRUE(DetailsSay(fact)) << fact;

  Click(*timeline_.viewport(), {qRound(timeline_.plot().XAt(350'000)),
                                timeline_.plot().PartsRect().center().y()});
  EXPECT_TRUE(DetailsSay("A gap of 200 µs"));
  EXPECT_TRUE(DetailsSay("Meanwhile on the host\ntrain 200 µs"));

  state_.SetRun(SampleRun());
  ClickAt(3, 500);
  EXPECT_TRUE(DetailsSay("An input:\ntail"));
}

TEST_F(RunViewsTest, AnOpHasTheSameColourInBothTimelinesOfAPair) {
  ViewState baseline;
  TimelineView first(baseline);
  TimelineView second(state_);
  TimelineView::Pair(first, second);
  // The costliest op, which would come first in colour, differs between them.
  baseline.SetRun(ChainRun({.nodes = 5, .costliest = 1}));
  state_.SetRun(ChainRun({.nodes = 5, .costliest = 3}));
  const auto color_of_n1 = [](TimelineView& view, const ViewState& state) {
    view.resize(700, 300);
    view.show();
    const Span& span = *state.run()->timeline.SpansOf(1).front();
    return view.viewport()->grab().toImage().pixelColor(
        view.plot().SpanRect(span.lane, span).topLeft().toPoint() +
        QPoint(2, 2));
  };
  EXPECT_EQ(color_of_n1(first, baseline), color_of_n1(second, state_));
}

}  // namespace
}  // namespace stepscope::gui
