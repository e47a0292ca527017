#include "runtime/runner/model_cache.h"

#include <filesystem>
#include <thread>

#include "runtime/runner/runner_testing.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMiB = 1 << 20;

class ModelCacheTest : public RunnerTest {
 protected:
  ModelCacheTest() {
    fs::remove_all(folder_);
    fs::create_directories(folder_);
  }

  // Writes a graph whose only node is a constant of that many bytes.
  ModelSource Write(const std::string& file, std::string_view node = "a",
                    int64_t bytes = 4) {
    text_.clear();
    AddConst(node, {bytes},
             absl::StrCat("tensor_content: '", std::string(bytes, 'x'), "'"),
             "DT_UINT8");
    std::ofstream(folder_ / file) << text_;
    return {folder_ / file};
  }

  // The result expires when the cache drops the model.
  std::weak_ptr<const OpenedModel> Watch(const ModelSource& source) {
    return cache_.Open(source).value();
  }

  std::string FirstNode(const ModelSource& source) {
    return cache_.Open(source).value()->graph()[0].name;
  }

  const fs::path folder_ = fs::path(testing::TempDir()) / "cached";
  HostAllocator allocator_{16 * kMiB};
  ModelCache cache_{allocator_};
};

TEST_F(ModelCacheTest, OpensAModelOnce) {
  const ModelSource source = Write("model");
  const auto first = Watch(source);
  EXPECT_EQ(cache_.Open(source).value(), first.lock());
  // The same bytes are the same model, whenever they were written.
  EXPECT_EQ(cache_.Open(Write("model")).value(), first.lock());

  ModelSource for_a_server = source;
  for_a_server.choices.keep_graph_def = true;
  EXPECT_NE(cache_.Open(for_a_server).value()->model().graph_def, "");
}

TEST_F(ModelCacheTest, SeesAChangeThatKeepsTheSizeAndTheTime) {
  const ModelSource source = Write("model", "a");
  const auto held = cache_.Open(source).value();
  const fs::file_time_type written = fs::last_write_time(source.path);
  Write("model", "b");
  fs::last_write_time(source.path, written);
  EXPECT_EQ(FirstNode(source), "b");
  EXPECT_EQ(held->graph()[0].name, "a");
}

TEST_F(ModelCacheTest, ForgetsAFileThatHasGone) {
  const ModelSource source = Write("model");
  const auto model = Watch(source);
  fs::remove(source.path);
  EXPECT_TRUE(absl::IsNotFound(cache_.Open(source).status()));
  EXPECT_TRUE(model.expired());
}

TEST_F(ModelCacheTest, FollowsALinkToItsNewTarget) {
  const ModelSource link = {folder_ / "latest"};
  fs::create_symlink(Write("one", "a").path, link.path);
  EXPECT_EQ(FirstNode(link), "a");
  fs::remove(link.path);
  fs::create_symlink(Write("two", "b").path, link.path);
  EXPECT_EQ(FirstNode(link), "b");
}

TEST_F(ModelCacheTest, SeesACheckpointComeAndGo) {
  AddPlaceholder("prefix", {}, "DT_STRING");
  AddNode("restore", "NoOp");
  std::ofstream(folder_ / "net.meta")
      << "graph_def { " << text_
      << " } saver_def { filename_tensor_name: 'prefix:0' restore_op_name: "
         "'restore' }";
  const auto checkpoint = [&] {
    return cache_.Open({folder_ / "net.meta"}).value()->model().checkpoint;
  };
  EXPECT_EQ(checkpoint(), "");
  std::ofstream(folder_ / "net.index") << "index";
  EXPECT_EQ(checkpoint(), folder_ / "net");
  fs::remove(folder_ / "net.index");
  EXPECT_EQ(checkpoint(), "");
}

TEST_F(ModelCacheTest, DropsTheModelThatWasUsedLongestAgo) {
  std::vector<std::weak_ptr<const OpenedModel>> models(ModelCache::kMaxModels);
  for (size_t i = 0; i < models.size(); ++i)
    models[i] = Watch(Write(absl::StrCat(i)));
  Watch({folder_ / "0"});
  Watch(Write("one more"));
  for (size_t i = 0; i < models.size(); ++i)
    EXPECT_EQ(models[i].expired(), i == 1) << i;
}

TEST_F(ModelCacheTest, KeepsAtMostAQuarterOfTheLimit) {
  const auto first = Watch(Write("first", "a", 3 * kMiB));
  EXPECT_TRUE(Watch(Write("too large", "a", 5 * kMiB)).expired());
  EXPECT_FALSE(first.expired());
  EXPECT_FALSE(Watch(Write("second", "a", 2 * kMiB)).expired());
  EXPECT_TRUE(first.expired());
}

TEST_F(ModelCacheTest, OnlyAnIdleModelGivesWayToATensor) {
  auto model = cache_.Open(Write("model", "a", 3 * kMiB)).value();
  EXPECT_GE(cache_.memory_use().others, 3 * kMiB);
  const auto allocate = [&] {
    return Tensor::Create(DType::kUint8, {14 * kMiB}, allocator_).status();
  };
  EXPECT_TRUE(absl::IsResourceExhausted(allocate()));

  model.reset();
  EXPECT_EQ(cache_.memory_use().others, 0);
  EXPECT_GE(cache_.memory_use().idle_models, 3 * kMiB);
  EXPECT_EQ(allocate(), absl::OkStatus());
  EXPECT_EQ(allocator_.bytes_in_use(), 0);
}

TEST_F(ModelCacheTest, AModelThatDoesNotFitIsRefused) {
  const Tensor held =
      Tensor::Create(DType::kUint8, {14 * kMiB}, allocator_).value();
  EXPECT_TRUE(absl::IsResourceExhausted(
      cache_.Open(Write("model", "a", 3 * kMiB)).status()));
}

TEST_F(ModelCacheTest, AModelCountsWhileItIsStillLoading) {
  // The first constant fits, but the model is then found to be broken.
  const ModelSource source = Write("model", "a", 3 * kMiB);
  std::ofstream(source.path, std::ios::app)
      << "node { name: 'b' op: 'Neg' input: 'missing' }";
  EXPECT_FALSE(cache_.Open(source).ok());
  EXPECT_GE(allocator_.peak_bytes_in_use(), 3 * kMiB);
  EXPECT_EQ(allocator_.bytes_in_use(), 0);
}

TEST_F(ModelCacheTest, KeepsAModelThatHasNoUseForTheCheckpointBesideIt) {
  AddPlaceholder("x", {}, "DT_FLOAT");
  std::ofstream(folder_ / "plain.meta") << "graph_def { " << text_ << " }";
  std::ofstream(folder_ / "plain.index") << "index";
  const auto first = cache_.Open({folder_ / "plain.meta"}).value();
  EXPECT_EQ(cache_.Open({folder_ / "plain.meta"}).value(), first);
}

TEST_F(ModelCacheTest, AModelExpiresOnceItHasBeenIdleForLong) {
  auto held = cache_.Open(Write("model")).value();
  const std::weak_ptr<const OpenedModel> model = held;
  const auto later = ModelCache::Clock::now() + 2 * ModelCache::kIdleExpiry;
  cache_.DropExpired(later);
  held.reset();
  cache_.DropExpired(later + ModelCache::kIdleExpiry / 2);
  EXPECT_FALSE(model.expired());
  cache_.DropExpired(later + ModelCache::kIdleExpiry);
  EXPECT_TRUE(model.expired());
  EXPECT_EQ(allocator_.bytes_in_use(), 0);
}

TEST_F(ModelCacheTest, ServesManyThreadsAtOnce) {
  std::vector<ModelSource> sources(ModelCache::kMaxModels + 2);
  for (size_t i = 0; i < sources.size(); ++i)
    sources[i] = Write(absl::StrCat(i), absl::StrCat("node", i));
  std::vector<std::jthread> threads(4);
  for (size_t first = 0; std::jthread& thread : threads) {
    thread = std::jthread([&, start = first++] {
      for (size_t i = start; i < 50; ++i) {
        const size_t which = i % sources.size();
        EXPECT_EQ(FirstNode(sources[which]), absl::StrCat("node", which));
      }
    });
  }
  threads.clear();
  cache_.DropIdle();
  EXPECT_EQ(allocator_.bytes_in_use(), 0);
}

}  // namespace

}  // namespace stepscope
