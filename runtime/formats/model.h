// Loads a model, whatever its name ends in: a GraphDef, a MetaGraph or a
// SavedModel. Weights that are stored apart from the graph are not read here;
// the model says which steps a session must run to get them.

#ifndef STEPSCOPE_RUNTIME_FORMATS_MODEL_H_
#define STEPSCOPE_RUNTIME_FORMATS_MODEL_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/core/allocator.h"
#include "runtime/graph/graph.h"

namespace stepscope {

// Which parts of a model to load. A field that is left empty takes its default.
struct ModelChoices {
  std::vector<std::string> tags;
  std::string signature;
  // A prefix, one of the checkpoint's files, or a pattern for V1 shards.
  std::string checkpoint;
  // Whether to fill in Model::graph_def, so that the graph can be sent to a
  // TensorFlow server.
  bool keep_graph_def = false;
  // Whether to choose the likeliest of several signatures, if none is the
  // default.
  bool guess_signature = false;

  bool operator==(const ModelChoices&) const = default;
};

// One way to call a model.
struct Signature {
  struct Entry {
    // The parts of a sparse tensor have the keys "KEY.indices" and so on. The
    // parts of any other composite tensor have "KEY.0" and so on.
    std::string key;
    Endpoint tensor;
    // The dtype and shape that the signature declares.
    DType dtype = DType::kInvalid;
    Shape shape;
  };

  std::string name;
  // Both are sorted by key.
  std::vector<Entry> inputs;
  std::vector<Entry> outputs;
};

// A node that a new session runs once, before any other step.
struct LoadStep {
  // What the step does, as a phrase that can follow "cannot" in an error.
  std::string purpose;
  std::string node;
  // Maps the name of each string tensor to feed to the path that it is fed.
  std::map<std::string, std::string> paths;
  bool restores_checkpoint = false;
};

// The nodes that TensorFlow 1 runs on threads of their own to keep a queue
// filled.
struct QueueRunner {
  std::string queue;
  // One for each thread.
  std::vector<std::string> enqueues;
  std::string close;
};

// All the names in a Model are valid UTF-8.
struct Model {
  // Returns the chosen signature. It is null if the model has no signature, or
  // has several and no default.
  const Signature* signature() const {
    return chosen_signature ? &signatures[*chosen_signature] : nullptr;
  }

  // Has at least one node.
  Graph graph;
  // The graph as a serialized GraphDef, if ModelChoices::keep_graph_def was
  // set.
  std::string graph_def;
  // The file's name, or that of a SavedModel's folder.
  std::string name;
  // "graphdef", "graphdef_text", "metagraph" or "saved_model".
  std::string format;
  bool is_text = false;
  // The file that holds the graph, and its SHA-256 in hexadecimal.
  std::string file;
  std::string content_hash;

  std::vector<std::string> tags;
  // The tags of each MetaGraph of a SavedModel, joined by commas.
  std::vector<std::string> tag_sets;
  // Sorted by name.
  std::vector<Signature> signatures;
  std::optional<size_t> chosen_signature;

  // Whether the graph has the nodes to restore a checkpoint with.
  bool has_saver = false;
  // The prefix or pattern to restore; empty if none was found.
  std::string checkpoint;
  // A new session runs these steps in order.
  std::vector<LoadStep> load_steps;
  // The nodes that fill the tables, if no load step does.
  std::vector<std::string> table_initialisers;
  // Maps the tensor of each asset to the path that an initialiser must be fed.
  std::map<std::string, std::string> assets;
  std::vector<QueueRunner> queue_runners;

  // What the user should know, such as signatures that were skipped.
  std::vector<std::string> notes;
};

// `path` may also be the model's folder, or a file that belongs to the model.
// Constants are copied into `allocator`. An error names the file and the cause.
// For a file that is no TensorFlow graph, such as an ONNX model, the error says
// what the file is and what to do about it.
absl::StatusOr<Model> LoadModel(const std::string& path, Allocator& allocator,
                                const ModelChoices& choices = {});

// Whether LoadModel, given the same path and choices again, is certain to give
// `model`. The graph's file is compared by its hash, because a file can change
// without a change to its size or its times.
bool IsUpToDate(const Model& model, const std::string& path,
                const ModelChoices& choices);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_MODEL_H_
