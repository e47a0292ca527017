// Starting points for the config form.

#ifndef STEPSCOPE_GUI_MODELS_PRESETS_H_
#define STEPSCOPE_GUI_MODELS_PRESETS_H_

#include <array>

namespace stepscope::gui {

struct Preset {
  const char* name;
  const char* purpose;
  // A ConfigProto as text.
  const char* config;
};

inline constexpr std::array kPresets = {
    Preset{"Defaults", "The runtime chooses everything", ""},
    Preset{"One thread",
           "Steady times for each node, and the baseline for any speed-up",
           "intra_op_parallelism_threads: 1 inter_op_parallelism_threads: 1"},
    Preset{"One node at a time",
           "Every core works on the same node: for a chain of large ops",
           "inter_op_parallelism_threads: 1"},
    Preset{"One thread for each node",
           "Branches run side by side: for many small ops",
           "intra_op_parallelism_threads: 1"},
    Preset{"The graph as written",
           "Nothing is folded or fused, so every node gets its own time",
           "graph_options { optimizer_options { opt_level: L0 "
           "global_jit_level: OFF }"
           " rewrite_options { disable_meta_optimizer: true } }"},
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_PRESETS_H_
