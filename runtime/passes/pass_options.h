// The settings that decide which passes run, and how far each may go.
// session/pass_settings.h derives them from the user's ConfigProto.

#ifndef STEPSCOPE_RUNTIME_PASSES_PASS_OPTIONS_H_
#define STEPSCOPE_RUNTIME_PASSES_PASS_OPTIONS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace stepscope {

// What happens to a node that asks for a device that is not there.
enum class SoftPlacement {
  // The step is refused.
  kOff,
  // The node may get another device type and index, but stays in its task.
  kWithinTask,
  // The node may get any device of any task.
  kAnywhere,
};

// The type in which a GPU's float32 contractions compute; see
// precision/mix_precision.h.
enum class MixedPrecision { kOff, kFloat16, kBFloat16 };

struct PassOptions {
  SoftPlacement soft_placement = SoftPlacement::kOff;
  // Ignore the device requests of nodes that the step does not need.
  bool place_pruned_graph = false;
  // Maps a name scope or a node to a device, which replaces the device that the
  // graph requests for those nodes.
  std::map<std::string, std::string, std::less<>> pins;

  bool inline_calls = true;
  // Assertions and numeric checks are dropped.
  bool strip_checks = false;
  bool remove_identities = true;
  // Removes ops such as StopGradient, which matter only while gradients are
  // derived.
  bool remove_markers = true;

  bool fold_constants = true;
  // A result that is larger than both this limit and its inputs is not folded.
  int64_t max_folded_bytes = int64_t{10} << 20;
  // Folding takes the parts of shapes that are known before the step.
  bool fold_shapes = true;

  bool remove_dead_branches = true;
  // The passes in passes/loops.
  bool optimise_loops = true;
  bool move_channels_last = true;
  bool simplify_arithmetic = true;
  bool merge_duplicates = true;

  // Bias, residual sum and activation run inside convolutions and matrix
  // products.
  bool fuse = true;
  // These two act only together with `fuse`. They also move per-channel scales,
  // and a Pad, into the convolution or matmul.
  bool fold_scales = true;
  bool fold_pads = true;

  bool fuse_layer_norms = true;
  bool flatten_matmuls = true;
  bool fuse_attention = true;

  bool fuse_elementwise = true;
  // This acts only together with `fuse_elementwise`.
  bool fuse_small_ops = true;

  // See ops/contraction_method.h.
  bool tiled_kernels = true;
  bool winograd = true;
  bool bfloat16_matmuls = false;
  MixedPrecision mixed_precision = MixedPrecision::kOff;

  // A session plans again for feeds whose shapes repeat.
  bool specialise_shapes = true;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PASS_OPTIONS_H_
