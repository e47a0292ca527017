#include "runtime/executor/executor.h"

#include <latch>
#include <random>
#include <thread>

#include "gtest/gtest.h"
#include "runtime/core/host_allocator.h"
#include "runtime/graph/graph_testing.h"
#include "runtime/graph/node_error.h"
#include "runtime/passes/build/prune.h"

namespace stepscope {
namespace {

using namespace std::chrono_literals;

// Every input and its position shows in the result.
uint32_t Mix(uint32_t state, uint32_t input) { return state * 31 + input + 1; }

// Overwrites an input where it may, which a wrong reader count would betray.
absl::Status MixInputs(KernelContext& context) {
  uint32_t state = 0;
  for (int i = 0; i < context.num_inputs(); ++i)
    state = Mix(state, *context.input(i).data<uint32_t>());
  ASSIGN_OR_RETURN(Tensor * output, context.ReuseInputOrAllocateOutput(
                                        {0}, 0, DType::kUint32, {}));
  *output->mutable_data<uint32_t>() = state;
  return absl::OkStatus();
}

absl::Status MixSlowly(KernelContext& context) {
  std::this_thread::sleep_for(std::chrono::nanoseconds(2 * kHandOverNanos));
  return MixInputs(context);
}

absl::Status Fail(KernelContext& /*context*/) {
  return absl::DataLossError("injected");
}

// Two such nodes finish only if they run at the same time.
std::latch* meeting = nullptr;
absl::Status Meet(KernelContext& context) {
  meeting->arrive_and_wait();
  return MixInputs(context);
}

class MixLater final : public AsyncKernel {
 public:
  explicit MixLater(const KernelSpec& /*spec*/) {}
  void Start(KernelContext& context, Watch& /*watch*/,
             Done done) const override {
    const std::lock_guard lock(mutex_);
    threads_.emplace_back([&context, done] { done(MixInputs(context)); });
  }

 private:
  mutable std::mutex mutex_;
  mutable std::vector<std::jthread> threads_;
};

class WaitUntilCancelled final : public AsyncKernel {
 public:
  explicit WaitUntilCancelled(const KernelSpec& /*spec*/) {}
  void Start(KernelContext& context, Watch& watch, Done done) const override {
    // Whichever comes second ends the wait, since the watch must exist by then.
    const auto arrive = [second = std::make_shared<std::atomic<bool>>(),
                         &context, done](const absl::Status& /*reason*/) {
      if (second->exchange(true))
        done(context.resources().cancellation.status());
    };
    watch.emplace(context.resources().cancellation, arrive);
    has_waited = true;
    arrive(absl::OkStatus());
  }

  static inline std::atomic<bool> has_waited = false;
};

// Stands in for a user who cancels while the step runs.
Cancellation* user = nullptr;
absl::Status CancelStep(KernelContext& context) {
  user->Cancel(absl::CancelledError("by the user"));
  return MixInputs(context);
}

constexpr OpDefinition TestOp(std::string_view name, KernelFactory cpu) {
  return {name, "(x: N * uint32) -> (y: uint32)", "N: int", ScalarShape, NoCost,
          cpu};
}

const OpRegistration kOps = {
    TestOp("Mix", FromFunction<MixInputs>),
    TestOp("MixSlowly", FromFunction<MixSlowly>),
    TestOp("MixLater", Construct<MixLater>),
    TestOp("Fail", FromFunction<Fail>),
    TestOp("Meet", FromFunction<Meet>),
    TestOp("Wait", Construct<WaitUntilCancelled>),
    TestOp("CancelStep", FromFunction<CancelStep>),
};

class ExecutorTest : public testing::Test {
 protected:
  ExecutorTest() { AddNode(graph_, "n0", "Mix"); }
  void TearDown() override {
    WaitUntilCancelled::has_waited = false;
    EXPECT_EQ(allocator_.bytes_in_use(), 0) << "a step kept a tensor";
  }

  const Executor& MakeExecutor(const std::vector<std::string>& fetches,
                               int threads) {
    executor_.reset();
    inter_op_ = *ThreadPool::Create("test", threads - 1);
    executor_ =
        *Executor::Create(*Prune(graph_, {{"n0"}, fetches}, allocator_),
                          {allocator_, *intra_op_, *inter_op_, closed_});
    return *executor_;
  }

  // Returns the value of each node for the feed.
  std::vector<uint32_t> AddRandomNodes(std::mt19937& random,
                                       const std::vector<std::string>& ops) {
    graph_ = Graph();
    AddNode(graph_, "n0", "Mix");
    std::vector<uint32_t> values = {kFeed};
    for (uint32_t id = 1; id < 40; ++id) {
      std::vector<std::string> inputs(1 + random() % 3);
      uint32_t value = 0;
      for (std::string& input : inputs) {
        const uint32_t source = random() % id;
        input = absl::StrCat("n", source);
        value = Mix(value, values[source]);
      }
      if (id > 1 && random() % 4 == 0)
        inputs.push_back(absl::StrCat("^n", 1 + random() % (id - 1)));
      AddNode(graph_, absl::StrCat("n", id), ops[random() % ops.size()],
              inputs);
      values.push_back(value);
    }
    return values;
  }

  static constexpr uint32_t kFeed = 7;
  const std::vector<Tensor> feeds_ = {Tensor::Scalar(kFeed)};
  Graph graph_;
  HostAllocator allocator_{1 << 20};
  Cancellation closed_;
  const std::unique_ptr<IntraOpPool> intra_op_ = *IntraOpPool::Create(1);
  std::unique_ptr<ThreadPool> inter_op_;
  std::unique_ptr<const Executor> executor_;
};

TEST_F(ExecutorTest, ConcurrentStepsOfRandomGraphsMatchSequentialEvaluation) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const std::vector<uint32_t> values = AddRandomNodes(
        random,
        {"Mix", "Mix", "MixSlowly", seed % 2 == 0 ? "Mix" : "MixLater"});
    const Executor& executor = MakeExecutor({"n39", "n38", "n37", "n20", "n39"},
                                            1 + static_cast<int>(seed % 5));
    std::vector<std::jthread> callers(3);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (int step = 0; step < 4; ++step) {
          std::vector<uint32_t> got;
          const std::vector<Tensor> fetches =
              executor.Run({.feeds = feeds_}).value();
          got.reserve(fetches.size());
          for (const Tensor& fetch : fetches)
            got.push_back(*fetch.data<uint32_t>());
          EXPECT_EQ(got, (std::vector{values[39], values[38], values[37],
                                      values[20], values[39]}))
              << "seed " << seed;
        }
      });
    }
  }
  EXPECT_EQ(*feeds_[0].data<uint32_t>(), kFeed);
}

TEST_F(ExecutorTest, AnInjectedErrorEndsTheStepAndNamesItsNode) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    AddRandomNodes(random, {"Mix", "MixSlowly", "MixLater"});
    AddNode(graph_, "bad", "Fail", {absl::StrCat("n", random() % 40)});
    AddNode(graph_, "after", "Mix", {"bad", "n39"});
    const Executor& executor =
        MakeExecutor({"n38", "after"}, 1 + static_cast<int>(seed % 4));
    for (int step = 0; step < 2; ++step) {
      const absl::Status status = executor.Run({.feeds = feeds_}).status();
      EXPECT_EQ(status.message(), "node 'bad' (Fail): injected");
      EXPECT_EQ(FailedNode(status), "bad");
    }
  }
}

TEST_F(ExecutorTest, RunsIndependentNodesAtOnceAndTracesTheirThreads) {
  for (const char* name : {"a", "b", "c"})
    AddNode(graph_, name, "Meet", {"n0"});
  std::latch latch(3);
  meeting = &latch;
  TraceBuffers trace;
  ASSERT_TRUE(MakeExecutor({"a", "b", "c"}, 3)
                  .Run({.feeds = feeds_, .scope = {.trace = &trace}})
                  .ok());
  ASSERT_EQ(trace.threads.size(), 3);
  for (const ThreadTrace& thread : trace.threads)
    EXPECT_EQ(thread.calls().size(), 1);
}

TEST_F(ExecutorTest, AWaitingNodeHoldsNoThreadAndEndsOnCancellation) {
  AddNode(graph_, "wait", "Wait", {"n0"});
  AddNode(graph_, "cancel", "CancelStep", {"n0"});
  Cancellation cancellation;
  user = &cancellation;
  EXPECT_EQ(MakeExecutor({"wait", "cancel"}, 1)
                .Run({.feeds = feeds_, .cancellation = &cancellation})
                .status()
                .message(),
            "by the user");
  EXPECT_TRUE(WaitUntilCancelled::has_waited);
}

TEST_F(ExecutorTest, ATimeoutEndsAWaitingStep) {
  AddNode(graph_, "wait", "Wait", {"n0"});
  EXPECT_TRUE(absl::IsDeadlineExceeded(
      MakeExecutor({"wait"}, 2)
          .Run({.feeds = feeds_, .scope = {.timeout = 5ms}})
          .status()));
}

TEST_F(ExecutorTest, OnlyCostlyBranchesOffTheCriticalPathEarnAThread) {
  AddNode(graph_, "a1", "Mix", {"n0"});
  AddNode(graph_, "a2", "Mix", {"a1"});
  AddNode(graph_, "b", "Mix", {"n0"});
  AddNode(graph_, "join", "Mix", {"a2", "b"});
  BranchCosts costs(MakeExecutor({"join"}, 2).plan());
  const int64_t half = kHandOverNanos / 2;

  costs.Update({half, half, 10, 100 * half});
  EXPECT_TRUE(costs.IsCostly(0));
  EXPECT_FALSE(costs.IsCostly(1));
  EXPECT_FALSE(costs.IsCostly(2));
  EXPECT_FALSE(costs.ThreadsCanHelp());
  costs.Update({half, half, 2 * half, 10});
  EXPECT_TRUE(costs.ThreadsCanHelp());
}

}  // namespace
}  // namespace stepscope
