#include "runtime/session/pass_settings.h"

#include "absl/strings/strip.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/cpu/instruction_set.h"
#include "runtime/graph/device_name.h"
#include "runtime/options/switches.h"

namespace stepscope {
namespace {

using tensorflow::OptimizerOptions;
using tensorflow::RewriterConfig;
using Toggle = RewriterConfig::Toggle;

constexpr std::string_view kMetaIsOff = "disable_meta_optimizer is set";

std::string Rewrite(std::string_view field) {
  return absl::StrCat("graph_options.rewrite_options.", field);
}
std::string Optimizer(std::string_view field) {
  return absl::StrCat("graph_options.optimizer_options.", field);
}

// What a pass does when it runs, and when it does not.
struct Effect {
  std::string_view on;
  std::string_view off;

  std::string_view Of(bool runs) const { return runs ? on : off; }
};

class PassResolver {
 public:
  PassResolver(const tensorflow::GraphOptions& options, PassOptions& passes,
               OptionOutcomes& outcomes)
      : optimizer_(options.optimizer_options()),
        rewrites_(options.rewrite_options()),
        rewrites_run_(!rewrites_.disable_meta_optimizer()),
        passes_(passes),
        outcomes_(outcomes) {}

  void ResolveLevel() {
    passes_.fold_constants =
        ByToggleOrLevel("constant_folding", rewrites_.constant_folding(),
                        "do_constant_folding", optimizer_.do_constant_folding(),
                        {"constants are folded", "constants are not folded"});
    passes_.merge_duplicates = ByToggleOrLevel(
        "common_subgraph_elimination", rewrites_.common_subgraph_elimination(),
        "do_common_subexpression_elimination",
        optimizer_.do_common_subexpression_elimination(),
        {"nodes that compute the same are merged", "duplicate nodes stay"});
    outcomes_.HonourIf(
        !Decides(rewrites_.constant_folding()) ||
            !Decides(rewrites_.common_subgraph_elimination()),
        Optimizer("opt_level"),
        absl::StrCat("constants are ", passes_.fold_constants ? "" : "not ",
                     "folded, and duplicate nodes are ",
                     passes_.merge_duplicates ? "" : "not ", "merged"),
        "the toggles of rewrite_options decide instead");

    const std::string limit_path = Optimizer("max_folded_constant_in_bytes");
    const int64_t limit = optimizer_.max_folded_constant_in_bytes();
    if (limit > 0) passes_.max_folded_bytes = limit;
    outcomes_.AdjustIf(
        limit < 0, limit_path,
        absl::StrCat("results that grow beyond ", passes_.max_folded_bytes,
                     " bytes stay unfolded"));
    passes_.fold_shapes =
        ByToggle("shape_optimization", rewrites_.shape_optimization(),
                 {"shapes that are known before the step are folded",
                  "shapes are read in each step"});
    if (passes_.fold_constants) return;
    for (const std::string& path : {limit_path, Rewrite("shape_optimization")})
      outcomes_.Say(path, proto::OptionOutcome::NO_EFFECT,
                    "constants are not folded");
  }

  void ResolveInlining() {
    const Effect effect = {"function calls are inlined",
                           "function calls stay calls"};
    const bool by_toggle = ByToggle("function_optimization",
                                    rewrites_.function_optimization(), effect);
    const bool by_flag = optimizer_.do_function_inlining();
    passes_.inline_calls = by_toggle || by_flag;
    outcomes_.HonourIf(
        by_flag || !by_toggle, Optimizer("do_function_inlining"),
        effect.Of(by_flag),
        "function_optimization inlines calls in any case; turn it OFF");
    if (by_flag && !by_toggle && rewrites_run_)
      outcomes_.Say(Rewrite("function_optimization"),
                    proto::OptionOutcome::NO_EFFECT,
                    "do_function_inlining is set");
  }

  void ResolveRewrites() {
    outcomes_.Honour(
        Rewrite("disable_meta_optimizer"),
        rewrites_run_
            ? "the rewrites follow their toggles"
            : "no toggle acts; only what optimizer_options asks for runs");
    passes_.remove_identities =
        ByToggle("dependency_optimization", rewrites_.dependency_optimization(),
                 {"identities are removed", "identities stay"});
    passes_.simplify_arithmetic =
        ByToggle("arithmetic_optimization", rewrites_.arithmetic_optimization(),
                 {"needless arithmetic is removed",
                  "arithmetic stays as it is written"});
    passes_.remove_dead_branches = ByToggle(
        "loop_optimization", rewrites_.loop_optimization(),
        {"branches that are never taken are removed, and loops are optimised",
         "branches and loops stay as they are written"});
    passes_.optimise_loops = passes_.remove_dead_branches;
    passes_.strip_checks =
        ByToggle("debug_stripper", rewrites_.debug_stripper(),
                 {"assertions, numeric checks and prints are removed",
                  "assertions, numeric checks and prints run"},
                 /*by_default=*/false);
    passes_.move_channels_last = ByToggle(
        "layout_optimizer", rewrites_.layout_optimizer(),
        {"NCHW convolutions run as NHWC", "each op keeps its data format"});
    const bool wants_last =
        rewrites_.cpu_layout_conversion() == RewriterConfig::NCHW_TO_NHWC;
    outcomes_.HonourIf(wants_last && passes_.move_channels_last,
                       Rewrite("cpu_layout_conversion"),
                       "NCHW convolutions run as NHWC",
                       wants_last ? "layout_optimizer is off"
                                  : "layout_optimizer alone decides, and only "
                                    "ever moves the channels last");
    passes_.remove_markers =
        rewrites_run_ && !rewrites_.disable_model_pruning();
    outcomes_.HonourIf(rewrites_run_, Rewrite("disable_model_pruning"),
                       passes_.remove_markers
                           ? "StopGradient and its kin are removed"
                           : "StopGradient and its kin stay; nodes that the "
                             "step does not need never run",
                       kMetaIsOff);
  }

  void ResolveFusion(const proto::Switches& switches) {
    passes_.fuse =
        ByToggle("remapping", rewrites_.remapping(),
                 {"convolutions and matmuls absorb the nodes around them",
                  "convolutions and matmuls absorb nothing"});
    const Parent remapping = {passes_.fuse, "remapping is off altogether"};
    passes_.fold_scales =
        BySwitch("scale_folding", switches.disable_scale_folding(),
                 {"scales run inside the kernel before them",
                  "scales stay nodes of their own"},
                 remapping);
    passes_.fold_pads = BySwitch(
        "pad_folding", switches.disable_pad_folding(),
        {"pads are folded into convolutions", "pads stay nodes of their own"},
        remapping);
    passes_.fuse_layer_norms =
        BySwitch("layer_norm_fusion", switches.disable_layer_norm_fusion(),
                 {"a layer normalisation runs as one kernel",
                  "layer normalisations keep their nodes"},
                 remapping);
    passes_.flatten_matmuls =
        BySwitch("product_flattening", switches.disable_product_flattening(),
                 {"a matmul with constant weights runs as one MatMul",
                  "Einsums and batched matmuls stay as they are"},
                 remapping);
    passes_.fuse_attention =
        BySwitch("attention_fusion", switches.disable_attention_fusion(),
                 {"an attention layer runs as one kernel",
                  "attention layers keep their nodes"},
                 remapping);
    passes_.fuse_elementwise =
        optimizer_.global_jit_level() != OptimizerOptions::OFF;
    outcomes_.Honour(
        Optimizer("global_jit_level"),
        passes_.fuse_elementwise
            ? "chains of element-wise ops run as one loop, without XLA"
            : "element-wise ops run one by one");
    passes_.fuse_small_ops =
        BySwitch("small_op_fusion", switches.disable_small_op_fusion(),
                 {"stretches of nodes on tiny tensors run as one kernel",
                  "nodes on tiny tensors are treated like any others"},
                 {passes_.fuse_elementwise, "global_jit_level is OFF"});
  }

  void ResolveKernels(const proto::Switches& switches) {
    passes_.tiled_kernels =
        BySwitch("tiled_kernels", switches.disable_tiled_kernels(),
                 {"convolutions and matmuls run on our own kernels "
                  "where they can",
                  "convolutions and matmuls run on oneDNN"});
    passes_.winograd =
        BySwitch("winograd", switches.disable_winograd(),
                 {"convolutions may share work between nearby pixels",
                  "each pixel of a convolution comes from its own window"},
                 {passes_.tiled_kernels, "disable_tiled_kernels is set"});
    passes_.specialise_shapes = BySwitch(
        "shape_specialisation", switches.disable_shape_specialisation(),
        {"a step is planned again for feed shapes that repeat",
         "one plan serves feeds of every shape"});
    constexpr std::string_view kField = "auto_mixed_precision_onednn_bfloat16";
    if (!HasBFloat16Arithmetic()) {
      outcomes_.Say(Rewrite(kField), proto::OptionOutcome::NO_EFFECT,
                    "this processor has no bfloat16 arithmetic");
      return;
    }
    passes_.bfloat16_matmuls =
        ByToggle(kField, rewrites_.auto_mixed_precision_onednn_bfloat16(),
                 {"the CPU's float32 convolutions and matmuls take "
                  "bfloat16 operands",
                  "every op computes in the dtype that the graph gives it"},
                 /*by_default=*/false);
  }

 private:
  // What a switch is a part of.
  struct Parent {
    bool runs;
    std::string_view why_not;
  };

  bool BySwitch(std::string_view name, bool is_disabled, Effect effect,
                Parent parent = {true, ""}) {
    outcomes_.HonourIf(parent.runs, absl::StrCat("stepscope.disable_", name),
                       effect.Of(!is_disabled), parent.why_not);
    return !is_disabled;
  }

  bool Decides(Toggle toggle) const {
    return rewrites_run_ && toggle != RewriterConfig::DEFAULT;
  }

  bool ByToggle(std::string_view field, Toggle toggle, Effect effect,
                bool by_default = true) {
    const bool runs =
        rewrites_run_ &&
        (Decides(toggle) ? toggle != RewriterConfig::OFF : by_default);
    outcomes_.HonourIf(rewrites_run_, Rewrite(field), effect.Of(runs),
                       kMetaIsOff);
    if (runs && Decides(toggle) && toggle != RewriterConfig::ON)
      outcomes_.AdjustIf(true, Rewrite(field),
                         absl::StrCat("taken as ON: ", effect.on));
    return runs;
  }

  // The most specific switch wins: the toggle, then the level, then at L0 the
  // flag.
  bool ByToggleOrLevel(std::string_view toggle_field, Toggle toggle,
                       std::string_view flag_field, bool flag, Effect effect) {
    const bool is_l0 = optimizer_.opt_level() == OptimizerOptions::L0;
    const bool by_level = !is_l0 || flag;
    const bool by_toggle = ByToggle(toggle_field, toggle, effect, by_level);
    outcomes_.HonourIf(
        !Decides(toggle) && (is_l0 || flag), Optimizer(flag_field),
        effect.Of(flag),
        Decides(toggle)
            ? absl::StrCat("rewrite_options.", toggle_field, " decides instead")
            : "opt_level L1 overrules it; set that to L0");
    return Decides(toggle) ? by_toggle : by_level;
  }

  const OptimizerOptions& optimizer_;
  const RewriterConfig& rewrites_;
  const bool rewrites_run_;
  PassOptions& passes_;
  OptionOutcomes& outcomes_;
};

absl::Status ResolvePins(const proto::Switches& switches, PassOptions& passes,
                         OptionOutcomes& outcomes) {
  for (const std::string_view pin : switches.pin()) {
    const size_t equals = pin.rfind('=');
    if (equals == std::string_view::npos || equals == 0 || pin.ends_with('='))
      return InvalidArgument("'", pin,
                             "' is not SCOPE=DEVICE, such as encoder=CPU:1");
    const std::string_view device = pin.substr(equals + 1);
    ASSIGN_OR_RETURN(const DeviceName name,
                     DeviceName::Parse(absl::StrCat(
                         device.starts_with('/') ? "" : "/device:", device)));
    passes.pins[std::string(absl::StripSuffix(pin.substr(0, equals), "/"))] =
        name.ToString();
  }
  outcomes.Honour("stepscope.pin",
                  "the nodes in each scope ask for its device");
  return absl::OkStatus();
}

}  // namespace

absl::Status ResolvePasses(const tensorflow::ConfigProto& config,
                           PassOptions& passes, OptionOutcomes& outcomes) {
  ASSIGN_OR_RETURN(const proto::Switches switches, ReadSwitches(config));
  PassResolver resolver(config.graph_options(), passes, outcomes);
  resolver.ResolveLevel();
  resolver.ResolveInlining();
  resolver.ResolveRewrites();
  resolver.ResolveFusion(switches);
  resolver.ResolveKernels(switches);
  return WithContext(ResolvePins(switches, passes, outcomes), "stepscope.pin");
}

}  // namespace stepscope
