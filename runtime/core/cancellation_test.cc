#include "runtime/core/cancellation.h"

#include <optional>

#include "gtest/gtest.h"

namespace stepscope {
namespace {

TEST(Cancellation, TellsEachLiveSubscriberTheFirstReasonOnce) {
  Cancellation cancellation;
  std::string heard;
  const auto listen = [&](char who) {
    return [&heard, who](const absl::Status& reason) {
      heard += who + std::string(reason.message());
    };
  };
  const Cancellation::Subscription first(cancellation, listen('a'));
  std::optional<Cancellation::Subscription> gone(std::in_place, cancellation,
                                                 listen('b'));
  const Cancellation::Subscription last(cancellation, listen('c'));
  gone.reset();
  EXPECT_TRUE(cancellation.status().ok());

  cancellation.Cancel(absl::CancelledError("1"));
  cancellation.Cancel(absl::CancelledError("2"));
  const Cancellation::Subscription late(cancellation, listen('d'));
  EXPECT_EQ(heard, "c1a1d1");
  EXPECT_EQ(cancellation.status().message(), "1");
}

}  // namespace
}  // namespace stepscope
