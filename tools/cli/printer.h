// The result of each command, as text for people or as JSON for scripts.

#ifndef STEPSCOPE_TOOLS_CLI_PRINTER_H_
#define STEPSCOPE_TOOLS_CLI_PRINTER_H_

#include <memory>
#include <string>
#include <vector>

#include "proto/stepscope/inspector.pb.h"
#include "runtime/profile/analysis/what_if.h"
#include "runtime/profile/compare/batch_sweep.h"
#include "runtime/profile/compare/comparison.h"

namespace stepscope {

// Every method returns whole lines, safe for a terminal.
class Printer {
 public:
  virtual ~Printer() = default;

  // `files` is where each output was written; empty if they were not.
  virtual std::string Run(const proto::Run& run,
                          const std::vector<std::string>& files) const = 0;
  virtual std::string Compared(const Comparison& comparison) const = 0;
  virtual std::string Swept(const std::vector<BatchResult>& results) const = 0;
  // `predictions` must not be empty.
  virtual std::string Predicted(
      int64_t run_id, const std::vector<Prediction>& predictions) const = 0;
  // `file` is where the config was written; empty if it was not.
  virtual std::string Tuned(const proto::TuneResult& result,
                            const std::string& file) const = 0;
  // `stored` is how many runs there are, listed or not.
  virtual std::string Runs(const proto::ListRunsResponse& listed,
                           int stored) const = 0;
  virtual std::string Renamed(int64_t run_id,
                              const std::string& name) const = 0;
  virtual std::string Deleted(const std::vector<int64_t>& run_ids) const = 0;
  virtual std::string Exported(int64_t run_id,
                               const std::string& file) const = 0;
  virtual std::string Model(const proto::ModelInfo& model) const = 0;
  virtual std::string Ops(const proto::ListOpsResponse& list) const = 0;
  virtual std::string Devices(const proto::ListDevicesResponse& list) const = 0;
  virtual std::string Kernels(const proto::GpuComparisons& report) const = 0;
  virtual std::string Verification(
      const proto::GpuComparisons& report) const = 0;
  virtual std::string OptionOutcomes(
      const proto::OptionsReport& report) const = 0;
  virtual std::string Daemon(const proto::DaemonStatus& status,
                             const std::string& address) const = 0;
  // `stopped` is whether this command stopped a daemon.
  virtual std::string NoDaemon(bool stopped) const = 0;
  // For a daemon that holds its directory but takes no calls. `pid` is 0 if it
  // is unknown.
  virtual std::string DaemonNotServing(int pid) const = 0;
};

// Prints the `top` slowest ops and nodes of a run, or all if that is 0.
std::unique_ptr<Printer> MakeTextPrinter(int top);

std::unique_ptr<Printer> MakeJsonPrinter();

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_PRINTER_H_
