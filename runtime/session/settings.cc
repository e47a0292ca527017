#include "runtime/session/settings.h"

#include <algorithm>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "runtime/core/machine.h"
#include "runtime/core/status_macros.h"
#include "runtime/options/option_paths.h"
#include "runtime/options/switches.h"

namespace stepscope {
namespace {

using Verdict = proto::OptionVerdict;
using tensorflow::RewriterConfig;

// Each method reads one group of fields, and says beside each what became of
// it.
class Resolver {
 public:
  explicit Resolver(const proto::Options& options)
      : options_(options), config_(options.config()) {}

  absl::StatusOr<Settings> Resolve() && {
    ResolveThreads();
    RETURN_IF_ERROR(ResolveDevices());
    ResolveFolding();
    RETURN_IF_ERROR(ResolveRewrites());
    ResolveSteps();
    for (const SetField& field : ListSetOptions(options_)) {
      const auto found = outcomes_.find(field.path);
      const Outcome outcome =
          found != outcomes_.end() ? found->second : Unused(field.path);
      Verdict& verdict = *settings_.report.add_verdicts();
      verdict.set_field(field.path);
      verdict.set_value(field.value);
      verdict.set_status(outcome.status);
      verdict.set_reason(outcome.reason);
    }
    return std::move(settings_);
  }

 private:
  struct Outcome {
    Verdict::Status status;
    std::string reason;
  };

  static Outcome Unused(std::string_view path) {
    if (path.starts_with("gpu_options.") || path.starts_with("device_count.")) {
      return {Verdict::NO_EFFECT, "there are only CPU devices"};
    }
    return {Verdict::NO_EFFECT, "Stepscope does not act on this field"};
  }

  void Say(std::string_view path, Verdict::Status status, std::string reason) {
    outcomes_[path] = {status, std::move(reason)};
  }

  void Honour(std::string_view path, std::string reason) {
    Say(path, Verdict::HONOURED, std::move(reason));
  }

  // For a field that acts only if `applies`.
  void HonourIf(bool applies, std::string_view path, std::string reason,
                std::string otherwise) {
    Say(path, applies ? Verdict::HONOURED : Verdict::NO_EFFECT,
        std::move(applies ? reason : otherwise));
  }

  int ThreadCount(std::string_view path, int wanted, std::string_view purpose) {
    const int cores = UsableCores();
    const int threads =
        std::min(wanted > 0 ? wanted : cores, kMaxThreadsPerPool);
    std::string reason = absl::StrCat(
        threads == 1 ? "1 thread "
                     : absl::StrCat("up to ", threads, " threads "),
        purpose);
    if (wanted <= 0) absl::StrAppend(&reason, ", one for each core");
    if (threads > cores)
      absl::StrAppend(&reason, ", on ", cores, cores == 1 ? " core" : " cores");
    Say(path,
        wanted == 0 || wanted == threads ? Verdict::HONOURED
                                         : Verdict::ADJUSTED,
        reason);
    return threads;
  }

  void ResolveThreads() {
    settings_.intra_op_threads = ThreadCount(
        "intra_op_parallelism_threads", config_.intra_op_parallelism_threads(),
        "for the work of each op");
    if (config_.inter_op_parallelism_threads() < 0) {
      Honour("inter_op_parallelism_threads",
             "ops run one at a time, on the calling thread");
    } else {
      settings_.inter_op_threads = ThreadCount(
          "inter_op_parallelism_threads",
          config_.inter_op_parallelism_threads(), "for independent ops");
    }
    Say("use_per_session_threads",
        config_.use_per_session_threads() ? Verdict::HONOURED
                                          : Verdict::ADJUSTED,
        "every session has threads of its own");
    settings_.allow_spinning =
        !config_.experimental().disable_thread_spinning();
    Honour("experimental.disable_thread_spinning",
           settings_.allow_spinning
               ? "intra-op threads spin briefly between ops"
               : "idle threads sleep at once");
  }

  absl::Status ResolveDevices() {
    if (const auto count = config_.device_count().find("CPU");
        count != config_.device_count().end()) {
      if (count->second < 1)
        return NotFound("device_count.CPU is ", count->second,
                        ", but a session needs at least one CPU device");
      settings_.cpu_devices = std::min(count->second, kMaxCpuDevices);
      Say("device_count.CPU",
          count->second <= kMaxCpuDevices ? Verdict::HONOURED
                                          : Verdict::ADJUSTED,
          settings_.cpu_devices == 1
              ? "1 CPU device"
              : absl::StrCat(
                    settings_.cpu_devices,
                    " CPU devices, which share the session's threads"));
    }
    const bool soft = config_.allow_soft_placement();
    settings_.passes.soft_placement =
        soft ? SoftPlacement::kWithinTask : SoftPlacement::kOff;
    Honour("allow_soft_placement",
           absl::StrCat("a node that asks for a missing device ",
                        soft ? "gets another" : "is an error"));
    const bool pruned = settings_.passes.place_pruned_graph =
        config_.graph_options().place_pruned_graph();
    Honour("graph_options.place_pruned_graph",
           pruned ? "only the nodes that the step needs are placed"
                  : "every node's device request is checked");
    settings_.isolate_state = config_.isolate_session_state();
    Honour("isolate_session_state",
           settings_.isolate_state
               ? "the session has variables of its own"
               : "TensorFlow clients share their variables; a model file's are "
                 "always its own");
    settings_.log_placement = config_.log_device_placement();
    Honour("log_device_placement",
           settings_.log_placement
               ? "each node's device goes to the daemon's log"
               : "devices are not logged");
    return absl::OkStatus();
  }

  // The most specific switch wins: the rewriter's toggle, then the optimiser's
  // level.
  void ResolveFolding() {
    const tensorflow::OptimizerOptions& optimizer =
        config_.graph_options().optimizer_options();
    const RewriterConfig& rewrites = config_.graph_options().rewrite_options();
    const bool by_toggle =
        !rewrites.disable_meta_optimizer() &&
        rewrites.constant_folding() != RewriterConfig::DEFAULT;
    const bool is_l0 =
        optimizer.opt_level() == tensorflow::OptimizerOptions::L0;
    const bool fold = by_toggle
                          ? rewrites.constant_folding() != RewriterConfig::OFF
                          : !is_l0 || optimizer.do_constant_folding();
    settings_.passes.fold_constants = fold;

    const std::string effect =
        fold ? "constants are folded" : "constants are not folded";
    const std::string overruled =
        "rewrite_options.constant_folding decides instead";
    HonourIf(!rewrites.disable_meta_optimizer(),
             "graph_options.rewrite_options.constant_folding", effect,
             "disable_meta_optimizer is set");
    HonourIf(!by_toggle, "graph_options.optimizer_options.opt_level", effect,
             overruled);
    HonourIf(!by_toggle && is_l0,
             "graph_options.optimizer_options.do_constant_folding", effect,
             by_toggle
                 ? overruled
                 : "opt_level L1 folds constants in any case; set it to L0");

    const std::string_view limit_path =
        "graph_options.optimizer_options.max_folded_constant_in_bytes";
    const int64_t limit = optimizer.max_folded_constant_in_bytes();
    if (limit > 0) settings_.passes.max_folded_bytes = limit;
    HonourIf(
        fold, limit_path,
        absl::StrCat("results that grow beyond ",
                     settings_.passes.max_folded_bytes, " bytes stay unfolded"),
        effect);
    if (fold && limit < 0) outcomes_[limit_path].status = Verdict::ADJUSTED;
  }

  absl::Status ResolveRewrites() {
    const RewriterConfig& rewrites = config_.graph_options().rewrite_options();
    ASSIGN_OR_RETURN(const proto::Switches switches, ReadSwitches(config_));
    PassOptions& passes = settings_.passes;
    const bool enabled = !rewrites.disable_meta_optimizer();
    passes.remove_identities =
        enabled && rewrites.dependency_optimization() != RewriterConfig::OFF;
    passes.fuse = enabled && rewrites.remapping() != RewriterConfig::OFF;
    passes.fold_scales = !switches.disable_scale_folding();
    passes.fold_pads = !switches.disable_pad_folding();

    Honour("graph_options.rewrite_options.disable_meta_optimizer",
           enabled ? "the rewrites follow their toggles"
                   : "nothing is fused and identities stay; folding follows "
                     "opt_level");
    HonourIf(
        enabled, "graph_options.rewrite_options.dependency_optimization",
        passes.remove_identities ? "identities are removed" : "identities stay",
        "disable_meta_optimizer is set");
    HonourIf(
        enabled, "graph_options.rewrite_options.remapping",
        passes.fuse
            ? "convolutions and matrix products absorb the nodes around them"
            : "nothing is fused",
        "disable_meta_optimizer is set");
    HonourIf(passes.fuse, "stepscope.disable_scale_folding",
             passes.fold_scales ? "scales are folded into weights"
                                : "scales stay nodes of their own",
             "fusion is off altogether");
    HonourIf(passes.fuse, "stepscope.disable_pad_folding",
             passes.fold_pads ? "pads are folded into convolutions"
                              : "pads stay nodes of their own",
             "fusion is off altogether");
    return absl::OkStatus();
  }

  void ResolveSteps() {
    const auto describe_timeout = [](int64_t ms) {
      return ms > 0 ? absl::StrCat("a step stops after ", ms, " ms")
                    : "it sets no limit";
    };
    const int64_t run_timeout = options_.run_options().timeout_in_ms();
    settings_.timeout_ms =
        std::max<int64_t>(config_.operation_timeout_in_ms(), 0);
    HonourIf(run_timeout <= 0, "operation_timeout_in_ms",
             describe_timeout(settings_.timeout_ms),
             "run_options.timeout_in_ms overrides it");
    Honour("run_options.timeout_in_ms", describe_timeout(run_timeout));

    const bool traced =
        options_.run_options().trace_level() > tensorflow::RunOptions::NO_TRACE;
    Honour("run_options.trace_level",
           traced ? "a traced step records each node's time and outputs; on "
                    "the CPU the three levels are alike"
                  : "no step is traced");

    const tensorflow::GraphOptions& graph = config_.graph_options();
    const int64_t period = settings_.cost_model_period =
        std::max<int64_t>(graph.build_cost_model(), 0);
    settings_.cost_model_after =
        std::max<int64_t>(graph.build_cost_model_after(), 0);
    Honour("graph_options.build_cost_model",
           period > 0
               ? absl::StrCat("one step in ", period, " builds a cost graph")
               : "no step builds a cost graph for this");
    HonourIf(period > 0, "graph_options.build_cost_model_after",
             absl::StrCat("the first ", settings_.cost_model_after,
                          " steps do not count"),
             "build_cost_model is not set");
  }

  const proto::Options& options_;
  const tensorflow::ConfigProto& config_;
  Settings settings_;
  // For every field that we act on, whether or not it was set.
  absl::flat_hash_map<std::string, Outcome> outcomes_;
};

}  // namespace

absl::StatusOr<Settings> ResolveSettings(const proto::Options& options) {
  return Resolver(options).Resolve();
}

}  // namespace stepscope
