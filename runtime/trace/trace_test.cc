#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/trace/export/export_size.h"
#include "runtime/trace/export/run_metadata_export.h"
#include "runtime/trace/import/run_metadata_import.h"
#include "runtime/trace/step_joiner.h"

namespace stepscope {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

constexpr int64_t kNow = 1'700'000'000'000'000'000;

// A loop whose body calls "sin" that many times.
void AddLoop(int calls, proto::Trace& trace) {
  TraceBuilder builder(trace);
  const int sin = builder.AddNode("sin", "Sin", "/cpu:0");
  const int loop = builder.AddNode("loop", "While", "/cpu:0");
  builder.AddInput(loop, sin, 0);
  const int lane = builder.LaneOf("/cpu:0", "", 0, "caller");
  proto::SpanDetail detail;
  detail.add_outputs()->set_bytes(16);
  builder.BeginStep();
  const int parent = builder.AddSpan(
      {kNow, calls * 200, 0, loop, lane, proto::SPAN_CONTROL_FLOW});
  const int address = builder.AddAddresses({0x7f0000001000});
  for (int i = 0; i < calls; ++i)
    builder.AddSpan({.start_unix_ns = kNow + i * 200,
                     .duration_ns = 100,
                     .node = sin,
                     .detail = builder.DetailOf(detail),
                     .first_address = address,
                     .parent = parent});
  builder.AddChange({kNow + 10, builder.NameOf("cpu"), 64, 1});
  builder.EndStep();
  builder.Finish();
}

// "conv" is launched once and runs two kernels, and "relu" runs on the CPU.
void AddGpuStep(proto::Trace& trace) {
  TraceBuilder builder(trace);
  const int conv = builder.AddNode("conv", "Conv2D", "/gpu:0");
  const int relu = builder.AddNode("relu", "Relu", "/cpu:0");
  builder.graph().mutable_nodes(conv)->mutable_costs();
  const int stream = builder.LaneOf("/gpu:0", "stream:0");
  builder.BeginStep();
  builder.AddSpan({kNow, 2000, 0, conv, builder.LaneOf("/gpu:0", "")});
  builder.AddSpan({kNow + 3000, 4000, 0, conv, stream, proto::SPAN_GPU_KERNEL});
  builder.AddSpan({kNow + 7000, 5000, 0, conv, stream, proto::SPAN_GPU_KERNEL});
  builder.AddSpan({kNow - 900, 700, 0, relu, builder.LaneOf("/cpu:0", "")});
  builder.EndStep();
  builder.Finish();
}

tensorflow::RunMetadata Exported(const proto::Trace& trace, int step = 0) {
  tensorflow::RunMetadata metadata;
  EXPECT_TRUE(metadata.ParseFromString(
      SerializeRunMetadata(trace, trace.steps(step)).value()));
  return metadata;
}

TEST(TraceBuilderTest, HoldsOnceWhatCallsAndStepsRepeat) {
  proto::Trace trace;
  AddLoop(10'000, trace);
  AddLoop(10'000, trace);
  EXPECT_EQ(CheckTrace(trace), absl::OkStatus());
  EXPECT_THAT(trace.names(),
              ElementsAre("", "sin", "Sin", "/cpu:0", "loop", "While", "cpu"));
  EXPECT_EQ(trace.graphs_size(), 1);
  EXPECT_EQ(trace.lanes_size(), 1);
  EXPECT_EQ(trace.details_size(), 2);
  EXPECT_LT(trace.ByteSizeLong(), 20'000 * 9);
  EXPECT_THAT(SpanAt(trace.steps(1), 3),
              FieldsAre(kNow + 400, 100, 0, 0, 0, proto::SPAN_OP, 1, 0, 0,
                        kNoRow, false));
  EXPECT_THAT(ChangeAt(trace.steps(1), 0), FieldsAre(kNow + 10, 6, 64, 1, 0));
  EXPECT_THAT(NodeNanos(trace, trace.steps(0)), ElementsAre(1'000'000, 0));
}

TEST(TraceBuilderTest, ANodeOnAGpuTakesTheTimeOfItsKernels) {
  proto::Trace trace;
  AddGpuStep(trace);
  const proto::TraceStep& step = trace.steps(0);
  EXPECT_EQ(SpanAt(step, 0).kind, proto::SPAN_LAUNCH);
  EXPECT_EQ(SpanAt(step, 2).launch, 0);
  EXPECT_EQ(SpanAt(step, 3).kind, proto::SPAN_OP);
  EXPECT_EQ(SpanAt(step, 3).start_unix_ns, kNow - 900);
  EXPECT_THAT(NodeNanos(trace, step), ElementsAre(9000, 700));
  EXPECT_EQ(Exported(trace).cost_graph().node(0).compute_cost(), 9);
}

TEST(CheckTraceTest, RefusesEveryPositionAndTimeThatIsOutOfRange) {
  proto::Trace sound;
  AddLoop(2, sound);
  for (const char* fault : {
           "steps { graph: 1 }",
           "steps { origin_unix_ns: -1 }",
           "steps { start_ns: -1 }",
           "steps { start_ns: 0 duration_ns: -1 }",
           "steps { start_ns: 0 queued_ns: 9000000000000 }",
           "steps { start_ns: 0 node: 2 }",
           "steps { start_ns: 0 lane: 1 }",
           "steps { start_ns: 0 parent: 2 }",
           "steps { start_ns: 0 launch: 2 }",
           "steps { start_ns: 0 detail: 2 }",
           "steps { start_ns: 0 detail: 1 first_address: 1 }",
           "steps { change_time_ns: 0 change_counter: 7 }",
           "steps { change_time_ns: 0 change_span: 1 }",
           "graphs {} steps { graph: 1 start_ns: 0 }",
           "graphs { nodes { op: 7 } }",
           "graphs { nodes { input_nodes: 0 } }",
           "graphs { nodes { input_nodes: 1 input_ports: 0 } }",
       }) {
    proto::Trace trace = sound;
    ASSERT_TRUE(google::protobuf::TextFormat::MergeFromString(fault, &trace));
    EXPECT_TRUE(absl::IsDataLoss(CheckTrace(trace))) << fault;
  }
}

TEST(RunMetadataTest, ItsSizeIsEstimatedWithinAQuarter) {
  proto::Trace trace;
  AddLoop(1000, trace);
  const auto bytes =
      static_cast<double>(Exported(trace).step_stats().ByteSizeLong());
  EXPECT_NEAR(
      static_cast<double>(EstimateStepStatsBytes(trace, trace.steps(0))), bytes,
      bytes / 4);
}

// Only the first call has the label, which an export would give to every call.
TEST(RunMetadataTest, AnExportFarLargerThanItsSourceIsNeverMade) {
  tensorflow::RunMetadata metadata;
  tensorflow::DeviceStepStats& device =
      *metadata.mutable_step_stats()->add_dev_stats();
  device.set_device("/cpu:0");
  const auto add_call = [&](const std::string& node) {
    tensorflow::NodeExecStats* call = device.add_node_stats();
    call->set_node_name(node);
    call->set_all_start_micros(1000 + device.node_stats_size());
    return call;
  };
  const std::string input(1 << 20, 'x');
  add_call(input);
  add_call("sum")->set_timeline_label("sum = Neg(" + input + ")");
  for (int i = 0; i < 100'000; ++i) add_call("sum");

  proto::Trace trace;
  ImportRunMetadata({&metadata}, {}, trace);
  EXPECT_GT(EstimateStepStatsBytes(trace, trace.steps(0)), int64_t{100} << 29);
  EXPECT_EQ(Exported(trace).step_stats().ByteSizeLong(),
            metadata.step_stats().ByteSizeLong());

  trace.mutable_steps(0)->clear_original_step_stats();
  EXPECT_TRUE(absl::IsResourceExhausted(
      SerializeRunMetadata(trace, trace.steps(0)).status()));
}

TEST(RunMetadataTest, GpuWorkIsExportedTwiceAndImportedOnce) {
  proto::Trace trace;
  AddGpuStep(trace);
  const tensorflow::RunMetadata metadata = Exported(trace);
  std::vector<std::pair<std::string, int>> devices;
  for (const auto& device : metadata.step_stats().dev_stats())
    devices.emplace_back(device.device(), device.node_stats_size());
  EXPECT_THAT(devices,
              ElementsAre(FieldsAre("/cpu:0", 1), FieldsAre("/gpu:0", 1),
                          FieldsAre("/gpu:0/stream:0", 2),
                          FieldsAre("/gpu:0/stream:all", 2)));

  proto::Trace imported;
  ImportRunMetadata({&metadata}, {}, imported);
  EXPECT_EQ(CountSpans(imported.steps(0)), 4);
  EXPECT_THAT(NodeNanos(imported, imported.steps(0)), ElementsAre(9000, 700));
  EXPECT_FALSE(imported.steps(0).has_original_step_stats());
  EXPECT_FALSE(imported.steps(0).has_original_cost_graph());
}

TEST(RunMetadataTest, WhatTheColumnsLackIsStillExported) {
  proto::Run run;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(
      R"pb(traced_steps {
             metadata {
               step_stats {
                 dev_stats {
                   device: "/host:CPU"
                   node_stats {
                     node_name: "a"
                     op_start_rel_micros: 3
                     all_end_rel_micros: 5
                     referenced_tensor { allocation_id: 7 }
                   }
                 }
               }
               cost_graph { node { name: "a" id: 40 inaccurate: true } }
               partition_graphs { node { name: "a" op: "Neg" } }
             }
           }
           traced_steps {
             metadata { step_stats { dev_stats { device: "idle" } } }
           })pb",
      &run));
  const std::string before = run.DebugString();
  ASSERT_EQ(AdoptTrace(run), absl::OkStatus());
  EXPECT_FALSE(run.traced_steps(0).metadata().has_step_stats());
  EXPECT_THAT(NodeNanos(run.trace(), run.trace().steps(0)), ElementsAre(5000));

  ASSERT_EQ(MoveTraceToMetadata(run), absl::OkStatus());
  ASSERT_TRUE(run.ParseFromString(run.SerializeAsString()));
  EXPECT_EQ(run.DebugString(), before);
}

TEST(StepJoinerTest, MergesNodesByNameAndKeepsRowsLinked) {
  proto::Trace parts;
  AddLoop(2, parts);
  AddGpuStep(parts);
  proto::Trace joined;
  StepJoiner joiner(joined);
  for (const int part : {1, 0, 0}) joiner.Add(parts, parts.steps(part));
  joiner.Finish();

  ASSERT_EQ(CheckTrace(joined), absl::OkStatus());
  const proto::TraceStep& step = joined.steps(0);
  EXPECT_THAT(NodeNanos(joined, step), ElementsAre(9000, 700, 400, 0));
  EXPECT_THAT(joined.graphs(0).nodes(3).input_nodes(), ElementsAre(2));
  EXPECT_EQ(SpanAt(step, 9).parent, 7);
  EXPECT_EQ(step.addresses(SpanAt(step, 9).first_address), 0x7f0000001000);
  EXPECT_EQ(joined.names(ChangeAt(step, 1).counter), "cpu");
  EXPECT_EQ(ChangeAt(step, 1).span, 8);
}

}  // namespace
}  // namespace stepscope
