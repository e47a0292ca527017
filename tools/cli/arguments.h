// What the user asked for, with its syntax checked and no file read yet.

#ifndef STEPSCOPE_TOOLS_CLI_ARGUMENTS_H_
#define STEPSCOPE_TOOLS_CLI_ARGUMENTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "runtime/profile/analysis/what_if.h"
#include "runtime/profile/report/run_export.h"

namespace stepscope {

enum class Command {
  kRun,
  kProfile,
  kCompare,
  kPredict,
  kTune,
  kRuns,
  kShow,
  kRename,
  kDelete,
  kImport,
  kRecord,
  kExport,
  kInspect,
  kOps,
  kDevices,
  kDoctor,
  kVerify,
  kConfigCheck,
  kDaemonStatus,
  kDaemonStop,
};

// NAME=VALUE.
struct Assignment {
  std::string name;
  std::string value;
};

struct InputShape {
  std::string name;
  std::vector<int64_t> dims;
};

struct Arguments {
  Command command = Command::kRuns;
  std::string target;
  std::string state_dir;
  std::string tls_dir;
  bool json = false;

  std::string model;
  std::vector<std::string> tags;
  std::string signature;
  std::string checkpoint;
  std::vector<std::string> init_nodes;
  // The value of each assignment is the path of a file.
  std::vector<Assignment> feeds;
  std::vector<InputShape> shapes;
  std::vector<std::string> fetches;
  std::vector<std::string> run_nodes;
  bool random_inputs = false;

  std::string config_file;
  std::string run_options_file;
  std::string callable_file;
  std::vector<Assignment> settings;

  std::vector<std::string> cleared_settings;
  std::string engine;

  std::string trace_file;
  ExportFormat format = ExportFormat::kChrome;
  // The step to export, counting from 1. 0 means the format's default.
  int export_step = 0;
  bool exports_values = false;

  // A directory for `run`, and a file for `export` and `tune`.
  std::string out;
  int steps = 50;
  // How long `record` records.
  double seconds = 5;
  // How many rows of each kind a profile prints; 0 for all.
  int top = 10;
  int64_t run_id = 0;
  // The name for the runs that the command stores, or for the run that it
  // renames.
  std::string name;

  // Which runs `runs` lists.
  std::optional<int> limit;
  std::optional<std::string> listed_model;

  // Exactly one of these is set for `delete`.
  std::vector<int64_t> deleted_run_ids;
  bool deletes_all = false;
  std::optional<absl::Time> deletes_before;

  // With neither of these, `compare` reruns the first run with other options.
  std::optional<int64_t> second_run_id;
  std::string second_model;
  bool rerun = false;
  // Both are in percent.
  std::optional<double> fail_if_slower;
  std::optional<double> fail_if_larger;

  std::vector<int> threads;
  std::vector<SpeedUp> speed_ups;

  // These mean the same as in proto::TuneSettings, where 0 selects the default.
  std::string goal;
  double budget_seconds = 0;
  int clients = 0;
  int64_t memory_limit_bytes = 0;
  std::vector<int64_t> batch_sizes;
  bool lower_precision = false;
  double tolerance = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_ARGUMENTS_H_
