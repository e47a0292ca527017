#include "daemon/inspector/gpu_checks.h"

#include <mutex>
#include <utility>

#include "absl/strings/str_join.h"
#include "runtime/kernels/gpu/checkup.h"
#include "runtime/session/settings.h"

namespace stepscope {
namespace {

// An output has the rounding errors of all the nodes before it.
constexpr double kToleranceForOutputs = 10;

// Under mixed precision, a float32 output has come through 16-bit nodes.
double ToleranceOfMixing(const Settings& settings) {
  const MixedPrecision mixed = settings.gpus.mixed_precision;
  if (mixed == MixedPrecision::kOff) return 0;
  return ToleranceOf(
      mixed == MixedPrecision::kFloat16 ? DType::kFloat16 : DType::kBFloat16,
      MatMulPrecision::kFloat32);
}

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

// The workload is kept because the outputs may share its model's constants.
struct FirstStep {
  std::unique_ptr<Workload> workload;
  proto::Run run;
  std::vector<Tensor> outputs;
};

absl::StatusOr<FirstStep> RunFirstStep(const RunSpec& spec,
                                       const RunContext& context) {
  Progress silent;
  ASSIGN_OR_RETURN(std::unique_ptr<Workload> workload,
                   LoadWorkload(spec, context, silent));
  ASSIGN_OR_RETURN(StartedRun started,
                   workload->Start(spec.settings, *context.host.allocator,
                                   /*batch_size=*/0, silent));
  return FirstStep{std::move(workload), std::move(started.run),
                   std::move(started.outputs)};
}

absl::StatusOr<Settings> WithoutGpus(proto::Options options) {
  (*options.mutable_config()->mutable_device_count())["GPU"] = 0;
  options.mutable_config()->set_allow_soft_placement(true);
  return ResolveSettings(options, OptionsFrom::kModelRun);
}

}  // namespace

absl::StatusOr<proto::GpuComparisons> CheckGpus(const Settings& settings,
                                                Allocator& allocator,
                                                Cancellation& cancellation) {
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
    for (const std::string& reason : settings.gpus.installed->DescribeSkipped())
      report.add_skipped_cards(reason);
  }
  return report;
}

absl::StatusOr<proto::GpuComparisons> VerifyModel(const RunSpec& spec,
                                                  const RunContext& context) {
  if (spec.external_engine != nullptr)
    return InvalidArgument(
        "only our own runtime can be verified; leave out --engine");
  const Settings& settings = spec.settings;
  RETURN_IF_ERROR(CheckThatAGpuOpens(settings, *context.host.allocator));

  proto::GpuComparisons report;
  NodeLog log(report);
  RunContext audited = context;
  audited.host.audit = [&log](const TwinComparison& comparison) {
    log.Add(comparison);
  };
  RunSpec sequential = spec;
  sequential.settings = settings.Sequential();
  sequential.settings.gpus.is_preferred = true;
  ASSIGN_OR_RETURN(const FirstStep on_gpu, RunFirstStep(sequential, audited));
  ASSIGN_OR_RETURN(const Settings without_gpus, WithoutGpus(settings.options));
  sequential.settings = without_gpus.Sequential();
  const absl::StatusOr<FirstStep> on_cpu = RunFirstStep(sequential, context);
  RETURN_IF_ERROR(WithContext(on_cpu.status(),
                              "the step ran on the GPU, but fails on the CPU"));

  for (int i = 0; i < std::ssize(on_gpu.outputs); ++i) {
    TwinComparison comparison =
        CompareTwins({on_gpu.outputs[i]}, {on_cpu->outputs[i]},
                     settings.gpus.devices[0].precision);
    comparison.name = on_gpu.run.outputs(i).name();
    if (kFloatTypes.Contains(on_gpu.outputs[i].dtype()))
      comparison.tolerance =
          std::max(comparison.tolerance, ToleranceOfMixing(settings));
    comparison.tolerance *= kToleranceForOutputs;
    if (comparison.difference <= comparison.tolerance) comparison.fault.clear();
    *report.add_comparisons() = ToProto(comparison);
  }
  return report;
}

}  // namespace stepscope
