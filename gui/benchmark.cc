// Times the real window, against a real daemon, on a trace of ten million
// events and on graphs of 100,000 nodes. docs/performance.md has the method.

#include <QtCore/QElapsedTimer>
#include <QtCore/QProcess>
#include <QtCore/QTemporaryDir>
#include <QtCore/QThreadPool>
#include <QtCore/QTimer>
#include <QtGui/QPainter>
#include <QtWidgets/QTabWidget>
#include <algorithm>
#include <iostream>
#include <random>
#include <vector>

#include "absl/log/log.h"
#include "absl/strings/str_format.h"
#include "daemon/client/client.h"
#include "gui/models/workbench.h"
#include "gui/testing/gestures.h"
#include "gui/testing/sample_run.h"
#include "gui/views/graph/graph_canvas.h"
#include "gui/views/timeline/timeline_view.h"
#include "gui/views/widgets/theme.h"
#include "gui/views/window/main_window.h"
#include "proto/tensorflow/graph.pb.h"
#include "runtime/formats/file.h"
#include "runtime/profile/analysis/step_times.h"
#include "tests/harness/test_daemon.h"

namespace stepscope::gui {
namespace {

constexpr int kRounds = 5;
enum Tab { kOverview, kTimeline, kOps, kGraph, kMemory };

double Milliseconds(const std::function<void()>& work) {
  QElapsedTimer timer;
  timer.start();
  work();
  return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

// The longest time for which the UI thread did not serve a timer.
class StallWatch {
 public:
  StallWatch() {
    QObject::connect(&timer_, &QTimer::timeout, [this] { Tick(); });
    timer_.start(1);
    since_tick_.start();
  }

  double longest_ms() {
    Tick();
    return longest_ms_;
  }

 private:
  void Tick() {
    longest_ms_ = std::max(
        longest_ms_, static_cast<double>(since_tick_.nsecsElapsed()) / 1e6);
    since_tick_.start();
  }

  QTimer timer_;
  QElapsedTimer since_tick_;
  double longest_ms_ = 0;
};

class Bench {
 public:
  explicit Bench(const char* state_dir) : workbench_({.state_dir = state_dir}) {
    QObject::connect(&workbench_, &Workbench::Failed,
                     [](const QString& what, const QString& why) {
                       LOG(QFATAL) << (what + ": " + why).toStdString();
                     });
    window_.resize(1280, 720);
    ShowAndActivate(window_);
    // Fonts load when they are first drawn.
    state_.SetRun(SampleRun());
    for (const Tab tab : {kOverview, kTimeline, kOps, kGraph, kMemory})
      Show(tab);
  }

  void MeasureTimeline(int64_t run_id) {
    MeasureOpening(run_id, kTimeline, [] { return true; });
    auto& timeline = Find<TimelineView>(window_, "timeline");
    double slowest = 0;
    int zooms = 0;
    for (double length = 0;
         length != timeline.plot().end_ns() - timeline.plot().begin_ns();
         ++zooms) {
      length = timeline.plot().end_ns() - timeline.plot().begin_ns();
      std::vector<double> paints(kRounds);
      for (double& paint : paints)
        paint = Milliseconds([&] { timeline.viewport()->repaint(); });
      slowest = std::max(slowest, Median(paints));
      QTest::keyClick(&timeline, Qt::Key_W);
    }
    QTest::keyClick(&timeline, Qt::Key_Home);
    const double every_span = PaintEverySpan(timeline);
    absl::PrintF(
        "  paints in %.1f ms at the slowest of %d zooms: %.3f x drawing every "
        "event (%.0f ms)\n",
        slowest, zooms, slowest / every_span, every_span);
    MeasureUse();
  }

  void MeasureGraph(int64_t run_id) {
    const auto& graph = Find<GraphCanvas>(window_, "graph");
    MeasureOpening(run_id, kGraph, [&] { return graph.graph() != nullptr; });
    MeasureUse();
  }

  void MeasureModel(const QString& path) {
    const auto& graph = Find<GraphCanvas>(window_, "graph");
    Show(kGraph);
    StallWatch watch;
    const double time = Milliseconds([&] {
      workbench_.Open(path);
      CHECK(
          WaitUntil([&] { return !state_.run() && graph.graph() != nullptr; }));
      window_.repaint();
    });
    absl::PrintF(
        "  shows %d boxes in %.0f ms, with the UI thread blocked for %.0f ms "
        "at most\n",
        graph.arrangement().boxes.size(), time, watch.longest_ms());
  }

 private:
  void Show(Tab tab) {
    Find<QTabWidget>(window_, "views").setCurrentIndex(tab);
    QTest::qWait(300);
  }

  // From the click in the history to the first paint.
  void MeasureOpening(int64_t run_id, Tab tab,
                      const std::function<bool()>& is_ready) {
    std::vector<double> times;
    std::vector<double> settled;
    double stall = 0;
    for (int round = 0; round < kRounds; ++round) {
      state_.SetRun(SampleRun());
      Show(tab);
      // The previous round's run is being freed.
      QThreadPool::globalInstance()->waitForDone();
      StallWatch watch;
      times.push_back(Milliseconds([&] {
        workbench_.history().Show(run_id);
        CHECK(WaitUntil(
            [&] { return state_.run()->run_id == run_id && is_ready(); }));
        window_.repaint();
      }));
      // The memory and the advice follow in the background.
      settled.push_back(times.back() + Milliseconds([&] {
                          CHECK(WaitUntil([&] {
                            return state_.memory() != nullptr &&
                                   window_.findChild<QWidget*>("looking") ==
                                       nullptr;
                          }));
                        }));
      stall = std::max(stall, watch.longest_ms());
    }
    // Later rounds reuse the memory that the first had to get from the system.
    const std::vector<double> later(times.begin() + 1, times.end());
    absl::PrintF(
        "  opens first in %.0f ms and again in %.0f ms (%.0f to %.0f), "
        "with the UI thread blocked for %.0f ms at most\n",
        times.front(), Median(later), std::ranges::min(later),
        std::ranges::max(later), stall);
    absl::PrintF("  has its memory and advice after %.0f ms\n",
                 Median(settled));
  }

  // In each view: filters, selects a node, and clears both.
  void MeasureUse() {
    StallWatch watch;
    for (const Tab tab : {kOverview, kTimeline, kOps, kGraph, kMemory}) {
      Show(tab);
      for (const char* filter : {"n1", ""}) {
        state_.SetFilter(filter);
        QTest::qWait(50);
        state_.SelectNextMatch();
        QTest::qWait(200);
      }
    }
    state_.Select({});
    absl::PrintF(
        "  visiting, filtering and selecting in every view blocks it for %.0f "
        "ms at most\n",
        watch.longest_ms());
  }

  // The baseline to compare with: painting as a view without an index would.
  double PaintEverySpan(const TimelineView& timeline) const {
    QImage image(timeline.viewport()->size(), QImage::Format_RGB32);
    return Milliseconds([&] {
      QPainter painter(&image);
      for (const Lane& lane : state_.run()->timeline.threads()) {
        for (const Span& span : lane.spans()) {
          painter.fillRect(
              timeline.plot().SpanRect(span.lane, span).toAlignedRect(),
              CategoryColor(state_.run()->nodes[span.node].op_type));
        }
      }
    });
  }

  Workbench workbench_;
  ViewState& state_ = workbench_.view_state();
  MainWindow window_{workbench_};
};

// Has a new process open `what`, so that all of its memory is fresh.
void OpenInNewProcess(const char* title, const char* view,
                      const TestDaemon& daemon, const QString& what) {
  std::cout << title << '\n' << std::flush;
  CHECK_EQ(QProcess::execute(
               QCoreApplication::applicationFilePath(),
               {view, QString::fromStdString(daemon.state_dir()), what}),
           0);
}

void Measure(const char* title, const char* view, const Chain& chain) {
  const TestDaemon daemon;
  proto::Run run;
  MakeChain(chain, run);
  CHECK_OK(Client::Connect(daemon.client_options()).value()->ImportRun(run));
  OpenInNewProcess(title, view, daemon,
                   QString::number(run.summary().run_id()));
}

// The model is a chain of residual layers. Their ops are random, so that no
// blocks are alike.
void MeasureModel(const char* title, int nodes, int per_scope) {
  constexpr std::array kOps = {"AddV2", "Mul", "Sub", "Maximum"};
  std::mt19937 random(1);
  tensorflow::GraphDef graph;
  for (int i = 0; i < nodes; ++i) {
    tensorflow::NodeDef& node = *graph.add_node();
    node.set_name(per_scope == 0
                      ? absl::StrCat("n", i)
                      : absl::StrCat("b", i / per_scope / per_scope, "/l",
                                     i / per_scope % per_scope, "/n", i));
    node.set_op(i < 2 ? "Placeholder" : kOps[random() % kOps.size()]);
    (*node.mutable_attr())[i < 2 ? "dtype" : "T"].set_type(
        tensorflow::DT_FLOAT);
    for (int input = i - 2; input >= 0 && input < i; ++input)
      node.add_input(graph.node(input).name());
  }
  const TestDaemon daemon;
  const QTemporaryDir folder;
  const QString path = folder.filePath("model.pb");
  CHECK_OK(WriteFile(path.toStdString(), graph.SerializeAsString()));
  OpenInNewProcess(title, "model", daemon, path);
}

}  // namespace

}  // namespace stepscope::gui

int main(int argc, char** argv) {
  const QApplication application(argc, argv);
  if (argc == 4) {
    stepscope::gui::Bench bench(argv[2]);
    const int64_t run_id = QString(argv[3]).toLongLong();
    if (std::string_view(argv[1]) == "model") {
      bench.MeasureModel(argv[3]);
    } else if (std::string_view(argv[1]) == "graph") {
      bench.MeasureGraph(run_id);
    } else {
      bench.MeasureTimeline(run_id);
    }
    return 0;
  }
  using stepscope::gui::Measure;
  using stepscope::gui::MeasureModel;
  MeasureModel("model, 100,000 nodes in scopes", 100'000, 40);
  MeasureModel("model, 100,000 nodes without scopes", 100'000, 0);
  Measure("timeline, 10,000,000 events in ten steps", "timeline",
          {.nodes = 2000,
           .per_scope = 10,
           .threads = 8,
           .repeats = 500,
           .steps = 10,
           .pause_ns = 100});
  Measure("timeline, 10,000,000 events in one step", "timeline",
          {.nodes = 2000,
           .per_scope = 10,
           .threads = 8,
           .repeats = 5000,
           .pause_ns = 100});
  Measure("graph, 100,000 nodes in scopes", "graph",
          {.nodes = 100'000, .fan_in = 2, .per_scope = 40});
  Measure("graph, 100,000 nodes without scopes", "graph",
          {.nodes = 100'000, .fan_in = 2, .per_scope = 0});
}
