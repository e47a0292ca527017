// Writes profiles as TensorFlow's profiler does, for tests. Times are in
// microseconds.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_PROFILE_TESTING_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_PROFILE_TESTING_H_

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "proto/stepscope/run.pb.h"

namespace stepscope {

class ProfileWriter {
 public:
  using Args = std::map<std::string, std::variant<int64_t, std::string>>;

  void OnHost(const std::string& thread, const std::string& name, double begin,
              double duration, Args args = {});
  void OnGpu(const std::string& name, double begin, double duration,
             Args args = {});
  // `hlo_proto` is a serialized HloProto.
  void AddProgram(const std::string& name, const std::string& hlo_proto) {
    programs_[name] = hlo_proto;
  }

  std::string Json() const;
  std::string XSpace(const std::string& host = "host") const;
  // Imports the XSpace.
  proto::Run Import() const;

 private:
  struct Event {
    std::string name;
    double begin = 0;
    double duration = 0;
    Args args;
  };

  // By process, and then by thread.
  std::map<std::string, std::map<std::string, std::vector<Event>>> events_;
  std::map<std::string, std::string> programs_;
};

// Imports a file with these contents. An error aborts the test.
proto::Run ImportBytes(const std::string& bytes);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_PROFILE_TESTING_H_
