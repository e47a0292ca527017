// Adds spans that TensorFlow named to a trace. This file knows how TensorFlow
// spells devices, streams and copies, which every kind of its files shares, and
// that it lists GPU work up to three times.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_TENSORFLOW_SPANS_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_TENSORFLOW_SPANS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "runtime/trace/input_name.h"
#include "runtime/trace/trace_builder.h"

namespace stepscope {

// One execution of an op, in a file that has no graph.
struct TimedOp {
  std::string node;
  std::string op;
  // Spelled as in a NodeDef.
  std::vector<std::string> inputs;
  int64_t begin_ns = 0;
  int64_t duration_ns = 0;
};

// The profiler calls an op "NODE:OP". False for any other name.
bool SplitOpName(std::string_view name, TimedOp& op);

// Older versions of TensorFlow record only microseconds. The result is from 0
// to `most`.
int64_t ChooseNanos(int64_t nanos, int64_t micros, int64_t most);

// TensorFlow lists a GPU's streams as devices of their own, such as
// "/device:GPU:0/stream:14", "/gpu:0/stream:all" and "/gpu:0/memcpy".
struct ListedDevice {
  explicit ListedDevice(std::string_view name);

  // Whether it only repeats what the numbered streams have.
  bool is_summary() const {
    return stream == "stream:all" || stream.starts_with("memcpy");
  }

  std::string_view device;
  // Empty for the threads of a device.
  std::string_view stream;
};

// Of the devices that have spans in one step, those that only repeat the spans
// of the others.
absl::flat_hash_set<std::string_view> RepeatedDevices(
    const absl::flat_hash_set<std::string_view>& listed_devices);

// What an op's span on that device is. `name` is the op, or holds it.
proto::SpanKind KindOfSpan(const ListedDevice& listed, std::string_view name);

// A TraceBuilder for files that refer to nodes by name, in any order. What is
// said first of a node stands.
class NamedTraceBuilder : public TraceBuilder {
 public:
  using TraceBuilder::TraceBuilder;

  // Returns kNoRow if there is no such node.
  int Find(std::string_view name) const;
  // Adds a node even if another node has its name. Find gives the first.
  int Append(std::string_view name, std::string_view op,
             std::string_view device);
  // Adds the node unless it is there. `op` may be empty until a later call.
  int FindOrAdd(std::string_view name, std::string_view op,
                std::string_view device);

  bool HasInputs(int node) const { return !inputs_[node].empty(); }
  void NameInput(int node, std::string_view producer, int port) {
    inputs_[node].emplace_back(NameOf(producer), port);
  }
  // Does nothing if the node has inputs. `names` are spelled as in a NodeDef.
  template <typename Names>
  void NameInputs(int node, const Names& names) {
    if (HasInputs(node)) return;
    for (const std::string_view name : names) {
      const auto [producer, port] = SplitInputName(name);
      NameInput(node, producer, port);
    }
  }

  // Adds the op's node, and returns a span that is still to be added. `thread`
  // is any key that tells the device's threads apart.
  TraceSpan SpanOf(const TimedOp& op, const ListedDevice& listed,
                   std::string_view thread, std::string_view thread_name);

  // Joins the nodes to their inputs, and finishes the trace. An input that
  // names no node is left out.
  void ResolveAndFinish();

 private:
  // The keys point into the trace's names.
  absl::flat_hash_map<std::string_view, int> nodes_;
  // For each node, a position in the trace's names and a port for each input.
  std::vector<std::vector<std::pair<int, int>>> inputs_;
  // By device and key, so that a thread keeps its number from step to step.
  absl::flat_hash_map<std::string, absl::flat_hash_map<std::string, uint32_t>>
      threads_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_TENSORFLOW_SPANS_H_
