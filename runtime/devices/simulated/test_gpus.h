// Gives the process GPUs for the length of a test.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_TEST_GPUS_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_TEST_GPUS_H_

#include <cstdlib>
#include <memory>
#include <string>

#include "absl/log/absl_check.h"
#include "runtime/devices/gpu/installed_gpus.h"
#include "runtime/devices/simulated/simulated_platform.h"

namespace stepscope {

// Returns the plug-in that $STEPSCOPE_TEST_GPU_PLUGIN names, or else null.
inline std::shared_ptr<GpuPlatform> PluginUnderTest() {
  const char* path = std::getenv("STEPSCOPE_TEST_GPU_PLUGIN");
  if (path == nullptr) return nullptr;
  const auto platform = LoadGpuPlugin(path);
  ABSL_CHECK_EQ(InstalledGpus(platform).why_none(), "");
  return *platform;
}

// Returns the plug-in under test, which ignores `machine`, or else a simulator.
inline std::shared_ptr<GpuPlatform> TestPlatform(
    const std::shared_ptr<SimulatedMachine>& machine) {
  const std::shared_ptr<GpuPlatform> plugin = PluginUnderTest();
  return plugin != nullptr ? plugin : NewSimulatedPlatform(machine);
}

// They are simulated, unless there is a plug-in under test.
class TestGpus {
 public:
  TestGpus() {
    if (const std::shared_ptr<GpuPlatform> plugin = PluginUnderTest()) {
      InstalledGpus::Install(plugin);
    } else {
      Simulate(1);
    }
  }
  TestGpus(const TestGpus&) = delete;
  TestGpus& operator=(const TestGpus&) = delete;
  ~TestGpus() {
    InstalledGpus::Install(absl::UnavailableError("the test has none"));
  }

  // Replaces them by simulated ones.
  void Simulate(int physical_gpus, int64_t bytes_per_gpu = int64_t{1} << 30,
                bool has_tracer = false) {
    Simulate(std::make_shared<SimulatedMachine>(physical_gpus, bytes_per_gpu,
                                                has_tracer));
  }
  void Simulate(std::shared_ptr<SimulatedMachine> machine,
                std::string cache_folder = "") {
    machine_ = std::move(machine);
    InstalledGpus::Install(NewSimulatedPlatform(machine_),
                           std::move(cache_folder));
  }

  bool is_simulated() const { return machine_ != nullptr; }
  SimulatedMachine& machine() const { return *machine_; }

 private:
  std::shared_ptr<SimulatedMachine> machine_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_TEST_GPUS_H_
