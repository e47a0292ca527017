#include "daemon/cluster/master.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "daemon/cluster/cluster_plan.h"
#include "daemon/cluster/python_ops.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/attr_export.h"
#include "runtime/graph/device_name.h"
#include "runtime/session/settings.h"

namespace stepscope {
namespace {

namespace tf = ::tensorflow;

void ExportNodes(const Graph& graph, tf::GraphDef& def) {
  for (const Node& node : graph.nodes()) {
    tf::NodeDef& exported = *def.add_node();
    exported.set_name(node.name);
    exported.set_op(OpForOtherTask(node.op));
    exported.set_device(node.device);
    for (const Endpoint input : node.inputs)
      exported.add_input(graph.TensorName(input));
    for (const NodeId control : node.control_inputs)
      exported.add_input("^" + graph[control].name);
    ExportNodeAttrs(node.attrs, std::numeric_limits<int>::max(), exported);
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<Master>> Master::Create(Setting setting) {
  std::unique_ptr<Master> master(new Master(std::move(setting)));
  Setting& own = master->setting_;
  auto& [devices, incarnations] = master->cluster_;
  for (const Device& device : own.session.devices()) {
    devices.push_back(device);
    incarnations.push_back(own.task.IncarnationOf(device.name));
  }
  std::erase_if(own.devices, [&](const tf::DeviceAttributes& device) {
    return TaskOf(device.name()) == TaskOf(devices[0].name) ||
           (device.device_type() != "CPU" && device.device_type() != "GPU");
  });
  for (const tf::DeviceAttributes& device : own.devices) {
    ASSIGN_OR_RETURN(const DeviceName name, DeviceName::Parse(device.name()));
    if (!name.job || !name.replica || !name.task || !name.type || !name.index)
      return InvalidArgument("'", device.name(),
                             "' is not a device's full name");
    devices.push_back({name.ToString(), *name.type});
    incarnations.push_back(device.incarnation());
  }
  return master;
}

absl::StatusOr<std::shared_ptr<const StepPlan>> Master::Plan(
    const Graph& graph, const tf::GraphDef& functions,
    const StepSignature& signature, const tf::RunOptions& run_options,
    ResourceHomes* homes) {
  ASSIGN_OR_RETURN(SplitStep split, SplitAmongTasks(graph, signature, cluster_,
                                                    setting_.options, homes));
  ASSIGN_OR_RETURN(
      std::shared_ptr<const LocalPlan> own,
      setting_.session.PrepareGuest(std::move(split.own), split.signature));
  auto others = std::make_unique<RemoteGraphs>();
  others->peers = setting_.peers;
  others->session_handle = setting_.session_handle;
  others->own_task = TaskOf(cluster_.devices[0].name);
  others->leader = setting_.leader;
  others->collective_graph_key =
      run_options.experimental().collective_graph_key();

  tf::RegisterGraphRequest request;
  request.set_session_handle(setting_.session_handle);
  request.set_create_worker_session_called(true);
  request.set_collective_graph_key(others->collective_graph_key);
  *request.mutable_config_proto() = setting_.config;
  *request.mutable_graph_options() = setting_.config.graph_options();
  // That has been done here, and a stock worker would do it again.
  request.mutable_graph_options()->clear_enable_recv_scheduling();
  *request.mutable_debug_options() = run_options.debug_options();
  for (const auto& [task, part] : split.others) {
    tf::GraphDef& def = *request.mutable_graph_def();
    def.Clear();
    *def.mutable_versions() = functions.versions();
    if (std::ranges::any_of(part.nodes(), &Node::NamesFunctions))
      *def.mutable_library() = functions.library();
    ExportNodes(part, def);
    if (!std::in_range<int>(request.ByteSizeLong()))
      return absl::ResourceExhaustedError(absl::StrCat(
          "the part for ", task, " exceeds the 2 GiB that one call can carry"));
    tf::RegisterGraphResponse response;
    RETURN_IF_ERROR(setting_.peers->Ask({task, "RegisterGraph", request},
                                        response, closed_.get()));
    others->graph_handles[task] = response.graph_handle();
  }
  return std::make_shared<const ClusterPlan>(
      setting_.task,
      ClusterPlan::Parts{
          .signature = signature,
          .own = std::move(own),
          .others = std::move(others),
          .needed_feeds = std::move(split.needed_feeds),
          .models_costs = setting_.session.settings().cost_model_period > 0,
          .closed = closed_});
}

void Master::Close() {
  closed_->Cancel(absl::CancelledError("the session was closed"));
}

}  // namespace stepscope
