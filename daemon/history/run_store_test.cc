#include "daemon/history/run_store.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/harness/temporary_directory.h"

namespace stepscope {
namespace {

class RunStoreTest : public testing::Test {
 protected:
  // Each call opens the file afresh, as a restarted daemon would.
  std::unique_ptr<RunStore> Open() { return RunStore::Open(path_).value(); }

  absl::StatusOr<int64_t> Add(const std::string& model_name) {
    proto::Run run;
    run.mutable_summary()->set_model_name(model_name);
    run.add_step_ms(1.5);
    absl::Status status = Open()->Add(run);
    if (!status.ok()) return status;
    return run.summary().run_id();
  }

  void Edit(std::string_view sql) {
    Database database = Database::Open(path_).value();
    ASSERT_EQ(database.EnableWriting(), absl::OkStatus());
    ASSERT_EQ(database.Execute(sql), absl::OkStatus());
  }

  std::string Contents() const {
    std::ostringstream contents;
    contents << std::ifstream(path_).rdbuf();
    return contents.str();
  }

  void ExpectRefusedAndUntouched(const std::string& words) {
    const std::string before = Contents();
    const std::string message(RunStore::Open(path_).status().message());
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words, message);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, path_, message);
    EXPECT_TRUE(Contents() == before);
  }

  const TemporaryDirectory directory_;
  const std::string path_ = directory_.path() + "/history.sqlite";
};

TEST_F(RunStoreTest, KeepsRunsAndListsTheNewestFirst) {
  const std::string name = "it's \"modèle\"; --.pb";
  EXPECT_EQ(Add(name).value(), 1);
  EXPECT_EQ(Add("").value(), 2);
  const std::vector<proto::RunSummary> runs = Open()->List().value();
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[0].run_id(), 2);
  EXPECT_EQ(runs[1].model_name(), name);
  const proto::Run run = Open()->Get(1).value();
  EXPECT_EQ(run.summary().run_id(), 1);
  EXPECT_EQ(run.step_ms(0), 1.5);
  EXPECT_TRUE(absl::IsNotFound(Open()->Get(3).status()));
}

TEST_F(RunStoreTest, WritesAPrivateFileOfFormatTwoInWalMode) {
  Open();
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(path_).permissions(),
            perms::owner_read | perms::owner_write);
  Database database = Database::Open(path_).value();
  EXPECT_EQ(database.QueryInteger("PRAGMA user_version").value(), 2);
  EXPECT_EQ(
      database
          .QueryInteger("SELECT journal_mode = 'wal' FROM pragma_journal_mode")
          .value(),
      1);
}

TEST_F(RunStoreTest, NeverReusesAnId) {
  EXPECT_EQ(Add("a").value(), 1);
  Edit("DELETE FROM runs");
  Edit("DELETE FROM summaries");
  EXPECT_EQ(Add("b").value(), 2);
}

TEST_F(RunStoreTest, StoresNothingOfARunThatFailsHalfway) {
  Open();
  Edit(
      "CREATE TRIGGER fault BEFORE INSERT ON runs "
      "BEGIN SELECT RAISE(ABORT, 'fault'); END");
  EXPECT_FALSE(Add("a").ok());
  EXPECT_TRUE(Open()->List().value().empty());
}

TEST_F(RunStoreTest, ListsWithoutReadingTheRuns) {
  EXPECT_EQ(Add("a").value(), 1);
  Edit("UPDATE runs SET run = x'ffff'");
  EXPECT_EQ(Open()->List().value().at(0).model_name(), "a");
  EXPECT_TRUE(absl::IsDataLoss(Open()->Get(1).status()));
}

TEST_F(RunStoreTest, DeletesAllOfASelectionOrNothing) {
  const std::unique_ptr<RunStore> store = Open();
  for (const int64_t created : {10, 20, 30, 40}) {
    proto::Run run;
    run.mutable_summary()->set_created_unix_micros(created);
    ASSERT_EQ(store->Add(run), absl::OkStatus());
  }
  using Ids = std::vector<int64_t>;
  EXPECT_TRUE(absl::IsNotFound(store->Delete({.run_ids = {1, 9}}).status()));
  EXPECT_EQ(store->Delete({.created_before_unix_micros = 20}).value(), Ids{1});
  EXPECT_EQ(store->Delete({.run_ids = {4, 4}}).value(), Ids{4});
  EXPECT_EQ(store->Delete({.all = true}).value(), (Ids{2, 3}));
  EXPECT_EQ(Add("next").value(), 5);
}

TEST_F(RunStoreTest, StoresIntoTheFileThatHasThePathNow) {
  namespace fs = std::filesystem;
  const std::string backup = path_ + ".backup";
  EXPECT_EQ(Add("backed up").value(), 1);
  fs::copy_file(path_, backup);
  const auto put_back = [&] {
    fs::copy_file(backup, path_, fs::copy_options::overwrite_existing);
  };
  const std::pair<std::function<void()>, size_t> faults[] = {
      {[&] { fs::remove(path_); }, 1},
      {put_back, 2},
      {[&] {
         fs::rename(path_, path_ + ".old");
         put_back();
       },
       2},
      {[&] { fs::remove(path_ + "-wal"); }, 4},
      {[&] { fs::resize_file(path_, 0); }, 1},
  };
  for (const auto& [fault, runs_left] : faults) {
    const std::unique_ptr<RunStore> store = Open();
    proto::Run run;
    run.mutable_summary()->set_model_name(std::string(50'000, 'a'));
    ASSERT_EQ(store->Add(run), absl::OkStatus());
    fault();
    run.mutable_summary()->set_model_name("after");
    ASSERT_EQ(store->Add(run), absl::OkStatus());
    // This is what a crash would leave.
    const TemporaryDirectory copy;
    fs::copy(directory_.path(), copy.path());
    const std::vector<proto::RunSummary> runs =
        RunStore::Open(copy.path() + "/history.sqlite").value()->List().value();
    ASSERT_EQ(runs.size(), runs_left);
    EXPECT_EQ(runs[0].model_name(), "after");
  }
}

TEST_F(RunStoreTest, AFileThatIsMovedAfterAReadingKeepsItsRunsAndHarmsNoOther) {
  const std::string aside = path_ + ".aside";
  const std::string backup = path_ + ".backup";
  ASSERT_EQ(Add("backed up").value(), 1);
  std::filesystem::copy_file(path_, backup);
  const std::unique_ptr<RunStore> store = Open();
  proto::Run run;
  {
    Database reader = Database::Open(path_).value();
    ASSERT_EQ(reader.Execute("BEGIN"), absl::OkStatus());
    ASSERT_EQ(reader.Execute("SELECT count(*) FROM runs"), absl::OkStatus());
    ASSERT_EQ(store->Add(run), absl::OkStatus());
  }
  std::filesystem::rename(path_, aside);
  std::filesystem::rename(backup, path_);
  EXPECT_EQ(store->List().value().size(), 1);
  EXPECT_EQ(RunStore::Open(aside).value()->List().value().size(), 2);
  ASSERT_EQ(store->Add(run), absl::OkStatus());
  EXPECT_EQ(run.summary().run_id(), 3) << "2 has been given out";
}

TEST_F(RunStoreTest, RefusesARunOnceItsFolderIsGone) {
  const std::unique_ptr<RunStore> store = Open();
  std::filesystem::remove_all(directory_.path());
  proto::Run run;
  EXPECT_PRED_FORMAT2(testing::IsSubstring, path_,
                      std::string(store->Add(run).message()));
}

TEST_F(RunStoreTest, RefusesANewerFormat) {
  Open();
  Edit("PRAGMA user_version = 3");
  ExpectRefusedAndUntouched("has format 3");
}

TEST_F(RunStoreTest, RefusesAnotherProgramsDatabase) {
  Edit("CREATE TABLE recipes (name)");
  ExpectRefusedAndUntouched("some other SQLite database");
}

TEST_F(RunStoreTest, RefusesADamagedFile) {
  EXPECT_EQ(Add(std::string(100000, 'a')).value(), 1);
  std::filesystem::resize_file(path_, 6000);
  ExpectRefusedAndUntouched("is damaged");
  std::ofstream(path_) << std::string(5000, 'x');
  ExpectRefusedAndUntouched("is damaged");
}

TEST_F(RunStoreTest, ALargeRunIsSentAsItWouldBeRead) {
  proto::Run run;
  run.mutable_summary()->set_name("before");
  run.mutable_summary()->add_settings("a=1");
  run.mutable_step_ms()->Resize(200'000, 1.5);
  const auto store = Open();
  ASSERT_EQ(store->Add(run), absl::OkStatus());
  ASSERT_EQ(store->Rename(1, "after"), absl::OkStatus());
  const proto::Run unparsed = store->GetToSend(1).value();
  EXPECT_TRUE(unparsed.step_ms().empty());
  proto::Run sent;
  ASSERT_TRUE(sent.ParseFromString(unparsed.SerializeAsString()));
  EXPECT_TRUE(sent.SerializeAsString() == store->Get(1)->SerializeAsString());
}

}  // namespace
}  // namespace stepscope
