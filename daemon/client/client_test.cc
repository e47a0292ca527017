// The client library against the real daemon.

#include "daemon/client/client.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "daemon/client/daemon_program.h"
#include "daemon/process/build_id.h"
#include "daemon/process/state_dir.h"
#include "daemon/transport/listener.h"
#include "tests/harness/test_daemon.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

#define EXPECT_SAYS(words, text) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, text)

std::unique_ptr<Client> Connect(const ClientOptions& options) {
  return Client::Connect(options).value();
}

proto::DaemonStatus StatusOf(const ClientOptions& options) {
  return Connect(options)->GetStatus().value();
}

// The test's own time limit ends a wait that is in vain.
void WaitUntil(const std::function<bool()>& condition) {
  while (!condition())
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

class ClientTest : public testing::Test {
 protected:
  void TearDown() override { EXPECT_TRUE(StopDaemon(own_).ok()); }

  std::string Write(const std::string& name, const std::string& contents) {
    const std::string path = scratch_.path() + "/" + name;
    std::ofstream(path) << contents;
    return path;
  }

  // Negates random numbers, `count` times in a row.
  proto::RunModelRequest Negations(int count, int elements) {
    std::string graph = absl::StrCat(
        "node { name: 'n0' op: 'Placeholder' attr { key: 'dtype' value { type: "
        "DT_FLOAT } } attr { key: 'shape' value { shape { dim { size: ",
        elements, " } } } } }");
    for (int index = 1; index <= count; ++index) {
      absl::StrAppend(&graph, "node { name: 'n", index, "' op: 'Neg' input: 'n",
                      index - 1,
                      "' attr { key: 'T' value { type: DT_FLOAT } } }");
    }
    proto::RunModelRequest request;
    request.mutable_model()->set_path(Write("negations.pbtxt", graph));
    return request;
  }

  // Calls `meanwhile` during a run that would take hours.
  absl::Status InterruptLongRun(Client& client,
                                const std::function<void()>& meanwhile,
                                Cancellation* cancellation = nullptr) {
    proto::RunModelRequest request = Negations(100, 1 << 20);
    request.set_timed_steps(1'000'000);
    bool done = false;
    const auto on_progress = [&](const proto::RunProgress& progress) {
      if (progress.steps_done() > 0 && !std::exchange(done, true)) meanwhile();
    };
    return client.RunModel(request, on_progress, cancellation).status();
  }

  // Options that start a copy of the daemon with another build id.
  ClientOptions OtherBuild() {
    const std::string original = FindDaemonProgram().value();
    std::ostringstream file;
    file << std::ifstream(original).rdbuf();
    std::string bytes = file.str();
    std::string id;
    EXPECT_TRUE(absl::HexStringToBytes(ReadBuildId(original), &id));
    bytes.at(bytes.find(id)) ^= 1;
    ClientOptions options = own_;
    options.daemon_program = Write("other-stepscoped", bytes);
    fs::permissions(options.daemon_program, fs::perms::owner_all);
    return options;
  }

  const TemporaryDirectory scratch_;
  std::string notices_;
  const ClientOptions own_ = {
      .state_dir = scratch_.path() + "/état " + std::string(120, 'x'),
      .on_notice = [this](const std::string& notice) { notices_ += notice; }};
};

TEST_F(ClientTest, ClientsThatStartTogetherShareOneDaemon) {
  std::vector<int64_t> pids(6);
  {
    std::vector<std::jthread> clients;
    clients.reserve(pids.size());
    for (int64_t& pid : pids)
      clients.emplace_back([&] { pid = StatusOf(own_).pid(); });
  }
  const proto::DaemonStatus daemon = StatusOf(own_);
  EXPECT_EQ(pids, std::vector(pids.size(), daemon.pid()));
  EXPECT_TRUE(daemon.auto_started());
  EXPECT_EQ(notices_, "");
  EXPECT_FALSE(fs::exists(own_.state_dir + "/daemon.log.old"));
}

TEST_F(ClientTest, AStartedDaemonKeepsNothingOfTheClient) {
  int ends[2];
  ASSERT_EQ(pipe2(ends, O_NONBLOCK), 0);
  const FileDescriptor reader(ends[0]);
  const int64_t pid = StatusOf(own_).pid();
  close(ends[1]);
  char byte = 0;
  EXPECT_EQ(read(reader.get(), &byte, 1), 0);
  EXPECT_EQ(getsid(pid), pid);
}

TEST_F(ClientTest, StatusAndStopStartNothing) {
  const auto client =
      Client::Connect({.state_dir = own_.state_dir, .start_if_needed = false});
  EXPECT_TRUE(absl::IsUnavailable(client.status()));
  EXPECT_FALSE(StopDaemon(own_).value());
  EXPECT_FALSE(fs::exists(own_.state_dir));
}

TEST_F(ClientTest, AKeptClientOutlivesAStopAndACrash) {
  const auto client = Connect(own_);
  ASSERT_EQ(client->RunModel(Negations(1, 4)).status(), absl::OkStatus());
  EXPECT_TRUE(StopDaemon(own_).value());
  EXPECT_FALSE(StateDir::Resolve(own_.state_dir)->HasOwner());

  const int64_t pid = client->GetStatus().value().pid();
  const absl::Status crash =
      InterruptLongRun(*client, [pid] { kill(pid, SIGKILL); });
  EXPECT_TRUE(absl::IsUnavailable(crash));
  EXPECT_SAYS("daemon.log", crash.ToString());
  EXPECT_EQ(client->ListRuns().value().runs_size(), 1);
}

TEST_F(ClientTest, ShowsWhyTheDaemonDidNotStart) {
  fs::create_directory(own_.state_dir);
  std::ofstream(own_.state_dir + "/history.sqlite") << std::string(5000, 'x');
  EXPECT_SAYS("the daemon did not start: the run history",
              Client::Connect(own_).status().ToString());
}

TEST_F(ClientTest, ReplacesAnotherBuildOnlyOnceItIsIdle) {
  const auto outdated = Connect(OtherBuild());
  const proto::DaemonStatus before = outdated->GetStatus().value();
  Cancellation cancellation;
  const auto connect_meanwhile = [&] {
    EXPECT_EQ(StatusOf(own_).pid(), before.pid());
    cancellation.Cancel(absl::CancelledError());
  };
  EXPECT_TRUE(absl::IsCancelled(
      InterruptLongRun(*outdated, connect_meanwhile, &cancellation)));
  EXPECT_SAYS("another build; it is busy", notices_);

  WaitUntil([&] { return outdated->GetStatus().value().active_runs() == 0; });
  EXPECT_NE(StatusOf(own_).build_id(), before.build_id());
  EXPECT_SAYS("replacing it", notices_);
}

TEST_F(ClientTest, NeverReplacesADaemonStartedByHand) {
  const TestDaemon daemon;
  ClientOptions options = OtherBuild();
  options.state_dir = daemon.state_dir();
  EXPECT_FALSE(StatusOf(options).auto_started());
  EXPECT_SAYS("another build; restart it", notices_);
}

TEST_F(ClientTest, ReachesATargetWithoutTheProxy) {
  const auto proxy =
      Listener::OnTcp(TcpAddress::Resolve("127.0.0.1:0").value(), {}).value();
  const TestDaemon daemon({"--listen", "127.0.0.1:0"});
  const auto local = Connect({.target = daemon.state_dir() + "/daemon.sock"});
  const ClientOptions remote = {.target = local->GetStatus()->tcp_address()};
  setenv("grpc_proxy", ("http://" + proxy->address()).c_str(), 1);
  unsetenv("no_proxy");
  EXPECT_EQ(StatusOf(remote).state_dir(), daemon.state_dir());
  unsetenv("grpc_proxy");
  EXPECT_FALSE(proxy->Accept().value().is_open());

  EXPECT_TRUE(StopDaemon(remote).value());
  EXPECT_FALSE(StateDir::Resolve(daemon.state_dir())->HasOwner());
  EXPECT_SAYS("no daemon answers at", local->ListOps().status().ToString());
}

TEST_F(ClientTest, RunsAModelWithLargeOutputsAndStoresTheRun) {
  const auto client = Connect(own_);
  proto::RunModelRequest request = Negations(1, 3 << 20);
  request.set_traced_steps(1);
  request.set_return_outputs(true);
  EXPECT_EQ(client->InspectModel(request.model()).value().nodes(), 2);
  const proto::RunResult result = client->RunModel(request).value();
  EXPECT_EQ(result.outputs(0).tensor().tensor_content().size(), 12 << 20);

  const proto::Run run =
      *client->GetRun(result.run().summary().run_id()).value();
  EXPECT_EQ(run.traced_steps_size(), 1);
  EXPECT_GT(run.summary().created_unix_micros(), 0);
  EXPECT_GT(run.machine().cores(), 0);
  EXPECT_EQ(client->GetStatus().value().tensor_bytes_in_use(), 0);
}

TEST_F(ClientTest, ACancelledRunStopsAndIsNotStored) {
  const auto client = Connect(own_);
  Cancellation cancellation;
  const absl::Status reason = absl::CancelledError("enough");
  EXPECT_EQ(InterruptLongRun(
                *client, [&] { cancellation.Cancel(reason); }, &cancellation),
            reason);
  WaitUntil([&] { return client->GetStatus().value().active_runs() == 0; });
  EXPECT_EQ(client->ListRuns().value().runs_size(), 0);
}

TEST_F(ClientTest, ASignalCancelsTheRunAndEndsTheDaemonCleanly) {
  for (const int signal : {SIGTERM, SIGINT}) {
    TestDaemon daemon;
    const absl::Status status =
        InterruptLongRun(*Connect(daemon.client_options()),
                         [&] { EXPECT_EQ(daemon.Stop(signal), 0); });
    EXPECT_SAYS("the daemon was stopped", status.ToString());
    EXPECT_FALSE(fs::exists(daemon.state_dir() + "/daemon.sock"));
  }
}

TEST_F(ClientTest, TheMemoryLimitFailsTheRunOnly) {
  const TestDaemon daemon({"--memory-limit", "1MiB"});
  const auto client = Connect(daemon.client_options());
  EXPECT_EQ(client->ListDevices().value().devices(0).memory_limit_bytes(),
            1 << 20);
  EXPECT_TRUE(absl::IsResourceExhausted(
      client->RunModel(Negations(1, 1 << 20)).status()));
  EXPECT_EQ(client->RunModel(Negations(1, 4)).status(), absl::OkStatus());
}

TEST_F(ClientTest, OwnOptionsOverrideTheDaemonsEvenWithZero) {
  const TestDaemon daemon(
      {"--config", Write("config",
                         "intra_op_parallelism_threads: 3 "
                         "inter_op_parallelism_threads: 4")});
  proto::Options options;
  options.add_set_paths("inter_op_parallelism_threads");
  const proto::OptionsReport report =
      Connect(daemon.client_options())->CheckOptions(options).value();
  std::string fields;
  for (const proto::OptionOutcome& outcome : report.verdicts())
    absl::StrAppend(&fields, outcome.field(), "=", outcome.value(), " ");
  EXPECT_EQ(fields,
            "intra_op_parallelism_threads=3 inter_op_parallelism_threads=0 ");
}

TEST_F(ClientTest, ListsOnlyPublicOps) {
  const proto::ListOpsResponse ops = Connect(own_)->ListOps().value();
  EXPECT_GT(ops.ops_size(), 0);
  for (const proto::OpInfo& op : ops.ops()) EXPECT_NE(op.name()[0], '_');
}

}  // namespace
}  // namespace stepscope
