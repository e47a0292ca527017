// Options, addressed by dotted path, in a form that needs no set_paths. The
// tree holds twin messages (twin_message.h), in which a field is present
// exactly if the user set it.

#ifndef STEPSCOPE_RUNTIME_OPTIONS_OPTION_TREE_H_
#define STEPSCOPE_RUNTIME_OPTIONS_OPTION_TREE_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "proto/stepscope/options.pb.h"

namespace stepscope {

class OptionTree {
 public:
  // A field that is present and is not a singular message.
  struct Leaf {
    std::string path;
    const google::protobuf::Message* message;
    const google::protobuf::FieldDescriptor* field;
  };

  // Ignores entries of set_paths that name no field. Switches that cannot be
  // read stay in the config, as a custom optimizer like any other.
  explicit OptionTree(const proto::Options& options);

  google::protobuf::Message& config() { return *config_; }
  google::protobuf::Message& switches() { return *switches_; }
  google::protobuf::Message& run_options() { return *run_options_; }
  google::protobuf::Message& callable() { return *callable_; }

  absl::Status Set(std::string_view path, std::string_view value);
  absl::Status Clear(std::string_view path);

  // The leaves are valid until the tree changes.
  std::vector<Leaf> Leaves() const;

  // Replaces `options`, set_paths included, or fails and leaves it alone.
  absl::Status Store(proto::Options& options);

 private:
  struct Place {
    google::protobuf::Message* message;
    const google::protobuf::FieldDescriptor* field;
    // The key, if the path names an entry of a map, such as device_count.CPU.
    std::optional<std::string_view> key;
  };

  // Finds the field at `path`, and creates any missing messages that enclose
  // it.
  absl::StatusOr<Place> Find(std::string_view path);
  std::string NoSuchOption(std::string_view name) const;

  std::unique_ptr<google::protobuf::Message> config_;
  std::unique_ptr<google::protobuf::Message> switches_;
  std::unique_ptr<google::protobuf::Message> run_options_;
  std::unique_ptr<google::protobuf::Message> callable_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPTIONS_OPTION_TREE_H_
