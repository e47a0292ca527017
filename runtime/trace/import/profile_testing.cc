#include "runtime/trace/import/profile_testing.h"

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "gtest/gtest.h"
#include "proto/tensorflow/xplane.pb.h"
#include "runtime/trace/import/trace_import.h"

namespace stepscope {
namespace {

template <typename Table>
int64_t AddName(const std::string& name, Table& table) {
  const int64_t id = std::ssize(table) + 1;
  table[id].set_id(id);
  table[id].set_name(name);
  return id;
}

}  // namespace

void ProfileWriter::OnHost(const std::string& thread, const std::string& name,
                           double begin, double duration, Args args) {
  events_["/host:CPU"][thread].push_back(
      {name, begin, duration, std::move(args)});
}

void ProfileWriter::OnGpu(const std::string& name, double begin,
                          double duration, Args args) {
  events_["/device:GPU:0"]["Stream #1"].push_back(
      {name, begin, duration, std::move(args)});
}

std::string ProfileWriter::Json() const {
  nlohmann::json list;
  int id = 0;
  for (const auto& [process, threads] : events_) {
    const int pid = ++id;
    list.push_back({{"ph", "M"},
                    {"name", "process_name"},
                    {"pid", pid},
                    {"args", {{"name", process}}}});
    for (const auto& [thread, events] : threads) {
      list.push_back({{"ph", "M"},
                      {"name", "thread_name"},
                      {"pid", pid},
                      {"tid", ++id},
                      {"args", {{"name", thread}}}});
      for (const Event& event : events) {
        nlohmann::json args = nlohmann::json::object();
        for (const auto& [key, value] : event.args)
          std::visit([&](const auto& own) { args[key] = absl::StrCat(own); },
                     value);
        list.push_back({{"ph", "X"},
                        {"name", event.name},
                        {"pid", pid},
                        {"tid", id},
                        {"ts", event.begin},
                        {"dur", event.duration},
                        {"args", args}});
      }
    }
  }
  return nlohmann::json{{"traceEvents", list}}.dump();
}

std::string ProfileWriter::XSpace(const std::string& host) const {
  tensorflow::profiler::XSpace space;
  space.add_hostnames(host);
  for (const auto& [process, threads] : events_) {
    auto& plane = *space.add_planes();
    plane.set_name(process);
    for (const auto& [thread, events] : threads) {
      auto& line = *plane.add_lines();
      line.set_name(thread);
      for (const Event& event : events) {
        auto& added = *line.add_events();
        added.set_metadata_id(
            AddName(event.name, *plane.mutable_event_metadata()));
        added.set_offset_ps(std::llround(event.begin * 1e6));
        added.set_duration_ps(std::llround(event.duration * 1e6));
        for (const auto& [key, value] : event.args) {
          auto& stat = *added.add_stats();
          stat.set_metadata_id(AddName(key, *plane.mutable_stat_metadata()));
          if (const auto* text = std::get_if<std::string>(&value)) {
            stat.set_str_value(*text);
          } else {
            stat.set_int64_value(std::get<int64_t>(value));
          }
        }
      }
    }
  }
  auto& plane = *space.add_planes();
  plane.set_name("/host:metadata");
  for (const auto& [name, hlo_proto] : programs_) {
    auto& programs = *plane.mutable_event_metadata();
    auto& stat = *programs[AddName(name, programs)].add_stats();
    stat.set_metadata_id(AddName("Hlo Proto", *plane.mutable_stat_metadata()));
    stat.set_bytes_value(hlo_proto);
  }
  return space.SerializeAsString();
}

proto::Run ProfileWriter::Import() const { return ImportBytes(XSpace()); }

proto::Run ImportBytes(const std::string& bytes) {
  const std::string path = testing::TempDir() + "/imported";
  std::ofstream(path, std::ios::binary) << bytes;
  return ImportTrace(path).value();
}

}  // namespace stepscope
