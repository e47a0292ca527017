// What the user asked for, with its syntax checked and no file read yet.

#ifndef STEPSCOPE_TOOLS_CLI_ARGUMENTS_H_
#define STEPSCOPE_TOOLS_CLI_ARGUMENTS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/profile/run_export.h"

namespace stepscope {

enum class Command {
  kRun,
  kProfile,
  kRuns,
  kShow,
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
  bool json = false;

  std::string model;
  std::vector<std::string> tags;
  std::string signature;
  std::string checkpoint;
  std::vector<std::string> init_nodes;
  // The values are files.
  std::vector<Assignment> feeds;
  std::vector<InputShape> shapes;
  std::vector<std::string> fetches;
  std::vector<std::string> run_nodes;

  std::string config_file;
  std::string run_options_file;
  std::string callable_file;
  std::vector<Assignment> settings;

  std::string engine;

  std::string trace_file;
  ExportFormat format = ExportFormat::kChrome;
  // From 1; 0 for the format's default.
  int export_step = 0;

  // A directory for `run`, and a file for `export`.
  std::string out;
  int steps = 50;
  // Of a recording.
  double seconds = 5;
  // How many rows of each kind a profile prints; 0 for all.
  int top = 10;
  int64_t run_id = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_ARGUMENTS_H_
