#include "daemon/process/state_dir.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "tests/harness/temporary_directory.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

TEST(StateDir, ResolvesTheFlagThenTheVariables) {
  setenv("STEPSCOPE_STATE_DIR", "/own", 1);
  setenv("XDG_STATE_HOME", "/xdg", 1);
  setenv("HOME", "/home/ada", 1);
  EXPECT_EQ(StateDir::Resolve("flag/")->path(), fs::current_path() / "flag");
  EXPECT_EQ(StateDir::Resolve("")->path(), "/own");
  unsetenv("STEPSCOPE_STATE_DIR");
  EXPECT_EQ(StateDir::Resolve("")->path(), "/xdg/stepscope");
  setenv("XDG_STATE_HOME", "relative", 1);
  EXPECT_EQ(StateDir::Resolve("")->path(), "/home/ada/.local/state/stepscope");
  unsetenv("HOME");
  EXPECT_TRUE(absl::IsFailedPrecondition(StateDir::Resolve("").status()));
}

TEST(StateDir, IsPrivateAndHasOneOwner) {
  const TemporaryDirectory root;
  const StateDir directory = *StateDir::Resolve(root.path() + "/a/b");
  EXPECT_FALSE(directory.HasOwner());
  {
    const auto ownership = directory.Own();
    ASSERT_TRUE(ownership.ok()) << ownership.status();
    EXPECT_EQ(fs::status(directory.path()).permissions(), fs::perms::owner_all);
    EXPECT_TRUE(directory.HasOwner());
    EXPECT_TRUE(absl::IsAlreadyExists(directory.Own().status()));
  }
  EXPECT_FALSE(directory.HasOwner());
  EXPECT_TRUE(directory.Own().ok());
}

TEST(StateDir, RefusesASharedDirectoryAndLeavesItsMode) {
  const TemporaryDirectory shared;
  std::ofstream(shared.path() + "/notes") << "text";
  fs::permissions(shared.path(), fs::perms::all);
  EXPECT_TRUE(
      absl::IsFailedPrecondition(StateDir::Resolve(shared.path())->Create()));
  EXPECT_EQ(fs::status(shared.path()).permissions(), fs::perms::all);
  EXPECT_FALSE(StateDir::Resolve(shared.path() + "/notes")->Create().ok());
}

}  // namespace
}  // namespace stepscope
