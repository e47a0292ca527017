#include "runtime/profile/analysis/what_if.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <queue>

#include "absl/strings/match.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/profile/analysis/step_times.h"
#include "runtime/profile/analysis/thread_setup.h"

namespace stepscope {
namespace {

// The executor keeps a branch that takes less on the thread that it is on.
constexpr double kHandOverNanos = 50'000;
// From handing a branch over until another thread starts on it.
constexpr double kWakeUpNanos = 25'000;
// A median over more steps would add little.
constexpr size_t kMaxReplayedSteps = 9;
constexpr size_t kMaxReplayedCalls = 200'000;

struct Task {
  // Its time with the cores to itself.
  double nanos = 0;
  // Of the cores. 0 for work on a stream and for the end of an iteration, which
  // take no thread either.
  int width = 0;
  int node = -1;
  int num_predecessors = 0;
  std::vector<int> successors;
};

// One traced step as a graph of tasks, producers first.
class StepModel {
 public:
  StepModel(const Activity& activity, const StepActivity& step,
            const ThreadSetup& threads)
      : cores_(threads.cores > 0 ? threads.cores
                                 : std::numeric_limits<double>::infinity()),
        shared_width_(std::max(std::min(threads.intra_op, threads.cores), 1)) {
    std::vector<const Call*> calls;
    std::vector<int> last_of_node(activity.nodes.size(), -1);
    std::vector<int> last_of_lane(step.lanes.size(), -1);
    // Iterations do not overlap. A node's second call begins a new one.
    std::vector<int> iteration;
    int barrier = -1;
    std::vector<int> times_called(activity.nodes.size());
    for (const Call& call : step.calls)
      times_called[call.node] += call.is_uncounted() ? 0 : 1;
    for (const Call& call : step.calls) {
      if (call.is_uncounted()) continue;
      const bool on_stream = step.lanes[call.lane].is_stream;
      const bool in_loop = !on_stream && times_called[call.node] > 1;
      if (in_loop && last_of_node[call.node] > barrier) {
        barrier = Add({});
        calls.push_back(nullptr);
        for (const int task : std::exchange(iteration, {})) Link(task, barrier);
      }
      const int task =
          Add({.width = on_stream ? 0 : WidthOf(call), .node = call.node});
      calls.push_back(&call);
      for (const NodeInput source : activity.nodes[call.node].sources)
        Link(last_of_node[source.node], task);
      if (on_stream) Link(std::exchange(last_of_lane[call.lane], task), task);
      if (in_loop) {
        Link(barrier, task);
        iteration.push_back(task);
      }
      last_of_node[call.node] = task;
    }
    MeasureWork(calls);
  }

  // `factors` has a speed-up for each node.
  double Replay(int threads, const std::vector<double>& factors) const;

 private:
  friend class Simulation;

  int WidthOf(const Call& call) const {
    return call.duration_ns() >= kLeastSharedCallNanos ? shared_width_ : 1;
  }

  int Add(Task task) {
    tasks_.push_back(std::move(task));
    return static_cast<int>(tasks_.size()) - 1;
  }

  void Link(int from, int to) {
    if (from < 0) return;
    tasks_[from].successors.push_back(to);
    ++tasks_[to].num_predecessors;
  }

  // Takes out of each call's time what it lost by sharing the cores.
  void MeasureWork(const std::vector<const Call*>& calls) {
    struct Edge {
      int64_t time_ns;
      int task;
      int sign;
    };
    std::vector<Edge> edges;
    for (int task = 0; task < std::ssize(calls); ++task) {
      if (calls[task] == nullptr) continue;
      if (tasks_[task].width == 0) {
        tasks_[task].nanos = static_cast<double>(calls[task]->duration_ns());
        continue;
      }
      edges.push_back({calls[task]->begin_ns, task, 1});
      edges.push_back({calls[task]->end_ns, task, -1});
    }
    std::ranges::stable_sort(edges, {}, &Edge::time_ns);
    double progress = 0;
    double wanted = 0;
    int64_t now = 0;
    for (const auto [time_ns, task, sign] : edges) {
      progress += static_cast<double>(time_ns - std::exchange(now, time_ns)) *
                  SpeedAt(wanted);
      tasks_[task].nanos -= sign * progress;
      wanted += sign * tasks_[task].width;
    }
  }

  // Tasks that want more cores than there are all slow down alike.
  double SpeedAt(double wanted) const {
    return wanted > cores_ ? cores_ / wanted : 1;
  }

  const double cores_;
  const int shared_width_;
  std::vector<Task> tasks_;
};

// A thread keeps the cheap tasks that it makes ready, and one costly one. The
// others go to whichever thread is idle.
class Simulation {
 public:
  Simulation(const StepModel& model, int threads,
             const std::vector<double>& factors)
      : model_(model), tasks_(model.tasks_), own_(threads) {
    for (const Task& task : tasks_) {
      pending_.push_back(task.num_predecessors);
      nanos_.push_back(task.node < 0 ? 0 : task.nanos / factors[task.node]);
    }
    branch_nanos_ = nanos_;
    for (int task = static_cast<int>(tasks_.size()) - 1; task >= 0; --task) {
      for (const int next : tasks_[task].successors) {
        if (tasks_[next].num_predecessors == 1)
          branch_nanos_[task] += branch_nanos_[next];
      }
    }
    for (int thread = threads - 1; thread > 0; --thread)
      idle_.push_back(thread);
  }

  double Run() && {
    for (int task = 0; task < std::ssize(tasks_); ++task) {
      if (pending_[task] == 0) MakeReady(task, 0);
    }
    Continue(0);
    while (!on_threads_.empty() || !on_streams_.empty()) Advance();
    return now_;
  }

 private:
  struct Ending {
    bool operator>(const Ending& other) const { return at > other.at; }

    // On a thread, a value of `progress_`; on a stream, a time.
    double at;
    int task;
    int thread;
  };
  using Endings =
      std::priority_queue<Ending, std::vector<Ending>, std::greater<>>;

  struct OwnTasks {
    std::vector<int> cheap;
    int costly = -1;
  };

  // `thread` is -1 if a stream made it ready.
  void MakeReady(int task, int thread) {
    if (tasks_[task].node < 0) return Release(task, thread);
    if (tasks_[task].width == 0)
      return on_streams_.push({now_ + nanos_[task], task, -1});
    if (thread >= 0 && branch_nanos_[task] < kHandOverNanos) {
      own_[thread].cheap.push_back(task);
    } else if (thread >= 0 && own_[thread].costly < 0) {
      own_[thread].costly = task;
    } else if (idle_.empty()) {
      shared_.push_back(task);
    } else {
      Start(task, idle_.back(), kWakeUpNanos);
      idle_.pop_back();
    }
  }

  void Release(int task, int thread) {
    for (const int next : tasks_[task].successors) {
      if (--pending_[next] == 0) MakeReady(next, thread);
    }
  }

  void Start(int task, int thread, double delay) {
    wanted_ += tasks_[task].width;
    on_threads_.push({progress_ + delay + nanos_[task], task, thread});
  }

  void Continue(int thread) {
    OwnTasks& own = own_[thread];
    if (own.cheap.empty() && own.costly >= 0)
      return Start(std::exchange(own.costly, -1), thread, 0);
    std::vector<int>& queue = own.cheap.empty() ? shared_ : own.cheap;
    if (queue.empty()) return idle_.push_back(thread);
    Start(queue.back(), thread, 0);
    queue.pop_back();
  }

  // To the end of the next task.
  void Advance() {
    constexpr double kNever = std::numeric_limits<double>::infinity();
    const double speed = model_.SpeedAt(wanted_);
    const double to_thread = on_threads_.empty()
                                 ? kNever
                                 : (on_threads_.top().at - progress_) / speed;
    const double to_stream =
        on_streams_.empty() ? kNever : on_streams_.top().at - now_;
    now_ += std::min(to_thread, to_stream);
    progress_ += std::min(to_thread, to_stream) * speed;
    Endings& endings = to_thread <= to_stream ? on_threads_ : on_streams_;
    const Ending ended = endings.top();
    endings.pop();
    wanted_ -= tasks_[ended.task].width;
    Release(ended.task, ended.thread);
    if (ended.thread >= 0) Continue(ended.thread);
  }

  const StepModel& model_;
  const std::vector<Task>& tasks_;
  std::vector<double> nanos_;
  // With all that waits for the task alone.
  std::vector<double> branch_nanos_;
  std::vector<int> pending_;
  std::vector<OwnTasks> own_;
  std::vector<int> shared_;
  std::vector<int> idle_;
  Endings on_threads_;
  Endings on_streams_;
  double now_ = 0;
  // How far a task that ran from the start would have got.
  double progress_ = 0;
  double wanted_ = 0;
};

double StepModel::Replay(int threads,
                         const std::vector<double>& factors) const {
  return Simulation(*this, threads, factors).Run();
}

bool IsMeantBy(const ActiveNode& node, std::string_view name) {
  return node.name == name || node.op == name ||
         (node.name.starts_with(name) && node.name[name.size()] == '/') ||
         (node.planned != nullptr &&
          std::ranges::count(node.planned->fused_nodes(), name) > 0);
}

absl::StatusOr<std::vector<double>> FactorsOf(const Activity& activity,
                                              const Scenario& scenario) {
  std::vector<double> factors(activity.nodes.size(), 1);
  for (const auto& [name, factor] : scenario.speed_ups) {
    if (!(factor >= 1e-3))
      return InvalidArgument("the speed-up of '", name,
                             "' must be at least 0.001, not ", factor);
    bool found = false;
    for (size_t i = 0; i < factors.size(); ++i) {
      if (!activity.nodes[i].ran || !IsMeantBy(activity.nodes[i], name))
        continue;
      factors[i] = factor;
      found = true;
    }
    if (!found)
      return NotFound("no node, op type or scope called '", name, "' ran");
  }
  return factors;
}

}  // namespace

int CountThreads(const StepActivity& step) {
  // A thread that serves two devices has a lane under each.
  std::vector<std::string_view> names;
  for (const CallLane& lane : step.lanes) {
    if (!lane.is_stream) names.push_back(lane.name);
  }
  std::ranges::sort(names);
  return static_cast<int>(std::ranges::unique(names).begin() - names.begin());
}

absl::StatusOr<Prediction> Predict(const proto::Run& run,
                                   const Activity& activity,
                                   const Scenario& scenario) {
  if (scenario.inter_op_threads < 0 ||
      scenario.inter_op_threads > kMaxPredictedThreads)
    return InvalidArgument("the number of threads must be from 1 to ",
                           kMaxPredictedThreads, ", not ",
                           scenario.inter_op_threads);
  ASSIGN_OR_RETURN(const std::vector<double> factors,
                   FactorsOf(activity, scenario));
  const std::vector<double> unchanged(factors.size(), 1);
  std::vector<double> spans_ms;
  std::vector<double> replayed_ms;
  std::vector<double> ratios;
  size_t calls = 0;
  for (const StepActivity& step : activity.steps) {
    if (ratios.size() == kMaxReplayedSteps || calls > kMaxReplayedCalls) break;
    calls += step.calls.size();
    const StepModel model(activity, step, ThreadsOf(run));
    const int used = std::max(CountThreads(step), 1);
    const double as_run = model.Replay(used, unchanged);
    if (as_run <= 0) continue;
    const int threads = scenario.inter_op_threads;
    spans_ms.push_back(static_cast<double>(step.duration_ns) / 1e6);
    replayed_ms.push_back(as_run / 1e6);
    ratios.push_back(model.Replay(threads > 0 ? threads : used, factors) /
                     as_run);
  }
  if (ratios.empty()) {
    return FailedPrecondition("run ", run.summary().run_id(),
                              " has no traced node to predict from");
  }
  // Only the replay's ratio is used, so that its own bias and the cost of
  // tracing cancel. What the step spends outside its calls stays as it is.
  const double measured =
      run.step_ms().empty() ? Median(spans_ms) : Median(run.step_ms());
  const double in_calls = std::min(measured, Median(replayed_ms));
  return Prediction{scenario, measured,
                    measured + in_calls * (Median(ratios) - 1)};
}

}  // namespace stepscope
