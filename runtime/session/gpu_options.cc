#include "runtime/session/gpu_options.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/installed_gpus.h"
#include "runtime/options/switches.h"
#include "runtime/profile/report/units.h"
#include "runtime/session/option_outcomes.h"

namespace stepscope {
namespace {

using tensorflow::RewriterConfig;

constexpr int64_t kMebibyte = 1 << 20;
// Each has three streams.
constexpr int kMaxPartsOfAGpu = 64;
// Keeps a limit in bytes far from overflowing.
constexpr double kMaxFraction = 1024;
constexpr std::string_view kOrderedPool = "cuda_malloc_async";

std::string Field(std::string_view name) {
  return absl::StrCat("gpu_options.", name);
}

class GpuResolver {
 public:
  GpuResolver(const proto::Options& options, SessionGpus& gpus,
              OptionOutcomes& outcomes)
      : options_(options),
        asked_(options.config().gpu_options()),
        physical_gpus_(gpus.installed->physical_gpus()),
        gpus_(gpus),
        outcomes_(outcomes) {}

  absl::Status Resolve(bool ignores_device_count) {
    ASSIGN_OR_RETURN(std::vector<int> visible, VisibleGpus());
    if (visible.empty()) {
      gpus_.why_none =
          absl::StrCat("gpu_options.visible_device_list names no usable GPU: ",
                       absl::StrJoin(gpus_.installed->DescribeSkipped(), "; "));
      return absl::OkStatus();
    }
    const auto& counts = options_.config().device_count();
    if (const auto count = counts.find("GPU");
        count != counts.end() && !ignores_device_count) {
      visible.resize(
          std::clamp<int64_t>(count->second, 0, std::ssize(visible)));
      outcomes_.AdjustIf(
          count->second != std::ssize(visible), "device_count.GPU",
          absl::StrCat("the session uses ", visible.size(), " of the ",
                       physical_gpus_.size(), " physical GPUs"));
    }
    if (visible.empty()) {
      gpus_.why_none = "device_count.GPU is 0";
      return absl::OkStatus();
    }
    outcomes_.ExplainUnused("gpu_options.",
                            "it tunes a part of TensorFlow's GPU runtime that "
                            "Stepscope does not have");
    outcomes_.ExplainUnused("graph_options.rewrite_options.pin_to_host_",
                            "shapes and indices always stay on the host");
    RETURN_IF_ERROR(ResolveAllocator());
    ResolveTransfers();
    ASSIGN_OR_RETURN(const proto::Switches switches,
                     ReadSwitches(options_.config()));
    ResolveKernels(switches, visible);
    RETURN_IF_ERROR(ResolveLimits(visible));
    ResolveGrowth();
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<std::vector<int>> VisibleGpus() {
    std::vector<int> visible;
    for (const std::string_view entry : absl::StrSplit(
             asked_.visible_device_list(), ',', absl::SkipWhitespace())) {
      int ordinal = 0;
      if (!absl::SimpleAtoi(entry, &ordinal) || ordinal < 0 ||
          ordinal >= std::ssize(physical_gpus_)) {
        return InvalidArgument(
            "gpu_options.visible_device_list has '", entry,
            "', but the physical GPUs are numbered from 0 to ",
            physical_gpus_.size() - 1);
      }
      if (std::ranges::count(visible, ordinal) > 0)
        return InvalidArgument("gpu_options.visible_device_list has ", ordinal,
                               " twice");
      visible.push_back(ordinal);
    }
    if (visible.empty()) {
      visible.resize(physical_gpus_.size());
      std::iota(visible.begin(), visible.end(), 0);
    }
    const bool skips = std::erase_if(visible, [&](int ordinal) {
                         return !physical_gpus_[ordinal].why_unusable.empty();
                       }) > 0;
    outcomes_.AdjustIf(skips, Field("visible_device_list"),
                       visible.empty()
                           ? "none of those GPUs can be used"
                           : absl::StrCat("the ", skips ? "usable " : "",
                                          "physical GPUs, in order, are ",
                                          absl::StrJoin(visible, ", ")));
    return visible;
  }

  absl::Status ResolveAllocator() {
    const std::string& type = asked_.allocator_type();
    if (!type.empty() && type != "BFC" && type != kOrderedPool) {
      return absl::InternalError(absl::StrCat("gpu_options.allocator_type is '",
                                              type, "'; use BFC or ",
                                              kOrderedPool));
    }
    const double fraction = asked_.per_process_gpu_memory_fraction();
    if (!(fraction >= 0 && fraction <= kMaxFraction))
      return InvalidArgument(
          "gpu_options.per_process_gpu_memory_fraction must be from 0 to ",
          kMaxFraction, ", not ", fraction);
    const bool unified = common_.uses_unified_memory =
        fraction > 1 || asked_.experimental().use_unified_memory();
    outcomes_.AdjustIf(
        unified != asked_.experimental().use_unified_memory(),
        Field("experimental.use_unified_memory"),
        unified ? "the driver pages tensors between the GPU and the host"
                : "tensors are in the GPU's own memory");
    const bool wants_ordered =
        type == kOrderedPool || asked_.experimental().use_cuda_malloc_async();
    common_.uses_ordered_pool = wants_ordered && !unified;
    const std::string_view pool =
        common_.uses_ordered_pool ? "blocks come from CUDA's asynchronous pool"
        : wants_ordered ? "best fit with coalescing, since CUDA's pool has no "
                          "unified memory"
                        : "blocks are cut by best fit, with coalescing";
    outcomes_.AdjustIf(
        !type.empty() && (type == kOrderedPool) != common_.uses_ordered_pool,
        Field("allocator_type"), pool);
    outcomes_.AdjustIf(asked_.experimental().use_cuda_malloc_async() !=
                           common_.uses_ordered_pool,
                       Field("experimental.use_cuda_malloc_async"), pool);
    const int64_t deferred = common_.deferred_bytes =
        std::max<int64_t>(asked_.deferred_deletion_bytes(), 0);
    outcomes_.AdjustIf(
        asked_.deferred_deletion_bytes() < 0, Field("deferred_deletion_bytes"),
        deferred > 0
            ? absl::StrCat("dead blocks are freed together once they take ",
                           FormatBytes(deferred))
            : "a dead block is freed at once");
    return absl::OkStatus();
  }

  void ResolveTransfers() {
    EventPoller::Delays& polling = common_.polling;
    // A longer sleep would hold up cancelling and closing.
    constexpr int kLongestMillis = 1000;
    const int active = asked_.polling_active_delay_usecs();
    const int inactive = asked_.polling_inactive_delay_msecs();
    if (active > 0)
      polling.active =
          std::chrono::microseconds(std::min(active, kLongestMillis * 1000));
    if (inactive > 0)
      polling.inactive =
          std::chrono::milliseconds(std::min(inactive, kLongestMillis));
    outcomes_.AdjustIf(
        active != 0 && active != polling.active.count(),
        Field("polling_active_delay_usecs"),
        absl::StrCat("a copy that a step waits for is checked every ",
                     polling.active.count(), " µs"));
    outcomes_.AdjustIf(
        inactive != 0 && inactive != polling.inactive.count(),
        Field("polling_inactive_delay_msecs"),
        absl::StrCat(
            "staging memory that no step waits for is reclaimed every ",
            polling.inactive.count(), " ms"));
    gpus_.pins_host_memory = asked_.force_gpu_compatible();
    outcomes_.Honour(
        Field("force_gpu_compatible"),
        gpus_.pins_host_memory
            ? "the CPU's results are in pinned memory, and go to the GPU "
              "without staging"
            : "the CPU's results go to the GPU through pinned staging memory");
  }

  void ResolveKernels(const proto::Switches& switches,
                      const std::vector<int>& visible) {
    const RewriterConfig& rewrites =
        options_.config().graph_options().rewrite_options();
    const RewriterConfig::Toggle toggle = rewrites.auto_mixed_precision();
    const bool mixed = !rewrites.disable_meta_optimizer() &&
                       toggle != RewriterConfig::DEFAULT &&
                       toggle != RewriterConfig::OFF;
    outcomes_.HonourIf(
        !rewrites.disable_meta_optimizer(),
        "graph_options.rewrite_options.auto_mixed_precision",
        mixed ? "the GPU's convolutions and matmuls, and the ops between them, "
                "compute in 16 bits"
              : "every op computes in the dtype that the graph gives it",
        "disable_meta_optimizer is set");
    outcomes_.HonourIf(mixed, "stepscope.mix_bfloat16",
                       switches.mix_bfloat16() ? "mixed precision uses bfloat16"
                                               : "mixed precision uses float16",
                       "auto_mixed_precision is off");
    if (mixed)
      gpus_.mixed_precision = switches.mix_bfloat16()
                                  ? MixedPrecision::kBFloat16
                                  : MixedPrecision::kFloat16;
    const bool has_tf32 = std::ranges::any_of(visible, [&](int ordinal) {
      return physical_gpus_[ordinal].major >= 8;
    });
    outcomes_.HonourIf(
        has_tf32, "stepscope.allow_tf32",
        absl::StrCat(
            "the GPU's float32 convolutions and matmuls ",
            switches.allow_tf32() ? "may round to TF32" : "keep every bit"),
        "TF32 needs compute capability 8.0");
    if (switches.allow_tf32()) common_.precision = MatMulPrecision::kTf32;
    ResolveCompiler(switches, has_tf32);
    gpus_.is_preferred = switches.prefer_gpu();
    outcomes_.Honour(
        "stepscope.prefer_gpu",
        gpus_.is_preferred
            ? "a node that asks for no device goes to a GPU if it can run there"
            : "a node that asks for no device goes where it finishes first");
  }

  void ResolveCompiler(const proto::Switches& switches, bool has_tf32) {
    constexpr std::string_view kNoCompiler = "disable_gpu_compiler is set";
    gpus_.compiles = !switches.disable_gpu_compiler();
    outcomes_.Honour("stepscope.disable_gpu_compiler",
                     gpus_.compiles
                         ? "a GPU's nodes are compiled once their shapes repeat"
                         : "a GPU's nodes run one by one on simple kernels");
    gpus_.replays = !switches.disable_gpu_replay();
    outcomes_.HonourIf(gpus_.compiles, "stepscope.disable_gpu_replay",
                       gpus_.replays
                           ? "compiled nodes replay as a CUDA graph"
                           : "compiled kernels are launched one by one",
                       kNoCompiler);
    gpus_.splits_float32 = !switches.disable_float32_splitting();
    outcomes_.HonourIf(
        gpus_.compiles && has_tf32, "stepscope.disable_float32_splitting",
        gpus_.splits_float32 ? "float32 operands may be split in two TF32 parts"
                             : "float32 operands are never split",
        has_tf32 ? kNoCompiler : "TF32 needs compute capability 8.0");
  }

  // Of each device to make from the GPU. 0 is a share of what is free.
  absl::StatusOr<std::vector<int64_t>> LimitsOf(int position,
                                                int ordinal) const {
    const auto& listed = asked_.experimental().virtual_devices();
    const int64_t total = physical_gpus_[ordinal].total_bytes;
    const int parts =
        listed.empty()
            ? std::max(asked_.experimental().num_virtual_devices_per_gpu(), 1)
            : listed[position].memory_limit_mb_size();
    if (parts > kMaxPartsOfAGpu)
      return InvalidArgument("a GPU can be split into at most ",
                             kMaxPartsOfAGpu, " devices, not ", parts);
    if (listed.empty() || parts == 0) {
      const double bytes = std::ceil(asked_.per_process_gpu_memory_fraction() *
                                     total / std::max(parts, 1));
      return std::vector(std::max(parts, 1), static_cast<int64_t>(bytes));
    }
    std::vector<int64_t> limits;
    for (const float mebibytes : listed[position].memory_limit_mb()) {
      if (!(mebibytes >= 1 && mebibytes <= kMaxFraction * total / kMebibyte))
        return InvalidArgument(
            "a virtual device cannot have a memory_limit_mb of ", mebibytes);
      limits.push_back(static_cast<int64_t>(mebibytes) * kMebibyte);
    }
    return limits;
  }

  absl::Status ResolveLimits(const std::vector<int>& visible) {
    const auto& experimental = asked_.experimental();
    const auto& listed = experimental.virtual_devices();
    if (!listed.empty() && asked_.per_process_gpu_memory_fraction() > 0)
      return InvalidArgument(
          "virtual_devices and per_process_gpu_memory_fraction both limit the "
          "memory; set only one");
    if (!listed.empty() && listed.size() != visible.size()) {
      return {asked_.visible_device_list().empty()
                  ? absl::StatusCode::kUnknown
                  : absl::StatusCode::kInvalidArgument,
              absl::StrCat("virtual_devices has ", listed.size(),
                           " entries, but needs one for each of the session's ",
                           visible.size(), " physical GPUs")};
    }
    const int reserve = experimental.gpu_system_memory_size_in_mb();
    std::vector<std::string> described;
    for (int position = 0; position < std::ssize(visible); ++position) {
      const GpuInfo& info = physical_gpus_[visible[position]];
      ASSIGN_OR_RETURN(const std::vector<int64_t> limits,
                       LimitsOf(position, visible[position]));
      for (int part = 0; part < std::ssize(limits); ++part) {
        GpuSettings& device = gpus_.devices.emplace_back(common_);
        device.index = static_cast<int>(gpus_.devices.size()) - 1;
        device.ordinal = visible[position];
        device.part = part;
        device.parts = static_cast<int>(limits.size());
        device.limit_bytes = limits[part];
        // What the libraries take for their code and handles.
        device.reserve_bytes = kMebibyte * (reserve > 0       ? reserve
                                            : info.major >= 8 ? 1536
                                                              : 1050);
        if (info.major < 8 && device.precision == MatMulPrecision::kTf32)
          device.precision = MatMulPrecision::kFloat32;
        described.push_back(absl::StrCat("GPU:", device.index, " may use ",
                                         limits[part] > 0
                                             ? FormatBytes(limits[part])
                                             : "its share of what is free"));
      }
    }
    const std::string limits = absl::StrJoin(described, ", ");
    outcomes_.Honour(Field("per_process_gpu_memory_fraction"),
                     absl::StrCat("in this session ", limits));
    const bool has_more = std::ranges::any_of(listed, [](const auto& entry) {
      return !entry.priority().empty() || !entry.device_ordinal().empty();
    });
    outcomes_.AdjustIf(
        has_more, Field("experimental.virtual_devices"),
        absl::StrCat(limits, has_more
                                 ? "; priority and device_ordinal are not read"
                                 : ""));
    outcomes_.HonourIf(listed.empty(),
                       Field("experimental.num_virtual_devices_per_gpu"),
                       limits, "virtual_devices is set");
    outcomes_.HonourIf(
        std::ranges::count(gpus_.devices, 0, &GpuSettings::limit_bytes) > 0,
        Field("experimental.gpu_system_memory_size_in_mb"),
        absl::StrCat(FormatBytes(gpus_.devices[0].reserve_bytes),
                     " is left to the driver and its libraries"),
        "every device has a limit of its own");
    return absl::OkStatus();
  }

  // Taking all that is free at once would leave nothing for the next session,
  // so that happens only if the user set the field to false.
  void ResolveGrowth() {
    const std::string path = Field("allow_growth");
    const bool forbids = !asked_.allow_growth() &&
                         std::ranges::count(options_.set_paths(), path) > 0;
    for (GpuSettings& device : gpus_.devices)
      device.grows =
          asked_.allow_growth() || (device.limit_bytes == 0 && !forbids);
    outcomes_.HonourIf(!common_.uses_ordered_pool, path,
                       asked_.allow_growth()
                           ? "memory is taken as it is needed"
                           : "the whole limit is taken at first use",
                       "CUDA's asynchronous pool always grows");
  }

  const proto::Options& options_;
  const tensorflow::GPUOptions& asked_;
  const absl::Span<const GpuInfo> physical_gpus_;
  SessionGpus& gpus_;
  OptionOutcomes& outcomes_;
  // What all devices have alike.
  GpuSettings common_;
};

}  // namespace

absl::StatusOr<SessionGpus> ResolveGpus(const proto::Options& options,
                                        bool ignores_device_count,
                                        OptionOutcomes& outcomes) {
  SessionGpus gpus{.installed = InstalledGpus::Get()};
  gpus.why_none = gpus.installed->why_none();
  if (gpus.why_none.empty())
    RETURN_IF_ERROR(
        GpuResolver(options, gpus, outcomes).Resolve(ignores_device_count));
  return gpus;
}

}  // namespace stepscope
