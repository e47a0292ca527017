#include "runtime/session/stored_settings.h"

#include <algorithm>
#include <vector>

#include "runtime/session/settings.h"

namespace stepscope {
namespace {

proto::EffectivePasses ToEffectivePasses(const PassOptions& options) {
  proto::EffectivePasses passes;
  passes.set_inline_calls(options.inline_calls);
  passes.set_strip_checks(options.strip_checks);
  passes.set_remove_identities(options.remove_identities);
  passes.set_fold_constants(options.fold_constants);
  passes.set_remove_dead_branches(options.remove_dead_branches);
  passes.set_move_channels_last(options.move_channels_last);
  passes.set_simplify_arithmetic(options.simplify_arithmetic);
  passes.set_merge_duplicates(options.merge_duplicates);
  passes.set_fuse_contractions(options.fuse);
  passes.set_fuse_elementwise(options.fuse_elementwise);
  passes.set_tiled_kernels(options.tiled_kernels);
  passes.set_specialise_shapes(options.specialise_shapes);
  return passes;
}

}  // namespace

proto::EffectiveSettings ToEffectiveSettings(const Settings& settings) {
  proto::EffectiveSettings stored;
  stored.set_intra_op_threads(settings.intra_op_threads);
  // Pool -1 is the calling thread alone.
  const int pool = settings.run_options.inter_op_thread_pool();
  stored.set_inter_op_threads(pool < 0 ? 1
                                       : settings.inter_op_pools[pool].threads);
  stored.set_chose_inter_op_threads(settings.chose_inter_op_threads ||
                                    pool < 0);
  stored.set_threads_spin(settings.allow_spinning);

  const std::vector<Device> devices =
      settings.MakeDevices(kLocalTask, DefaultAllocator());
  stored.set_gpu_devices(std::ranges::count_if(devices, &Device::is_gpu));
  stored.set_cpu_devices(std::ssize(devices) - stored.gpu_devices());
  stored.mutable_pins()->insert(settings.passes.pins.begin(),
                                settings.passes.pins.end());

  const int64_t step_timeout_ms = settings.run_options.timeout_in_ms();
  stored.set_timeout_ms(step_timeout_ms > 0 ? step_timeout_ms
                                            : settings.timeout_ms);
  *stored.mutable_passes() = ToEffectivePasses(settings.passes);
  return stored;
}

void AddMissingSettings(proto::Run& run) {
  const int cores = run.machine().cores();
  if (run.has_settings() || run.summary().engine() != "stepscope" || cores <= 0)
    return;
  const absl::StatusOr<Settings> settings =
      ResolveStoredOptions(run.options(), cores);
  // Options that did run can be resolved, unless the stored run is damaged.
  if (!settings.ok()) return;
  *run.mutable_settings() = ToEffectiveSettings(*settings);
  run.mutable_settings()->clear_gpu_devices();
}

}  // namespace stepscope
