#include "runtime/devices/gpu/checks/kernel_cache.h"

#include <chrono>
#include <cstdlib>

#include "gtest/gtest.h"
#include "runtime/formats/file.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;
using enum KernelCache::Kind;

class KernelCacheTest : public testing::Test {
 protected:
  ~KernelCacheTest() override { fs::remove_all(root_); }

  std::vector<fs::path> Files() const {
    return {fs::directory_iterator(folder_), fs::directory_iterator()};
  }

  const fs::path root_ = fs::path(testing::TempDir()) / "kernel_cache_test";
  const fs::path folder_ = root_ / "kernels";
};

TEST_F(KernelCacheTest, GivesAnEntryOnlyForItsToolchainKindAndKey) {
  const std::string binary("\0\n\xff", 3);
  KernelCache(folder_, "one").Write(kBinary, "key", binary);
  EXPECT_EQ(KernelCache(folder_, "one").Read(kBinary, "key"), binary);
  EXPECT_EQ(KernelCache(folder_, "one").Read(kBinary, "other"), std::nullopt);
  EXPECT_EQ(KernelCache(folder_, "one").Read(kCheck, "key"), std::nullopt);
  EXPECT_EQ(KernelCache(folder_, "two").Read(kBinary, "key"), std::nullopt);
  EXPECT_EQ(KernelCache(folder_, "onek").Read(kBinary, "ey"), std::nullopt);
}

TEST_F(KernelCacheTest, KeepsASourceAsAPlainPrivateFile) {
  KernelCache(folder_, "").KeepSource("text");
  ASSERT_EQ(Files().size(), 1);
  EXPECT_EQ(Files()[0].extension(), ".cu");
  EXPECT_EQ(ReadFile(Files()[0]).value(), "text");
  EXPECT_EQ(fs::status(Files()[0]).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(fs::status(folder_).permissions(), fs::perms::owner_all);
}

TEST_F(KernelCacheTest, IgnoresAndReplacesADamagedEntry) {
  KernelCache cache(folder_, "");
  cache.Write(kBinary, "key", "binary");
  const fs::path file = Files()[0];
  const std::string whole = ReadFile(file).value();
  for (size_t i = 0; i < whole.size(); ++i) {
    std::string changed = whole;
    changed[i] ^= 1;
    for (const std::string& damaged : {changed, whole.substr(0, i)}) {
      std::ofstream(file) << damaged;
      EXPECT_EQ(cache.Read(kBinary, "key"), std::nullopt) << damaged;
    }
  }
  cache.Write(kBinary, "key", "binary");
  EXPECT_EQ(cache.Read(kBinary, "key"), "binary");
}

TEST_F(KernelCacheTest, LeavesAloneAFolderThatOthersMayWriteTo) {
  KernelCache(folder_, "").Write(kBinary, "key", "binary");
  fs::permissions(folder_, fs::perms::all);
  KernelCache cache(folder_, "");
  EXPECT_EQ(cache.Read(kBinary, "key"), std::nullopt);
  cache.KeepSource("text");
  EXPECT_EQ(Files().size(), 1);
}

TEST_F(KernelCacheTest, WorksWithoutAFolder) {
  fs::create_directories(root_);
  ASSERT_TRUE(WriteFile(folder_, "a file is in the way").ok());
  for (const fs::path& folder : {folder_, folder_ / "inner", fs::path()}) {
    KernelCache cache(folder, "");
    cache.Write(kBinary, "key", "binary");
    EXPECT_EQ(cache.Read(kBinary, "key"), std::nullopt);
  }
}

TEST_F(KernelCacheTest, RemovesWhatWasUsedLongestAgo) {
  constexpr int64_t kLimit = 25'000;
  const std::string binary(10'000, 'x');
  KernelCache(folder_, "", kLimit).Write(kBinary, "read", binary);
  KernelCache(folder_, "", kLimit).Write(kBinary, "unread", binary);
  for (const fs::path& file : Files())
    fs::last_write_time(file,
                        fs::last_write_time(file) - std::chrono::hours(1));
  {
    KernelCache cache(folder_, "", kLimit);
    EXPECT_EQ(cache.Read(kBinary, "read"), binary);
    cache.Write(kBinary, "new", binary);
  }
  const KernelCache cache(folder_, "", kLimit);
  EXPECT_EQ(cache.Read(kBinary, "read"), binary);
  EXPECT_EQ(cache.Read(kBinary, "new"), binary);
  EXPECT_EQ(cache.Read(kBinary, "unread"), std::nullopt);
}

TEST(DefaultKernelCacheFolderDeathTest, FollowsTheXdgSpecification) {
  // A new process keeps these changes from the other tests.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto print_folders = [] {
    setenv("HOME", "/home/user", 1);
    for (const char* value : {"/cache", "relative"}) {
      setenv("XDG_CACHE_HOME", value, 1);
      std::cerr << "[" << DefaultKernelCacheFolder() << "]";
    }
    unsetenv("HOME");
    std::cerr << "[" << DefaultKernelCacheFolder() << "]";
    std::_Exit(0);
  };
  EXPECT_EXIT(print_folders(), testing::ExitedWithCode(0),
              R"(\[/cache/stepscope/kernels\])"
              R"(\[/home/user/.cache/stepscope/kernels\]\[\])");
}

}  // namespace
}  // namespace stepscope
