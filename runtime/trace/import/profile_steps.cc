#include "runtime/trace/import/profile_steps.h"

#include <algorithm>
#include <map>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"

namespace stepscope {
namespace {

using Mark = ProfileEvent::Mark;

// The events with which the steps begin, for each host, in order.
using Markers = std::vector<std::vector<int>>;

// Takes the outermost calls of one name from among the candidates.
Markers CallsOf(const UnderstoodProfile& understood, std::vector<int> calls) {
  std::ranges::stable_sort(calls, {},
                           [&](int i) { return understood.event(i).begin_ns; });
  Markers markers(understood.profile.hosts.size());
  for (const int i : calls) {
    std::vector<int>& own = markers[understood.track(i).host];
    if (own.empty() ||
        understood.event(i).begin_ns >= understood.event(own.back()).end_ns())
      own.push_back(i);
  }
  return markers;
}

size_t CountSteps(const Markers& markers) {
  size_t most = 0;
  for (const std::vector<int>& own : markers) most = std::max(most, own.size());
  return most;
}

// Returns the markers of the name that scores highest, if any scores above 0.
Markers BestMarkers(const UnderstoodProfile& understood,
                    absl::FunctionRef<bool(int)> is_candidate,
                    absl::FunctionRef<double(const Markers&)> score) {
  std::map<TextId, std::vector<int>> by_name;
  for (int i = 0; i < understood.size(); ++i) {
    if (!understood.track(i).is_stream() && is_candidate(i))
      by_name[understood.meanings[i].node].push_back(i);
  }
  Markers best;
  double best_score = 0;
  for (auto& [name, calls] : by_name) {
    Markers markers = CallsOf(understood, std::move(calls));
    if (const double own = score(markers); own > best_score) {
      best_score = own;
      best = std::move(markers);
    }
  }
  return best;
}

Markers StepMarkers(const UnderstoodProfile& understood) {
  return BestMarkers(
      understood,
      [&](int i) { return understood.event(i).mark == Mark::kStep; },
      [](const Markers& markers) {
        return static_cast<double>(CountSteps(markers));
      });
}

bool IsFunctionCall(const UnderstoodProfile& understood, int i) {
  const Mark mark = understood.event(i).mark;
  return mark == Mark::kFunctionCall || mark == Mark::kTracingCall ||
         understood.meanings[i].role == EventRole::kStepCall;
}

// The function that takes the most time, or else the waits for input.
Markers RepeatingCalls(const UnderstoodProfile& understood) {
  const auto time_of = [&](const Markers& markers) {
    double nanos = 0;
    for (const std::vector<int>& own : markers) {
      for (const int i : own)
        nanos += 1 + static_cast<double>(understood.event(i).duration_ns);
    }
    return CountSteps(markers) > 1 ? nanos : 0;
  };
  Markers calls = BestMarkers(
      understood, [&](int i) { return IsFunctionCall(understood, i); },
      time_of);
  if (!calls.empty()) return calls;
  // Inside a function, the waits may be those of several replicas in one step.
  return BestMarkers(
      understood,
      [&](int i) {
        return understood.meanings[i].kind == proto::SPAN_INPUT_WAIT &&
               !understood.track(i).thread_name.starts_with("tf_");
      },
      time_of);
}

// The first instruction of each run of the XLA program that takes the most of a
// CPU's time.
Markers RunsOfProgram(const UnderstoodProfile& understood) {
  struct Program {
    double nanos = 0;
    // By the host and the run's id.
    std::map<std::pair<int, int64_t>, int> firsts;
  };
  std::map<TextId, Program> programs;
  for (int i = 0; i < understood.size(); ++i) {
    const ProfileEvent& event = understood.event(i);
    if (event.hlo_module == 0 || understood.meanings[i].kind != proto::SPAN_OP)
      continue;
    Program& program = programs[event.hlo_module];
    program.nanos += static_cast<double>(event.duration_ns);
    int& first =
        program.firsts.try_emplace({understood.track(i).host, event.link}, i)
            .first->second;
    if (event.begin_ns < understood.event(first).begin_ns) first = i;
  }
  const auto longest = std::ranges::max_element(
      programs, {}, [](const auto& each) { return each.second.nanos; });
  if (longest == programs.end()) return {};
  std::vector<int> firsts;
  firsts.reserve(longest->second.firsts.size());
  for (const auto& [run, first] : longest->second.firsts)
    firsts.push_back(first);
  Markers markers = CallsOf(understood, std::move(firsts));
  return CountSteps(markers) > 1 ? markers : Markers();
}

// When each of one host's steps begins, and then when the last one ends. The
// last step also takes in the work that follows its marker as closely as the
// other steps' work does.
std::vector<int64_t> BoundsOf(const UnderstoodProfile& understood,
                              const std::vector<int>& markers) {
  std::vector<int64_t> bounds;
  if (markers.empty()) return bounds;
  std::vector<int64_t> periods;
  for (const int i : markers) {
    const int64_t begin = understood.event(i).begin_ns;
    if (!bounds.empty()) periods.push_back(begin - bounds.back());
    bounds.push_back(begin);
  }
  std::ranges::sort(periods);
  const int64_t due =
      bounds.back() + (periods.empty() ? 0 : periods[(periods.size() - 1) / 2]);
  int64_t end = understood.event(markers.back()).end_ns();
  const int host = understood.track(markers.back()).host;
  for (int i = 0; i < understood.size(); ++i) {
    const proto::SpanKind kind = understood.meanings[i].kind;
    const ProfileEvent& event = understood.event(i);
    if (IsOfGraph(kind) && kind != proto::SPAN_INPUT_OP && !IsGpuWork(kind) &&
        understood.track(i).host == host && event.begin_ns >= bounds.back() &&
        event.begin_ns < due)
      end = std::max(end, event.end_ns());
  }
  bounds.push_back(std::max(end, bounds.back() + 1));
  return bounds;
}

// The hosts may have begun to record in different steps.
std::vector<int> FirstSteps(const UnderstoodProfile& understood,
                            const Markers& markers) {
  std::vector<double> numbers;
  for (const std::vector<int>& own : markers) {
    const bool has_number =
        !own.empty() && understood.event(own[0]).mark == Mark::kStep;
    if (!has_number) return std::vector<int>(markers.size());
    numbers.push_back(static_cast<double>(understood.event(own[0]).link));
  }
  const double least = std::ranges::min(numbers);
  const auto most = static_cast<double>(CountSteps(markers));
  std::vector<int> firsts;
  firsts.reserve(numbers.size());
  for (const double number : numbers)
    firsts.push_back(static_cast<int>(std::min(number - least, most)));
  return firsts;
}

ProfileSteps DivideBy(const UnderstoodProfile& understood, Markers markers) {
  // A host without markers, such as a parameter server, follows another's.
  const std::vector<int> longest =
      std::ranges::max(markers, {}, &std::vector<int>::size);
  std::ranges::replace(markers, std::vector<int>(), longest);
  const std::vector<int> firsts = FirstSteps(understood, markers);
  ProfileSteps steps{.step_of = std::vector<int>(understood.size(), kNoRow)};
  std::vector<std::vector<int64_t>> bounds;
  for (size_t host = 0; host < markers.size(); ++host) {
    const auto& own = bounds.emplace_back(BoundsOf(understood, markers[host]));
    steps.ranges.resize(
        std::max(steps.ranges.size(), firsts[host] + markers[host].size()),
        {kLatestNanos, 0});
    for (size_t k = 0; k < markers[host].size(); ++k) {
      TimeRange& range = steps.ranges[firsts[host] + k];
      range = {std::min(range.begin_ns, own[k]),
               std::max(range.end_ns, own[k + 1])};
    }
  }
  for (int i = 0; i < understood.size(); ++i) {
    const int launch = understood.meanings[i].launch;
    const int host = understood.track(i).host;
    const std::vector<int64_t>& own = bounds[host];
    const auto after = std::ranges::upper_bound(
        own, understood.event(launch != kNoRow ? launch : i).begin_ns);
    if (after == own.begin() || after == own.end()) continue;
    const int step = firsts[host] + static_cast<int>(after - own.begin()) - 1;
    steps.step_of[i] = step;
    int64_t& end_ns = steps.ranges[step].end_ns;
    if (launch != kNoRow)
      end_ns = std::max(end_ns, understood.event(i).end_ns());
  }
  for (size_t k = 1; k < steps.ranges.size(); ++k) {
    TimeRange& range = steps.ranges[k];
    const int64_t earliest = steps.ranges[k - 1].end_ns;
    range.begin_ns = std::max(std::min(range.begin_ns, range.end_ns), earliest);
    range.end_ns = std::max(range.end_ns, range.begin_ns);
  }
  return steps;
}

bool HoldMostWork(const UnderstoodProfile& understood,
                  const ProfileSteps& steps) {
  double balance = 0;
  for (int i = 0; i < understood.size(); ++i) {
    if (!IsNodeTime(understood.meanings[i].kind)) continue;
    const auto nanos = static_cast<double>(understood.event(i).duration_ns);
    balance += steps.step_of[i] != kNoRow ? nanos : -nanos;
  }
  return balance > 0;
}

// The step reaches from the first op or function call to the last.
ProfileSteps OneStep(const UnderstoodProfile& understood) {
  TimeRange range = {kLatestNanos, 0};
  for (int i = 0; i < understood.size(); ++i) {
    if (!IsOfGraph(understood.meanings[i].kind) &&
        !IsFunctionCall(understood, i))
      continue;
    range = {std::min(range.begin_ns, understood.event(i).begin_ns),
             std::max(range.end_ns, understood.event(i).end_ns())};
  }
  ProfileSteps steps = {
      {range},
      {},
      "The profile has no step markers and no repeating function, so all of it "
      "counts as one step."};
  for (const ProfileEvent& event : understood.profile.events) {
    const bool is_inside =
        event.end_ns() >= range.begin_ns && event.begin_ns <= range.end_ns;
    steps.step_of.push_back(is_inside ? 0 : kNoRow);
  }
  return steps;
}

}  // namespace

ProfileSteps FindSteps(const UnderstoodProfile& understood) {
  std::optional<ProfileSteps> marked;
  if (const Markers markers = StepMarkers(understood); !markers.empty()) {
    marked = DivideBy(understood, markers);
    if (HoldMostWork(understood, *marked)) return *std::move(marked);
  } else if (const Markers calls = RepeatingCalls(understood); !calls.empty()) {
    ProfileSteps steps = DivideBy(understood, calls);
    const int call = std::ranges::max(calls, {}, &std::vector<int>::size)[0];
    steps.note =
        absl::StrCat("The profile has no step markers, so each call of '",
                     understood.profile.texts[understood.meanings[call].node],
                     "' begins a step.");
    if (HoldMostWork(understood, steps)) return steps;
  }
  // JAX's calls return at once, and nothing ties a CPU's work to its call.
  if (const Markers runs = RunsOfProgram(understood); !runs.empty()) {
    ProfileSteps steps = DivideBy(understood, runs);
    steps.note =
        "The host's calls did not wait for their work, so each run of XLA's "
        "program begins a step.";
    if (HoldMostWork(understood, steps)) return steps;
  }
  return marked ? *std::move(marked) : OneStep(understood);
}

}  // namespace stepscope
