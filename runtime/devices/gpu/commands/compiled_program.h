// A program that is ready to launch on one GPU: its command list, the kernels
// and library plans that passed their checks, its arena and its CUDA graph.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_COMPILED_PROGRAM_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_COMPILED_PROGRAM_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "runtime/core/cancellation.h"
#include "runtime/devices/gpu/gpu_span.h"
#include "runtime/devices/gpu/program/compile_options.h"
#include "runtime/devices/gpu/program/program.h"

namespace stepscope {

class Gpu;
struct ScheduledProgram;

// What one launch of a program does.
struct ProgramReport {
  using Kernel = KernelFacts;

  // Each generated kernel, simple job and library call counts as one. Here and
  // below, each body of an If or a While counts once.
  int64_t launches = 0;
  // The least bytes that those launches read and write, and the part of that
  // which convolutions and matmuls move.
  int64_t bytes_moved = 0;
  int64_t contraction_bytes = 0;
  int64_t arena_bytes = 0;
  // One for each generated kernel, library plan, copy and simple form.
  std::vector<Kernel> kernels;
  // Whether the last launch was a replay of the CUDA graph.
  bool replayed = false;
  // Whole sentences on what fell back to a slower way, and why.
  std::vector<std::string> fallbacks;
};

// Not thread-safe, because it has one arena.
class CompiledProgram {
 public:
  // Schedules, compiles and checks the program, and runs its setup.
  static absl::StatusOr<std::unique_ptr<CompiledProgram>> Create(
      std::shared_ptr<Gpu> gpu, const GpuProgram& program,
      const CompileOptions& options, Cancellation& cancellation);
  // The same for a program whose schedule and fast forms have been chosen.
  static absl::StatusOr<std::unique_ptr<CompiledProgram>> FromSchedule(
      std::shared_ptr<Gpu> gpu, const ScheduledProgram& scheduled,
      const CompileOptions& options);
  // Waits for the GPU.
  virtual ~CompiledProgram() = default;

  // Queues the program on the GPU's compute stream. The parameters are on that
  // GPU and aligned to 16 bytes, and those that the program updates are written
  // in place. Launches are quickest if the parameters keep their addresses.
  // `observer` may be null. The host waits only for a program that has a While,
  // so that it can be cancelled, or for an If that is not replayed.
  virtual absl::Status Launch(absl::Span<const Tensor> parameters,
                              const DeviceObserver* observer,
                              Cancellation& cancellation) = 0;

  // Returns an output that updates no parameter. It lies in the arena, so the
  // next launch overwrites it.
  virtual Tensor Output(int index) const = 0;

  // Once a trace has finished, this also says if it could not follow a replay.
  virtual const ProgramReport& report() const = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_COMPILED_PROGRAM_H_
