#include "daemon/cluster/cluster_spec.h"

#include <nlohmann/json.hpp>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "proto/tensorflow/cluster.pb.h"
#include "re2/re2.h"
#include "runtime/core/status_macros.h"
#include "runtime/graph/device_name.h"

namespace stepscope {
namespace {

absl::Status AddTask(std::string_view job, int index, std::string_view address,
                     ClusterSpec& cluster) {
  static constexpr LazyRE2 kJob = {"[A-Za-z][A-Za-z0-9_]*"};
  static constexpr LazyRE2 kAddress = {R"((?:[\w.-]+|\[[\w:.%]+\]):(\d{1,5}))"};
  if (!RE2::FullMatch(job, *kJob))
    return InvalidArgument("'", job,
                           "' is not a job's name, which is a letter and then "
                           "letters, digits or _");
  const std::string task = TaskName(job, index);
  address = absl::StripPrefix(absl::StripAsciiWhitespace(address), "grpc://");
  int port = 0;
  if (!RE2::FullMatch(address, *kAddress, &port) || port > 65535)
    return InvalidArgument("the address of ", task, " is '", address,
                           "', not HOST:PORT");
  if (index < 0 || !cluster.emplace(task, address).second)
    return InvalidArgument(
        task, index < 0 ? " has a negative number" : " is listed twice");
  return absl::OkStatus();
}

absl::StatusOr<Membership> Join(ClusterSpec cluster, std::string_view job,
                                int index) {
  std::string task = TaskName(job, index);
  if (cluster.contains(task))
    return Membership{std::move(cluster), std::move(task)};
  return InvalidArgument(
      "the cluster has no ", task, "; it has ",
      absl::StrJoin(cluster, ", ", [](std::string* text, const auto& entry) {
        text->append(entry.first);
      }));
}

}  // namespace

std::string TaskName(std::string_view job, int index) {
  return absl::StrCat("/job:", job, "/replica:0/task:", index);
}

absl::StatusOr<std::string> FullTaskName(std::string_view text) {
  if (text.empty()) return "";
  ASSIGN_OR_RETURN(const DeviceName name, DeviceName::Parse(text));
  if (!name.job) return InvalidArgument("'", text, "' names no job");
  return TaskName(*name.job, name.task.value_or(0));
}

absl::StatusOr<ClusterSpec> ReadClusterDef(const tensorflow::ClusterDef& def) {
  ClusterSpec cluster;
  for (const tensorflow::JobDef& job : def.job()) {
    for (const auto& [index, address] : job.tasks())
      RETURN_IF_ERROR(AddTask(job.name(), index, address, cluster));
  }
  return cluster;
}

absl::StatusOr<Membership> Membership::FromFlags(
    const std::vector<std::string>& jobs, std::string job, int index) {
  ClusterSpec cluster;
  for (const std::string_view flag : jobs) {
    const size_t equals = flag.find('=');
    if (equals == std::string_view::npos)
      return InvalidArgument("'", flag, "' is not JOB=HOST:PORT,HOST:PORT");
    const std::string_view name =
        absl::StripAsciiWhitespace(flag.substr(0, equals));
    if (job.empty() && jobs.size() == 1) job = name;
    for (int next = 0; const std::string_view address :
                       absl::StrSplit(flag.substr(equals + 1), ','))
      RETURN_IF_ERROR(AddTask(name, next++, address, cluster));
  }
  if (job.empty())
    return InvalidArgument("there are several jobs; say which with --job");
  return Join(std::move(cluster), job, index);
}

absl::StatusOr<Membership> Membership::FromTfConfig(std::string_view json) try {
  const nlohmann::json config = nlohmann::json::parse(json);
  // That is how TensorFlow's own programs are told to run alone.
  if (config.is_object() && config.value("cluster", nlohmann::json()).empty())
    return Membership();
  ClusterSpec cluster;
  for (const auto& job : config.at("cluster").items()) {
    // A job is a list of addresses, or a map from task numbers to them.
    if (!job.value().is_structured())
      return InvalidArgument("the job '", job.key(), "' is not a list");
    for (const auto& task : job.value().items()) {
      int index = 0;
      if (!absl::SimpleAtoi(task.key(), &index))
        return InvalidArgument("'", task.key(), "' is not a task's number");
      RETURN_IF_ERROR(
          AddTask(job.key(), index, task.value().get<std::string>(), cluster));
    }
  }
  const nlohmann::json& task = config.at("task");
  // Launchers often fill the number in as text.
  const nlohmann::json index = task.value("index", nlohmann::json(0));
  return Join(
      std::move(cluster), task.at("type").get<std::string>(),
      (index.is_string() ? nlohmann::json::parse(index.get<std::string>())
                         : index)
          .get<int>());
} catch (const nlohmann::json::exception& error) {
  return InvalidArgument(
      error.what(), R"(; it should be like {"cluster": {"worker": )",
      R"(["HOST:PORT"]}, "task": {"type": "worker", "index": 0}})");
}

}  // namespace stepscope
