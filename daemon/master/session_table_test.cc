#include "daemon/master/session_table.h"

#include <gtest/gtest.h>

#include <vector>

namespace stepscope {
namespace {

constexpr SessionTable::Time kStart;
constexpr std::chrono::seconds kSecond(1);

// The table looks only at who holds a session, never at the session.
std::shared_ptr<MasterSession> NewSession() {
  return {std::make_shared<int>(), nullptr};
}

absl::StatusOr<std::string> Add(SessionTable& table,
                                std::shared_ptr<MasterSession> session,
                                SessionTable::Time now) {
  std::string handle = SessionTable::NewHandle();
  absl::Status status = table.Add(handle, std::move(session), now);
  if (!status.ok()) return status;
  return handle;
}

TEST(SessionTable, ForgetsARemovedSession) {
  SessionTable table;
  const std::string handle = Add(table, NewSession(), kStart).value();
  EXPECT_TRUE(table.Find(handle, kStart).ok());
  EXPECT_TRUE(table.Remove(handle).ok());
  EXPECT_TRUE(absl::IsAborted(table.Find(handle, kStart).status()));
  EXPECT_TRUE(absl::IsAborted(table.Remove(handle).status()));
}

TEST(SessionTable, DropsOnlyAbandonedSessions) {
  SessionTable table;
  const std::string abandoned = Add(table, NewSession(), kStart).value();
  const std::string used_later = Add(table, NewSession(), kStart).value();
  const std::shared_ptr<MasterSession> in_a_step = NewSession();
  ASSERT_TRUE(Add(table, in_a_step, kStart).ok());
  ASSERT_TRUE(table.Find(used_later, kStart + kSecond).ok());

  const SessionTable::Time expiry = kStart + SessionTable::kExpiry;
  EXPECT_EQ(table.DropExpired(expiry - kSecond), 0);
  EXPECT_EQ(table.DropExpired(expiry), 1);
  EXPECT_TRUE(absl::IsAborted(table.Find(abandoned, expiry).status()));
  EXPECT_EQ(table.size(), 2);
}

TEST(SessionTable, WhenFullRefusesUntilTheOldestHasGoneStale) {
  SessionTable table;
  const std::string oldest = Add(table, NewSession(), kStart).value();
  while (table.size() < SessionTable::kMaxSessions)
    ASSERT_TRUE(Add(table, NewSession(), kStart + kSecond).ok());

  const SessionTable::Time stale = kStart + SessionTable::kExpiryWhenFull;
  EXPECT_TRUE(absl::IsResourceExhausted(
      Add(table, NewSession(), stale - kSecond).status()));
  EXPECT_TRUE(Add(table, NewSession(), stale).ok());
  EXPECT_TRUE(absl::IsAborted(table.Find(oldest, stale).status()));
  EXPECT_EQ(table.size(), SessionTable::kMaxSessions);
}

}  // namespace
}  // namespace stepscope
