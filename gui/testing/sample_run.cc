#include "gui/testing/sample_run.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/trace/import/run_metadata_import.h"
#include "runtime/trace/trace_builder.h"

namespace stepscope::gui {
namespace {

constexpr int64_t kStepStartNanos = 1'700'000'000'000'000'000;

std::string DeviceName(int index) {
  return "/job:localhost/replica:0/task:0/device:CPU:" + std::to_string(index);
}

proto::PlannedNode& AddNode(proto::Run& run, const std::string& name,
                            const std::string& op,
                            const std::vector<std::string>& inputs,
                            int device = 0) {
  proto::PlannedNode& node = *run.mutable_plan()->add_nodes();
  node.set_name(name);
  node.set_op(op);
  node.set_device(DeviceName(device));
  node.mutable_inputs()->Assign(inputs.begin(), inputs.end());
  return node;
}

struct Timing {
  int thread = 0;
  int64_t begin_us = 0;
  int64_t end_us = 0;
  int64_t bytes = 0;
};

void AddCall(const proto::PlannedNode& node, const Timing& timing,
             proto::TracedStep& step) {
  auto& devices =
      *step.mutable_metadata()->mutable_step_stats()->mutable_dev_stats();
  if (devices.empty() || devices.rbegin()->device() != node.device()) {
    devices.Add()->set_device(node.device());
    (*devices.rbegin()->mutable_thread_names())[0] = "caller";
  }
  tensorflow::NodeExecStats& stats = *devices.rbegin()->add_node_stats();
  stats.set_node_name(node.name());
  stats.set_timeline_label(node.name() + " = " + node.op() + "()");
  stats.set_thread_id(timing.thread);
  stats.set_all_start_nanos(kStepStartNanos + timing.begin_us * 1000);
  stats.set_op_end_rel_nanos((timing.end_us - timing.begin_us) * 1000);
  stats.set_all_end_rel_nanos(stats.op_end_rel_nanos());
  auto& tensor = *stats.add_output()->mutable_tensor_description();
  tensor.set_dtype(tensorflow::DT_FLOAT);
  tensor.mutable_shape()->add_dim()->set_size(timing.bytes / 4);
  tensor.mutable_allocation_description()->set_requested_bytes(timing.bytes);
  tensor.mutable_allocation_description()->set_allocator_name("cpu");
}

void AddSamplePlan(proto::Run& run) {
  AddNode(run, "x", "_Arg", {});
  AddNode(run, "w", "Const", {});
  proto::PlannedNode& conv = AddNode(run, "conv", "Conv2D", {"x", "w:0"});
  conv.add_fused_nodes("conv");
  conv.add_fused_nodes("bias");
  conv.set_flops(1'200'000);
  conv.set_bytes_accessed(12'000);
  conv.set_placement_reason("the default device");
  AddNode(run, kMarkupName, "Relu", {"x"});
  AddNode(run, "tail", "Relu", {"conv", "^conv"});
  AddNode(run, "send", "_Send", {"tail"});
  AddNode(run, "recv", "_Recv", {"send"}, 1);
  AddNode(run, "sum", "AddV2", {"recv", kMarkupName}, 1);
}

void AddSampleOutline(proto::GraphOutline& graph) {
  const auto add = [&](const char* name, const char* op,
                       const std::vector<std::string>& inputs) {
    proto::OutlineNode& node = *graph.add_nodes();
    node.set_name(name);
    node.set_op(op);
    node.mutable_inputs()->Assign(inputs.begin(), inputs.end());
  };
  add("x", "Placeholder", {});
  add("w", "Const", {});
  add("conv", "Conv2D", {"x", "w"});
  add("bias", "BiasAdd", {"conv", "w"});
  add(kMarkupName, "Relu", {"x"});
  add("tail", "Relu", {"bias"});
  add("sum", "AddV2", {"tail", kMarkupName});
  add("unused", "Exp", {"x"});
}

}  // namespace

std::shared_ptr<const RunAnalysis> SampleRun() {
  const auto run = std::make_shared<proto::Run>();
  run->mutable_summary()->set_run_id(7);
  run->add_notes(kMarkupName);
  run->mutable_peaks()->set_flops_per_second(50e9);
  run->mutable_peaks()->set_bytes_per_second(10e9);
  for (const double step_ms : {1.2, 1.0, 1.1}) run->add_step_ms(step_ms);
  AddSamplePlan(*run);
  AddSampleOutline(*run->mutable_graph());
  const auto& nodes = run->plan().nodes();
  for (const double step_ms : {1.1, 2.0, 1.0}) {
    proto::TracedStep& step = *run->add_traced_steps();
    step.set_step_ms(step_ms);
    const auto slowness = static_cast<int64_t>(step_ms);
    AddCall(nodes[2], {0, 0, 600 * slowness, 4096}, step);
    AddCall(nodes[3], {1, 100 * slowness, 300 * slowness, 1024}, step);
    AddCall(nodes[4], {0, 600 * slowness, 700 * slowness, 2048}, step);
    AddCall(nodes[7], {0, 900 * slowness, 1000 * slowness, 512}, step);
  }
  MoveMetadataToTrace(*run);
  return AnalyseRun(run);
}

void MakeChain(const Chain& chain, proto::Run& run) {
  const auto name = [&](int node) {
    if (chain.per_scope == 0) return absl::StrCat("n", node);
    const int scope = node / chain.per_scope;
    return absl::StrCat("b", scope / chain.per_scope, "/l",
                        scope % chain.per_scope, "/n", node);
  };
  constexpr std::array kOps = {"AddN", "MatMul", "Relu", "ConcatV2", "Softmax"};
  TraceBuilder builder(*run.mutable_trace());
  std::vector<int> details;
  for (int i = 0; i < chain.nodes; ++i) {
    const char* op = kOps[i % kOps.size()];
    builder.AddNode(name(i), op, DeviceName(0));
    std::vector<std::string> inputs;
    for (int input = std::max(0, i - chain.fan_in); input < i; ++input) {
      inputs.push_back(name(input));
      builder.AddInput(i, input, 0);
    }
    AddNode(run, name(i), op, inputs);
    proto::SpanDetail detail;
    proto::TracedTensor& output = *detail.add_outputs();
    output.set_dtype(tensorflow::DT_FLOAT);
    output.add_dims(16 * (1 + i % 100));
    output.set_bytes(4 * output.dims(0));
    output.set_allocator("cpu");
    details.push_back(builder.DetailOf(detail));
  }
  for (int step = 0; step < chain.steps; ++step) {
    builder.BeginStep(chain.nodes * chain.repeats);
    // As in a real trace, the spans are listed thread by thread.
    int64_t time_ns = 0;
    for (int thread = 0; thread < chain.threads; ++thread) {
      const int lane = builder.LaneOf(DeviceName(0), "", thread);
      time_ns = 0;
      for (int call = 0; call < chain.nodes * chain.repeats; ++call) {
        const int i = call % chain.nodes;
        const int64_t duration_ns = i == chain.costliest ? 5000 : 1000;
        if (i % chain.threads == thread)
          builder.AddSpan({.start_unix_ns = kStepStartNanos + time_ns,
                           .duration_ns = duration_ns,
                           .node = i,
                           .lane = lane,
                           .detail = details[i]});
        time_ns += duration_ns + chain.pause_ns;
      }
    }
    builder.EndStep();
    run.add_traced_steps()->set_step_ms(static_cast<double>(time_ns) / 1e6);
  }
  builder.Finish();
}

std::shared_ptr<const RunAnalysis> GpuRun() {
  const auto run = std::make_shared<proto::Run>();
  run->mutable_gpu_peaks()->set_flops_per_second(1e12);
  run->mutable_gpu_peaks()->set_bytes_per_second(1e12);
  const std::string cpu = DeviceName(0);
  const std::string gpu = "/job:localhost/replica:0/task:0/device:GPU:0";
  TraceBuilder builder(*run->mutable_trace());
  const auto add = [&](const char* name, const char* op,
                       const std::string& device, int input) {
    proto::PlannedNode& planned = AddNode(*run, name, op, {});
    planned.set_device(device);
    const int node = builder.AddNode(name, op, device);
    if (input >= 0) builder.AddInput(node, input, 0);
    return node;
  };
  const int decode = add("decode", "DecodeJpeg", cpu, -1);
  const int recv = add("recv", "_Recv", gpu, add("send", "_Send", cpu, decode));
  const int matmul = add("matmul", "MatMul", gpu, recv);
  proto::PlannedNode& planned = *run->mutable_plan()->mutable_nodes(matmul);
  planned.set_flops(100'000'000);
  planned.set_bytes_accessed(4096);
  planned.set_placement_reason(kLongReason);
  const int train = builder.AddNode("train", "train", cpu);
  const int stage = builder.AddNode("Iterator::Root::Map", "Map", cpu);
  proto::SpanDetail image;
  image.add_outputs()->set_bytes(2048);
  image.mutable_outputs(0)->set_allocator("cpu");
  proto::SpanDetail copy;
  copy.set_copied_bytes(2048);
  proto::SpanDetail kernel;
  kernel.set_kernel("sgemm_128x64");
  for (const int size : {8, 4, 1, 256, 1, 1}) kernel.add_grid(size);

  const int caller = builder.LaneOf(cpu, "", 0, "caller");
  for (const int64_t kernel_us : {200, 400, 100}) {
    builder.BeginStep();
    const auto span = [&](int node, int lane, proto::SpanKind kind,
                          int64_t begin_us, int64_t end_us,
                          const proto::SpanDetail& detail = {},
                          int launch = kNoRow) {
      return builder.AddSpan(
          {.start_unix_ns = kStepStartNanos + 1000 * begin_us,
           .duration_ns = 1000 * (end_us - begin_us),
           .node = node,
           .lane = lane,
           .kind = kind,
           .detail = builder.DetailOf(detail),
           .launch = launch});
    };
    span(train, caller, proto::SPAN_HOST, 0, 600);
    span(decode, caller, proto::SPAN_OP, 0, 200, image);
    span(decode, builder.LaneOf(cpu, "", 9, "intra-op-1"), proto::SPAN_INTRA_OP,
         50, 190);
    span(stage, builder.LaneOf(cpu, "", 1, "tf_data"), proto::SPAN_INPUT_STAGE,
         0, 300);
    span(recv, builder.LaneOf(gpu, "stream:1"), proto::SPAN_COPY_TO_GPU, 200,
         250, copy);
    const int launch = span(matmul, caller, proto::SPAN_LAUNCH, 450, 500);
    span(matmul, builder.LaneOf(gpu, "stream:0"), proto::SPAN_GPU_KERNEL, 600,
         600 + kernel_us, kernel, launch);
    builder.EndStep();
    run->add_traced_steps()->set_step_ms(static_cast<double>(600 + kernel_us) /
                                         1e3);
  }
  builder.Finish();
  return AnalyseRun(run);
}

std::shared_ptr<const RunAnalysis> ChainRun(const Chain& chain) {
  const auto run = std::make_shared<proto::Run>();
  MakeChain(chain, *run);
  return AnalyseRun(run);
}

}  // namespace stepscope::gui
