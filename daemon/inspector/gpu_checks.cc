#include "daemon/inspector/gpu_checks.h"

#include <mutex>
#include <utility>

#include "absl/strings/str_join.h"
#include "runtime/session/doctor/doctor.h"
#include "runtime/session/gpu_report.h"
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

// The first two steps run node by node, and the third captures the CUDA graphs.
constexpr int kWarmStep = 4;

proto::GpuComparison ToProto(const TwinComparison& comparison) {
  proto::GpuComparison message;
  message.set_name(comparison.name);
  message.set_op(comparison.op);
  message.set_device(comparison.device);
  message.set_difference(comparison.difference);
  message.set_tolerance(comparison.tolerance);
  message.set_fault(comparison.fault);
  message.set_compiled(comparison.compiled);
  for (const std::string& fallback : comparison.fallbacks)
    message.add_fallbacks(fallback);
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

// A run that has had its first step. Its outputs may share the memory of its
// session and of its model's constants.
struct OpenRun {
  std::unique_ptr<Workload> workload;
  StartedRun started;
};

absl::StatusOr<OpenRun> Start(RunSpec spec, const Settings& settings,
                              const RunContext& context) {
  spec.settings = settings;
  Progress silent;
  ASSIGN_OR_RETURN(std::unique_ptr<Workload> workload,
                   LoadWorkload(spec, context, silent));
  ASSIGN_OR_RETURN(StartedRun started,
                   workload->Start(settings, *context.host.allocator,
                                   /*batch_size=*/0, silent));
  return OpenRun{std::move(workload), std::move(started)};
}

// Returns the outputs of step kWarmStep. `report` is that of the same step.
absl::StatusOr<std::vector<Tensor>> RunUntilWarm(const StartedRun& started,
                                                 GpuStepReport& report) {
  for (int step = 2; step < kWarmStep; ++step)
    RETURN_IF_ERROR(started.TimeUntracedStep().status());
  return started.engine->Run(
      started.feeds, {.run_options = &started.untraced, .gpu = &report});
}

std::vector<TwinComparison> CompareOutputs(const StartedRun& on_gpu,
                                           absl::Span<const Tensor> got,
                                           absl::Span<const Tensor> want) {
  std::vector<TwinComparison> comparisons;
  for (int i = 0; i < std::ssize(got); ++i) {
    TwinComparison& comparison = comparisons.emplace_back(CompareTwins(
        {got[i]}, {want[i]}, on_gpu.settings.gpus.devices[0].precision));
    comparison.name = on_gpu.run.outputs(i).name();
    if (kFloatTypes.Contains(got[i].dtype()))
      comparison.tolerance =
          std::max(comparison.tolerance, ToleranceOfMixing(on_gpu.settings));
    comparison.tolerance *= kToleranceForOutputs;
    if (comparison.difference <= comparison.tolerance) comparison.fault.clear();
  }
  return comparisons;
}

// Compares a step of the compiled programs, with the user's own settings, with
// the step of the same number on the CPU.
absl::Status VerifyWarmStep(const RunSpec& spec, const Settings& settings,
                            const RunContext& context, const StartedRun& on_cpu,
                            proto::GpuComparisons& report) {
  GpuStepReport step;
  const absl::StatusOr<std::vector<Tensor>> want = RunUntilWarm(on_cpu, step);
  // A step that cannot be repeated, say because its data ends, is never warm.
  if (!want.ok()) return context.cancellation.status();
  ASSIGN_OR_RETURN(const OpenRun on_gpu, Start(spec, settings, context));
  const absl::StatusOr<std::vector<Tensor>> got =
      RunUntilWarm(on_gpu.started, step);
  RETURN_IF_ERROR(WithContext(
      got.status(), "later steps run on the CPU, but fail on the GPU"));
  if (!step.uses_gpu) return absl::OkStatus();
  for (TwinComparison& each : CompareOutputs(on_gpu.started, *got, *want)) {
    each.compiled = true;
    each.fallbacks = FallbacksOf(step);
    *report.add_comparisons() = ToProto(each);
  }
  return absl::OkStatus();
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
    for (const TwinComparison& comparison :
         CheckGpu(settings, device, {allocator, *pool, cancellation}))
      *report.add_comparisons() = ToProto(comparison);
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
  Settings settings = spec.settings;
  settings.gpus.is_preferred = true;
  RETURN_IF_ERROR(CheckThatAGpuOpens(settings, *context.host.allocator));

  proto::GpuComparisons report;
  NodeLog log(report);
  RunContext audited = context;
  audited.host.audit = [&log](const TwinComparison& comparison) {
    log.Add(comparison);
  };
  ASSIGN_OR_RETURN(OpenRun on_gpu, Start(spec, settings.Sequential(), audited));
  ASSIGN_OR_RETURN(const Settings without_gpus, WithoutGpus(settings.options));
  const absl::StatusOr<OpenRun> on_cpu =
      Start(spec, without_gpus.Sequential(), context);
  RETURN_IF_ERROR(WithContext(on_cpu.status(),
                              "the step ran on the GPU, but fails on the CPU"));
  for (const TwinComparison& each : CompareOutputs(
           on_gpu.started, on_gpu.started.outputs, on_cpu->started.outputs))
    *report.add_comparisons() = ToProto(each);

  // The next session needs this one's share of the GPU's memory.
  on_gpu.started.outputs.clear();
  on_gpu.started.engine.reset();
  if (settings.gpus.compiles) {
    RETURN_IF_ERROR(
        VerifyWarmStep(spec, settings, context, on_cpu->started, report));
  }
  return report;
}

}  // namespace stepscope
