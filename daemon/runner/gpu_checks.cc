#include "daemon/runner/gpu_checks.h"

#include <mutex>
#include <utility>

#include "absl/strings/str_join.h"
#include "daemon/runner/runner.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/kernels/gpu/checkup.h"
#include "runtime/session/settings.h"

namespace stepscope {
namespace {

// An output has the rounding errors of all the nodes before it.
constexpr double kToleranceForOutputs = 10;

proto::GpuComparison ToProto(const TwinComparison& comparison) {
  proto::GpuComparison message;
  message.set_name(comparison.name);
  message.set_op(comparison.op);
  message.set_device(comparison.device);
  message.set_difference(comparison.difference);
  message.set_tolerance(comparison.tolerance);
  message.set_fault(comparison.fault);
  return message;
}

// Keeps each node's first fault, or else its largest difference.
class NodeLog {
 public:
  explicit NodeLog(proto::GpuComparisons& report) : report_(report) {}

  void Add(const TwinComparison& comparison) {
    const std::lock_guard lock(mutex_);
    proto::GpuComparison*& known = by_name_[comparison.name];
    if (known == nullptr) {
      *(known = report_.add_comparisons()) = ToProto(comparison);
    } else if (known->fault().empty() &&
               comparison.difference > known->difference()) {
      *known = ToProto(comparison);
    }
  }

 private:
  proto::GpuComparisons& report_;
  std::mutex mutex_;
  absl::flat_hash_map<std::string, proto::GpuComparison*> by_name_;
};

// False for a CPU, and for a GPU that is skipped.
absl::StatusOr<bool> Opens(const Device& device) {
  if (!device.is_gpu()) return false;
  const absl::Status opened = device.gpu->Open();
  if (!device.gpu->why_skipped().empty()) return false;
  RETURN_IF_ERROR(opened);
  return true;
}

// For when none of the session's GPUs has opened.
std::string WhyNoGpu(const SessionGpus& gpus) {
  return gpus.devices.empty()
             ? gpus.why_none
             : absl::StrJoin(gpus.installed->DescribeSkipped(), "; ");
}

// Without this, a session would go on without a GPU, and compare the CPU with
// itself.
absl::Status CheckThatAGpuOpens(const Settings& settings,
                                Allocator& allocator) {
  ASSIGN_OR_RETURN(
      const std::vector<Device> devices,
      settings.OpenDevices(kLocalTask, allocator, /*shares_variables=*/false));
  for (const Device& device : devices) {
    ASSIGN_OR_RETURN(const bool opens, Opens(device));
    if (opens) return absl::OkStatus();
  }
  return FailedPrecondition("there is no GPU to compare with the CPU: ",
                            WhyNoGpu(settings.gpus));
}

}  // namespace

absl::StatusOr<proto::GpuComparisons> CheckGpus(const proto::Options& options,
                                                Allocator& allocator,
                                                Cancellation& cancellation) {
  ASSIGN_OR_RETURN(const Settings settings, ResolveSettings(options));
  ASSIGN_OR_RETURN(
      const std::vector<Device> devices,
      settings.OpenDevices(kLocalTask, allocator, /*shares_variables=*/false));
  ASSIGN_OR_RETURN(const auto pool, IntraOpPool::Create(1));
  proto::GpuComparisons report;
  for (const Device& device : devices) {
    ASSIGN_OR_RETURN(const bool opens, Opens(device));
    if (!opens) continue;
    for (TwinComparison& comparison :
         CheckGpuKernels(device.gpu, {allocator, *pool, cancellation})) {
      comparison.device = device.name;
      *report.add_comparisons() = ToProto(comparison);
    }
  }
  RETURN_IF_ERROR(cancellation.status());
  if (report.comparisons().empty()) {
    report.set_no_gpu_reason(WhyNoGpu(settings.gpus));
  } else {
    for (const std::string& ordinal :
         settings.gpus.installed->DescribeSkipped())
      report.add_skipped_cards(ordinal);
  }
  return report;
}

absl::StatusOr<proto::GpuComparisons> VerifyModel(
    proto::RunModelRequest request, const SessionHost& host,
    Cancellation& cancellation) {
  if (!request.engine().empty())
    return InvalidArgument(
        "only our own runtime can be verified; leave out --engine");
  ASSIGN_OR_RETURN(const Settings settings, ResolveSettings(request.options()));
  RETURN_IF_ERROR(CheckThatAGpuOpens(settings, *host.allocator));
  request.clear_warmup_steps();
  request.clear_timed_steps();
  request.clear_traced_steps();
  request.set_return_outputs(true);
  tensorflow::ConfigProto& config =
      *request.mutable_options()->mutable_config();
  // With one thread, the same node is always the first to differ.
  config.set_inter_op_parallelism_threads(1);

  proto::GpuComparisons report;
  NodeLog log(report);
  SessionHost audited = host;
  audited.audit = [&log](const TwinComparison& comparison) {
    log.Add(comparison);
  };
  ASSIGN_OR_RETURN(const proto::RunResult on_gpu,
                   RunModel(request, audited, cancellation, {}));
  (*config.mutable_device_count())["GPU"] = 0;
  config.set_allow_soft_placement(true);
  absl::StatusOr<proto::RunResult> on_cpu =
      RunModel(request, host, cancellation, {});
  RETURN_IF_ERROR(WithContext(on_cpu.status(),
                              "the step ran on the GPU, but fails on the CPU"));

  for (int i = 0; i < on_gpu.outputs_size(); ++i) {
    ASSIGN_OR_RETURN(
        const Tensor got,
        TensorFromProto(on_gpu.outputs(i).tensor(), *host.allocator));
    ASSIGN_OR_RETURN(
        const Tensor want,
        TensorFromProto(on_cpu->outputs(i).tensor(), *host.allocator));
    TwinComparison comparison =
        CompareTwins({got}, {want}, settings.gpus.devices[0].precision);
    comparison.name = on_gpu.outputs(i).name();
    comparison.tolerance *= kToleranceForOutputs;
    if (comparison.difference <= comparison.tolerance) comparison.fault.clear();
    *report.add_comparisons() = ToProto(comparison);
  }
  return report;
}

}  // namespace stepscope
