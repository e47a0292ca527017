#include "runtime/runner/contention/contention.h"

#include <future>
#include <thread>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/runner/contention/working_thread.h"

namespace stepscope {
namespace {

using testing::DoubleEq;
using testing::FieldsAre;

TEST(ContentionTest, NothingIsBlamedOnAnIdleMachine) {
  EXPECT_THAT(JudgeContention({.own = 2}, 2, 2), FieldsAre(0, false, false));
  // Sixteen threads on two cores wait for each other.
  EXPECT_THAT(JudgeContention(
                  {.own = 1.9, .waiting = 14, .other_processes = 0.1}, 16, 2),
              FieldsAre(0, false, false));
}

TEST(ContentionTest, NothingIsBlamedOnLoadOnOtherCores) {
  EXPECT_THAT(JudgeContention({.own = 1, .other_processes = 1}, 1, 2),
              FieldsAre(0, false, false));
  EXPECT_THAT(
      JudgeContention({.own = 3, .waiting = 1, .other_processes = 8}, 4, 64),
      FieldsAre(0, false, false));
  EXPECT_THAT(JudgeContention({.own = 2, .other_calls = 1}, 1, 2),
              FieldsAre(0, false, false));
}

TEST(ContentionTest, OtherProcessesAreBlamedForNoMoreThanTheyUsed) {
  EXPECT_THAT(
      JudgeContention({.own = 1, .waiting = 1, .other_processes = 1}, 2, 2),
      FieldsAre(0.5, false, true));
  EXPECT_THAT(JudgeContention(
                  {.own = 1.6, .waiting = 14, .other_processes = 0.4}, 16, 2),
              FieldsAre(DoubleEq(0.2), false, true));
}

TEST(ContentionTest, OtherRunsAreToldFromOtherProcesses) {
  EXPECT_THAT(
      JudgeContention({.own = 2, .waiting = 2, .other_calls = 0.5}, 2, 2),
      FieldsAre(0.5, true, false));
}

void Compute(double seconds) {
  const double start = ClockSeconds(CLOCK_THREAD_CPUTIME_ID);
  while (ClockSeconds(CLOCK_THREAD_CPUTIME_ID) - start < seconds) {
  }
}

TEST(WorkingThreadTest, CountsOtherCallsBeforeAndAfterTheyEnd) {
  const double before = WorkingThread::SecondsOfOthers();
  const WorkingThread own;
  Compute(0.001);
  EXPECT_EQ(WorkingThread::SecondsOfOthers(), before);

  std::promise<void> computed;
  std::promise<void> may_end;
  std::thread other([&] {
    const WorkingThread call;
    Compute(0.002);
    computed.set_value();
    may_end.get_future().wait();
  });
  computed.get_future().wait();
  const double meanwhile = WorkingThread::SecondsOfOthers();
  EXPECT_GE(meanwhile - before, 0.002);
  may_end.set_value();
  other.join();
  EXPECT_GE(WorkingThread::SecondsOfOthers(), meanwhile);
}

}  // namespace
}  // namespace stepscope
