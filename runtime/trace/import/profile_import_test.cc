#include <filesystem>
#include <fstream>

#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "proto/profilers/hlo.pb.h"
#include "proto/profilers/trace_events.pb.h"
#include "runtime/profile/analysis/memory_use.h"
#include "runtime/profile/analysis/op_table.h"
#include "runtime/trace/import/profile_testing.h"
#include "runtime/trace/import/trace_import.h"

namespace stepscope {
namespace {

using testing::Contains;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

// Each row is "NODE OP DEVICE MICROSECONDS xCALLS", the slowest first.
std::vector<std::string> Rows(const proto::Run& run) {
  EXPECT_EQ(CheckTrace(run.trace()), absl::OkStatus());
  std::vector<std::string> rows;
  for (const NodeRow& row : BuildOpTable(run).nodes) {
    rows.push_back(absl::StrCat(row.name, " ", row.op, " ", row.device, " ",
                                row.time_us, " x", row.calls));
  }
  return rows;
}

void ExpectSteps(const proto::Run& run, const std::vector<double>& micros) {
  std::vector<double> found;
  for (const proto::TracedStep& step : run.traced_steps())
    found.push_back(1e3 * step.step_ms());
  EXPECT_THAT(found, Pointwise(DoubleNear(1e-6), micros));
}

template <typename Message>
std::string Serialized(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message.SerializeAsString();
}

TEST(ProfileImportTest, EachMarkerBeginsAStepAndWhatIsOutsideIsReported) {
  ProfileWriter profile;
  profile.OnHost("python", "early:Fill", 0, 16);
  for (int step = 0; step < 3; ++step) {
    profile.OnHost("python", absl::StrCat("train ", step), 100 + 100 * step, 80,
                   {{"step_num", step}});
    profile.OnHost("compute", "a:MatMul", 110 + 100 * step, 50);
  }
  for (const std::string& bytes : {profile.XSpace(), profile.Json()}) {
    const proto::Run run = ImportBytes(bytes);
    ExpectSteps(run, {100, 100, 80});
    EXPECT_THAT(Rows(run), ElementsAre("a MatMul /device:CPU:0 50 x1"));
    EXPECT_THAT(run.notes(), ElementsAre(HasSubstr("ops took 0.016 ms (1)")));
  }
}

TEST(ProfileImportTest, WithoutMarkersTheRepeatingFunctionGivesTheSteps) {
  ProfileWriter profile;
  const ProfileWriter::Args call = {{"tf_function_call", "notTraced-nonXla"}};
  for (int step = 0; step < 2; ++step) {
    profile.OnHost("python", "train_step", 100 * step, 60, call);
    profile.OnHost("compute", "a:MatMul", 100 * step + 5, 50);
    for (const int at : {70, 80, 90})
      profile.OnHost("python", "log", 100 * step + at, 2, call);
  }
  const proto::Run run = profile.Import();
  ExpectSteps(run, {100, 60});
  EXPECT_THAT(run.notes(), Contains(HasSubstr("each call of 'train_step'")));
}

TEST(ProfileImportTest, IfTheHostRunsAheadOfACpuTheProgramsRunsAreTheSteps) {
  ProfileWriter profile;
  for (int step = 0; step < 3; ++step) {
    profile.OnHost("python", "train", 10 * step, 10, {{"step_num", step}});
    for (const int part : {0, 1}) {
      profile.OnHost(
          "xla", "dot", 40 + 1000 * step + 500 * part, 450,
          {{"hlo_op", "dot"}, {"hlo_module", "f"}, {"run_id", step}});
    }
  }
  const proto::Run run = profile.Import();
  ExpectSteps(run, {1000, 1000, 950});
  EXPECT_THAT(Rows(run), ElementsAre("dot dot /device:CPU:0 900 x2"));
}

TEST(ProfileImportTest, AKernelBelongsToTheOpAndTheStepThatLaunchedIt) {
  ProfileWriter profile;
  for (int step = 0; step < 3; ++step) {
    const ProfileWriter::Args id = {{"correlation_id", step + 1}};
    profile.OnHost("python", "train", 10 * step, 10, {{"step_num", step}});
    profile.OnHost("python", "a:Conv2D", 10 * step + 1, 5);
    profile.OnHost("python", "cuLaunchKernel", 10 * step + 2, 2, id);
    // The host is far ahead of the GPU.
    profile.OnGpu(
        "implicit_gemm", 5 + 1000 * step, 1000,
        {{"correlation_id", step + 1},
         {"kernel_details", step == 2 ? "regs:9 grid:8,2,1 block:64,1,1"
                                      : "grid:8,2,1 block:0,0,0"}});
  }
  const proto::Run run = profile.Import();
  ExpectSteps(run, {1005, 1000, 1000});
  EXPECT_THAT(Rows(run), ElementsAre("a Conv2D /device:GPU:0 1000 x1"));
  const proto::TraceStep& last = run.trace().steps(2);
  const TraceSpan kernel = SpanAt(last, CountSpans(last) - 1);
  EXPECT_EQ(run.trace().details(kernel.detail).kernel(), "implicit_gemm");
  EXPECT_THAT(run.trace().details(kernel.detail).grid(),
              ElementsAre(8, 2, 1, 64, 1, 1));
  EXPECT_EQ(std::ranges::count_if(run.trace().details(),
                                  &proto::SpanDetail::grid_size),
            1);
  EXPECT_EQ(SpanAt(last, kernel.launch).start_unix_ns, 22'000);
}

TEST(ProfileImportTest, AnEagerOpIsItsKernelsCall) {
  ProfileWriter profile;
  for (const char* op : {"MatMul", "Tanh", "__inference_f_1"}) {
    const double begin = op[0] * 100;
    profile.OnHost("python", absl::StrCat("EagerLocalExecute: ", op), begin,
                   90);
    profile.OnHost("python", "EagerKernelExecute", begin + 10, 70);
    if (op[0] == 'T') profile.OnHost("python", "Tanh:Tanh", begin + 20, 30);
  }
  EXPECT_THAT(Rows(profile.Import()),
              ElementsAre("MatMul MatMul /device:CPU:0 70 x1",
                          "Tanh Tanh /device:CPU:0 30 x1"));
}

TEST(ProfileImportTest, ACallStandsForItsBodyOnlyIfThatHasNoEvents) {
  ProfileWriter profile;
  profile.OnHost("one", "loop:While", 0, 100);
  profile.OnHost("two", "loop/add:AddV2", 10, 20);
  profile.OnHost("one", "ExecutorState::ProcessAsync::Start", 200, 970,
                 {{"name", "compiled"}, {"kernel_type", "PartitionedCall"}});
  EXPECT_THAT(Rows(profile.Import()),
              ElementsAre("compiled PartitionedCall /device:CPU:0 970 x1",
                          "loop/add AddV2 /device:CPU:0 20 x1"));
}

constexpr char kProgram[] = R"(hlo_module {
  computations { id: 1
    instructions { id: 1 name: "call.1" opcode: "custom-call"
                   custom_call_target: "__cublas$gemm"
                   metadata { op_name: "a/transpose" } }
    instructions { id: 2 name: "fusion.1" opcode: "fusion"
                   metadata { op_name: "a/tanh" } }
    instructions { id: 3 name: "call.2" opcode: "custom-call"
                   metadata { op_name: "b/conv[strides=1/2]" } }
    instructions { id: 4 name: "call.3" opcode: "custom-call"
                   metadata { op_name: "c/conv" } }
    instructions { id: 5 name: "fusion.2" opcode: "fusion"
                   metadata { op_name: "c/tanh" deduplicated_name: "fusion.1" } }
    instructions { id: 6 name: "dot.3" opcode: "dot"
                   metadata { op_name: "product" op_type: "MatMul" } } }
  schedule { sequences { key: 1 value { instruction_ids: [1, 2, 3, 4, 5] } } } })";

TEST(ProfileImportTest, TheKernelsOfACudaGraphFollowXlasSchedule) {
  const auto rows = [](const std::vector<std::string>& kernels) {
    ProfileWriter profile;
    profile.AddProgram("step(7)", Serialized<xla::HloProto>(kProgram));
    for (int i = 0; i < std::ssize(kernels); ++i) {
      profile.OnGpu(kernels[i], 100 * i, 50 - i,
                    {{"correlation_id", 1},
                     {"hlo_op", "command_buffer"},
                     {"hlo_module", "step"},
                     {"program_id", 7}});
    }
    return Rows(profile.Import());
  };
  EXPECT_THAT(rows({"gemm", "reduce", "fusion_1", "x", "y", "fusion_1"}),
              ElementsAre("a/transpose dot_general /device:GPU:0 99 x2",
                          "a/tanh tanh /device:GPU:0 48 x1",
                          "b/conv[strides=1/2] conv /device:GPU:0 47 x1",
                          "c/conv conv /device:GPU:0 46 x1",
                          "c/tanh tanh /device:GPU:0 45 x1"));
  // Three kernels for two calls cannot be told apart.
  EXPECT_THAT(rows({"gemm", "fusion_1", "x", "y", "z", "fusion_1"}),
              testing::IsSupersetOf({"y XLA kernel /device:GPU:0 47 x1",
                                     "c/tanh tanh /device:GPU:0 45 x1"}));
}

TEST(ProfileImportTest, AnInstructionLastsAsLongAsTheTasksThatItQueues) {
  ProfileWriter profile;
  profile.AddProgram("f(0)", Serialized<xla::HloProto>(kProgram));
  profile.OnHost("main", "dot.3", 0, 10,
                 {{"hlo_op", "dot.3"}, {"hlo_module", "f"}});
  profile.OnHost("main", "ThreadpoolListener::Record", 5, 0, {{"_p", 1}});
  profile.OnHost("one", "ThreadpoolListener::StartRegion", 20, 0, {{"_c", 1}});
  profile.OnHost("one", "ThreadpoolListener::Record", 30, 0, {{"_p", 2}});
  profile.OnHost("one", "ThreadpoolListener::StopRegion", 400, 0);
  profile.OnHost("two", "ThreadpoolListener::StartRegion", 40, 0, {{"_c", 2}});
  profile.OnHost("two", "tanh.5", 500, 60,
                 {{"hlo_op", "tanh.5"}, {"hlo_module", "f"}});
  profile.OnHost("two", "ThreadpoolListener::StopRegion", 600, 0);
  EXPECT_THAT(Rows(profile.Import()),
              ElementsAre("product MatMul /device:CPU:0 500 x1",
                          "tanh.5 tanh /device:CPU:0 60 x1"));
}

TEST(ProfileImportTest, AllocationsGiveTheMemory) {
  ProfileWriter profile;
  const auto change = [&](const char* name, int time, int address, int bytes,
                          int in_use) {
    profile.OnHost("compute", name, time, 0,
                   {{"allocator_name", "cpu"},
                    {"addr", address},
                    {"allocation_bytes", bytes},
                    {"bytes_allocated", in_use}});
  };
  profile.OnHost("compute", "a:MatMul", 0, 100);
  change("MemoryAllocation", 10, 1, 300, 1300);
  change("MemoryDeallocation", 20, 7, 600, 700);
  change("MemoryAllocation", 30, 2, 900, 1600);
  change("MemoryDeallocation", 40, 1, 300, 1300);
  const proto::Run run = profile.Import();
  std::vector<int64_t> bytes;
  for (const MemorySample sample :
       FullestAllocator(run, ReadActivity(run)).samples)
    bytes.push_back(sample.bytes);
  EXPECT_THAT(bytes, ElementsAre(1000, 1300, 700, 1600, 1300, 0));
}

TEST(ProfileImportTest, AnEventWithAnAbsurdTimeIsSetAside) {
  ProfileWriter profile;
  profile.OnHost("compute", "a:MatMul", 0, 100);
  profile.OnHost("compute", "b:MatMul", 100, 100);
  profile.OnHost("compute", "late:MatMul", 9e12, 1);
  profile.OnHost("other", "endless:MatMul", 50, 9e12);
  const proto::Run run = profile.Import();
  ExpectSteps(run, {200});
  EXPECT_THAT(run.notes(), Contains(HasSubstr("2 events, such as")));

  const proto::Run timeline = ImportBytes(R"([
    {"ph":"X","ts":1.5e15,"dur":4,"args":{"name":"a","op":"Neg"}},
    {"ph":"X","ts":1.5e15,"dur":9,"tid":2,"args":{"name":"b","op":"Neg"}},
    {"ph":"X","ts":2e16,"dur":30,"args":{"name":"late","op":"Neg"}}])");
  ExpectSteps(timeline, {9});
  EXPECT_THAT(timeline.notes(), ElementsAre(HasSubstr("'late' has an absurd")));
}

TEST(ProfileImportTest, PyTorchsOpsCountOnlyTheirOwnTime) {
  const proto::Run run = ImportBytes(R"({"traceEvents": [
    {"ph":"X","cat":"user_annotation","name":"ProfilerStep#7","ts":0,"dur":500},
    {"ph":"X","cat":"cpu_op","name":"aten::linear","ts":10,"dur":100},
    {"ph":"X","cat":"cpu_op","name":"aten::mm","ts":20,"dur":70},
    {"ph":"X","cat":"cpu_op","name":"aten::conv2d","ts":200,"dur":50},
    {"ph":"X","cat":"cpu_op","name":"aten::cudnn","ts":210,"dur":30},
    {"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","ts":220,"dur":5,
     "args":{"correlation":3}},
    {"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":230,"dur":200,
     "args":{"correlation":3,"device":1}}]})");
  ExpectSteps(run, {500});
  EXPECT_THAT(Rows(run),
              ElementsAre("aten::cudnn aten::cudnn /device:GPU:1 200 x1",
                          "aten::mm aten::mm /device:CPU:0 70 x1",
                          "aten::linear aten::linear /device:CPU:0 30 x1"));
}

TEST(ProfileImportTest, AnyChromeTraceGivesPlainSpans) {
  const proto::Run run = ImportBytes(R"([
    {"ph":"M","name":"process_name","pid":1,"args":{"name":"make"}},
    {"ph":"B","name":"build","pid":1,"ts":0},
    {"ph":"X","name":"a.cc","cat":"compile","pid":1,"ts":10,"dur":70},
    {"ph":"E","pid":1,"ts":100},
    {"ph":"B","name":"never ends","pid":1,"ts":100},
    {"ph":"b","name":"fetch","id":1,"pid":1,"ts":5})");
  EXPECT_THAT(Rows(run),
              ElementsAre("a.cc compile make 70 x1", "build build make 30 x1"));
  EXPECT_THAT(run.notes(),
              Contains(testing::AllOf(HasSubstr("belong to no thread (1)"),
                                      HasSubstr("a beginning or an end (1)"))));
}

TEST(ProfileImportTest, ALocalTraceCountsAKernelOnce) {
  const proto::Run run = ImportBytes(Serialized<tensorflow::profiler::Trace>(R"(
    devices { key: 0 value { name: "/host:CPU" } }
    devices { key: 1 value { name: "/device:GPU:0/stream:14" device_id: 1 } }
    devices { key: 2 value { name: "/device:GPU:0/stream:all" device_id: 2 } }
    trace_events { name: "Mean" duration_ps: 9000000
                   args { key: "long name" value: "loss:Mean" } }
    trace_events { name: "a:Conv2D" timestamp_ps: 10000000 duration_ps: 5000000 }
    trace_events { device_id: 1 name: "gemm" timestamp_ps: 12000000
                   duration_ps: 70000000
                   args { key: "annotation" value: "a:Conv2D#id=1#" } }
    trace_events { device_id: 2 name: "gemm" timestamp_ps: 12000000
                   duration_ps: 70000000 })"));
  EXPECT_THAT(Rows(run), ElementsAre("a Conv2D /device:GPU:0 70 x1",
                                     "loss Mean /device:CPU:0 9 x1"));
}

TEST(ProfileImportTest, AFolderGivesEveryHostOfItsNewestProfile) {
  const std::filesystem::path logs = testing::TempDir() + "/logs";
  const auto write = [&](const char* date, const char* host, int first_step) {
    ProfileWriter profile;
    for (int step = first_step; step < 3; ++step) {
      profile.OnHost("python", "train", 100 * step, 100, {{"step_num", step}});
      profile.OnHost("compute", "a:MatMul", 100 * step, 50 + first_step);
    }
    const auto folder = logs / "train/plugins/profile" / date;
    std::filesystem::create_directories(folder);
    std::ofstream(folder / absl::StrCat(host, ".xplane.pb"))
        << profile.XSpace(host);
    std::ofstream(folder / absl::StrCat(host, ".trace.json.gz")) << "unread";
  };
  write("2026_02_01_00_00_00", "one", 0);
  write("2026_02_01_00_00_00", "two", 1);
  write("2026_01_31_23_59_59", "old", 0);
  ASSERT_TRUE(IsTraceFile(logs));
  const proto::Run run = ImportTrace(logs / "").value();
  EXPECT_EQ(run.summary().model_name(), "logs");
  ExpectSteps(run, {100, 100, 100});
  EXPECT_THAT(Rows(run), ElementsAre("a MatMul /host:two/device:CPU:0 51 x1",
                                     "a MatMul /host:one/device:CPU:0 50 x1"));
  std::filesystem::create_directories(logs / "empty");
  EXPECT_THAT(ImportTrace(logs / "empty").status().message(),
              HasSubstr("a folder without an .xplane.pb"));
}

}  // namespace
}  // namespace stepscope
