#include "gui/testing/sample_run.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "proto/stepscope/run.pb.h"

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

// Times the node that was added last.
void AddTime(proto::Run& run, int thread, int64_t begin_us, int64_t end_us) {
  const proto::PlannedNode& node = *run.plan().nodes().rbegin();
  if (run.traced_steps().empty()) run.add_traced_steps();
  auto& devices = *run.mutable_traced_steps(0)
                       ->mutable_metadata()
                       ->mutable_step_stats()
                       ->mutable_dev_stats();
  if (devices.empty() || devices.rbegin()->device() != node.device()) {
    devices.Add()->set_device(node.device());
    (*devices.rbegin()->mutable_thread_names())[0] = "caller";
  }
  tensorflow::NodeExecStats& stats = *devices.rbegin()->add_node_stats();
  stats.set_node_name(node.name());
  stats.set_timeline_label(node.name() + " = " + node.op() + "()");
  stats.set_thread_id(thread);
  stats.set_all_start_nanos(kStepStartNanos + begin_us * 1000);
  stats.set_op_end_rel_nanos((end_us - begin_us) * 1000);
  stats.set_all_end_rel_nanos((end_us - begin_us) * 1000);
}

}  // namespace

std::shared_ptr<const RunAnalysis> SampleRun() {
  proto::Run run;
  run.mutable_summary()->set_run_id(7);
  run.add_notes(kMarkupName);
  for (const double step_ms : {1.2, 1.0, 1.1}) run.add_step_ms(step_ms);
  AddNode(run, "x", "_Arg", {});
  AddNode(run, "w", "Const", {});
  proto::PlannedNode& conv = AddNode(run, "conv", "Conv2D", {"x", "w:0"});
  conv.add_fused_nodes("conv");
  conv.add_fused_nodes("bias");
  conv.set_flops(1'200'000);
  conv.set_placement_reason("the default device");
  AddTime(run, 0, 0, 600);
  AddNode(run, kMarkupName, "Relu", {"x"});
  AddTime(run, 1, 100, 300);
  AddNode(run, "tail", "Relu", {"conv", "^conv"});
  AddTime(run, 0, 600, 700);
  AddNode(run, "sum", "AddV2", {"tail", kMarkupName}, 1);
  AddTime(run, 0, 900, 1000);
  return std::make_shared<const RunAnalysis>(AnalyseRun(std::move(run)));
}

std::shared_ptr<const RunAnalysis> ChainRun(int nodes, int fan_in,
                                            int costliest) {
  proto::Run run;
  int64_t time_us = 0;
  for (int i = 0; i < nodes; ++i) {
    std::vector<std::string> inputs;
    for (int input = std::max(0, i - fan_in); input < i; ++input) {
      inputs.push_back("n" + std::to_string(input));
    }
    AddNode(run, "n" + std::to_string(i), "AddN", inputs);
    const int64_t end_us = time_us + (i == costliest ? 5 : 1);
    AddTime(run, 0, time_us, end_us);
    time_us = end_us;
  }
  return std::make_shared<const RunAnalysis>(AnalyseRun(std::move(run)));
}

}  // namespace stepscope::gui
