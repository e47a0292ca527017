#include "runtime/devices/gpu/fusion/launch_graph.h"

#include <random>

#include "gtest/gtest.h"

namespace stepscope {
namespace {

bool Reaches(const LaunchGraph& graph, int from, int to, bool is_direct) {
  return std::ranges::any_of(graph.successors(from), [&](int next) {
    return next == to ? !is_direct : Reaches(graph, next, to, false);
  });
}

TEST(LaunchGraph, MergesExactlyWhatMakesNoCycleAndKeepsAnOrder) {
  constexpr int kLaunches = 14;
  std::mt19937 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    LaunchGraph graph;
    for (int launch = 0; launch < kLaunches; ++launch) {
      absl::btree_set<int> predecessors;
      for (int earlier = 0; earlier < launch; ++earlier) {
        if (random() % 5 == 0) predecessors.insert(earlier);
      }
      graph.Add(predecessors);
    }
    for (int merge = 0; merge < 10; ++merge) {
      const int a = graph.Find(static_cast<int>(random() % kLaunches));
      const int b = graph.Find(static_cast<int>(random() % kLaunches));
      if (a == b) continue;
      const bool makes_cycle =
          Reaches(graph, a, b, true) || Reaches(graph, b, a, true);
      ASSERT_EQ(graph.TryToMerge(a, b), !makes_cycle);
      absl::btree_set<int> done;
      for (const int launch : graph.InOrder()) {
        ASSERT_TRUE(std::ranges::includes(done, graph.predecessors(launch)));
        done.insert(launch);
      }
    }
  }
}

}  // namespace
}  // namespace stepscope
