// An accelerator for tests, behind the same seam as CUDA. The host faults if it
// touches its memory, new blocks hold NaN, and each stream is a thread that
// starts late. So a missing wait gives a wrong result, or a race that
// ThreadSanitizer reports.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_PLATFORM_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_PLATFORM_H_

#include <atomic>
#include <limits>
#include <memory>
#include <string>

#include "runtime/devices/accelerator.h"

namespace stepscope {

struct SimulatedMachine {
  int physical_gpus = 1;
  int64_t bytes_per_gpu = int64_t{4} << 30;
  bool has_tracer = false;
  // The major part of the compute capability.
  int generation = 9;
  // The GPUs that are too old for the plug-in, as a bit for each.
  uint32_t old_gpus = 0;
  // A kernel that finds this file removes it, and causes a sticky error.
  std::string fault_file;

  // How the text of a generated kernel runs. A misaligned access, a barrier
  // that not all threads reach, or a sanitizer's report is a sticky error.
  enum class Compiler {
    // It does not run: Compile and Load say UNIMPLEMENTED. The other two do the
    // same on a machine that lacks the host's compiler.
    kNone,
    // The host's compiler builds it, and it runs in this process.
    kHost,
    // Each launch is a new process, under ASan and UBSan, in which each
    // argument is an allocation of exactly its size.
    kSanitized,
  };
  Compiler compiler = Compiler::kNone;
  // A dry GPU has 80 GiB. It accepts and counts all work, generated kernels
  // included, but computes and copies nothing, and all reads give zeros.
  bool is_dry = false;

  // The virtual clock counts 4 microseconds for a generated kernel, and 5 for
  // other work and for a copy within the GPU. Two events with only replays
  // between them always read it, so that a race between kernels has the same
  // winner in every run. With this, all timed events do. A tracer keeps the
  // real time.
  bool has_virtual_clock = false;

  // What GpuPlatform::Peaks returns.
  absl::StatusOr<GpuPeaks> peaks = GpuPeaks{4e12, 50e12, 400e12, 800e12};

  // What the platform has been asked for so far.
  std::atomic<int64_t> launches = 0;
  std::atomic<int64_t> replays = 0;
  std::atomic<int64_t> uploads = 0;
  std::atomic<int64_t> downloads = 0;
  std::atomic<int64_t> peer_copies = 0;
  std::atomic<int64_t> prepared_calls = 0;
  std::atomic<int64_t> prepared_plans = 0;
  std::atomic<int64_t> captures = 0;
  std::atomic<int64_t> compiled_kernels = 0;
  std::atomic<int64_t> loaded_kernels = 0;
  // The runs of the host's compiler, which builds a text once in a process.
  std::atomic<int64_t> compiler_runs = 0;
  // The generated kernels that have run so far, in replays too.
  std::atomic<int64_t> generated_runs = 0;
  // The GPUs that would have a context by now, as a bit for each.
  std::atomic<uint32_t> opened_gpus = 0;
  // The times that the host blocked on a stream.
  std::atomic<int64_t> waits = 0;
  // Now, over all GPUs.
  std::atomic<int64_t> device_bytes = 0;
  std::atomic<int64_t> unified_bytes = 0;
  std::atomic<int64_t> pinned_bytes = 0;
  std::atomic<int> active_tracers = 0;

  // While set, every launch is refused.
  std::atomic<bool> refuses_launches = false;
  // While these are set, every capture fails, or each that has an If or a
  // While.
  std::atomic<bool> refuses_captures = false;
  std::atomic<bool> refuses_conditional_nodes = false;
  // The GPUs that another process has to itself, as a bit for each.
  std::atomic<uint32_t> busy_gpus = 0;

  // When the libraries say that they do not support a call, whatever it is. The
  // real ones do so at both times.
  enum class Refusal { kNever, kWhenPrepared, kWhenLaunched };
  std::atomic<Refusal> library_refusal = Refusal::kNever;
  // While set, the libraries have no plans, though they still take calls.
  std::atomic<bool> refuses_plans = false;
  // cuDNN has no plan for a convolution whose epilogue has more steps.
  std::atomic<int> longest_epilogue = std::numeric_limits<int>::max();
  // While set, a convolution with a ReLU has two choices, of which the first
  // turns NaN into 0, as one of cuDNN's engines does.
  std::atomic<bool> first_relu_loses_nan = false;

  // What is wrong with each generated kernel whose text contains `faulty_text`.
  // A kernel's output is its first parameter that is not declared const.
  enum class KernelFault {
    kNone,
    kUncompilable,
    kUnloadable,
    // The first eight bytes of its output are wrong.
    kWrong,
    // Its output has 0 in place of each float32 NaN.
    kLosesNan,
    // It takes 100 milliseconds on the virtual clock.
    kSlow,
  };
  std::string faulty_text;
  std::atomic<KernelFault> kernel_fault = KernelFault::kNone;

  // What is wrong with a tracer's records of replays.
  enum class RecordFault {
    kNone,
    // CapturedWork::ActivityIds fails.
    kNoIds,
    kForeignIds,
    kOneMissing,
  };
  std::atomic<RecordFault> record_fault = RecordFault::kNone;
};

std::shared_ptr<GpuPlatform> NewSimulatedPlatform(
    const std::shared_ptr<SimulatedMachine>& machine);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_PLATFORM_H_
