#include "runtime/formats/model_meta_graph.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"
#include "proto/tensorflow/queue_runner.pb.h"
#include "proto/tensorflow/saved_model.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/model_paths.h"
#include "runtime/formats/model_wire.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;
using tensorflow::AssetFileDef;
using tensorflow::MetaGraphDef;
using Paths = std::map<std::string, std::string>;

template <typename Tags>
std::string TagSet(const Tags& tags) {
  return absl::StrJoin(std::set<std::string>(tags.begin(), tags.end()), ",");
}

const tensorflow::CollectionDef& Collection(const MetaGraphDef& def,
                                            std::string_view name) {
  const auto found = def.collection_def().find(name);
  return found != def.collection_def().end()
             ? found->second
             : tensorflow::CollectionDef::default_instance();
}

// The graph's own values for these tensors are paths of its author's machine.
absl::StatusOr<Paths> AssetPaths(const MetaGraphDef& def,
                                 const fs::path& folder) {
  Paths paths;
  const auto add = [&](const AssetFileDef& asset) {
    paths[asset.tensor_info().name()] =
        absl::StrCat((folder / "assets").native(), "/", asset.filename());
  };
  for (const AssetFileDef& asset : def.asset_file_def()) add(asset);
  if (!paths.empty()) return paths;
  for (const auto& any :
       Collection(def, "saved_model_assets").any_list().value()) {
    AssetFileDef asset;
    if (ScanWire(any.value(), *AssetFileDef::descriptor()).fault !=
            WireFault::kNone ||
        !asset.ParseFromString(any.value())) {
      return InvalidArgument("its list of assets is damaged");
    }
    add(asset);
  }
  return paths;
}

// From the newest convention to the oldest. Empty if there is none.
std::string InitOp(const MetaGraphDef& def) {
  const std::string key = "__saved_model_init_op";
  if (const auto signature = def.signature_def().find(key);
      signature != def.signature_def().end()) {
    const auto& outputs = signature->second.outputs();
    if (const auto op = outputs.find(key); op != outputs.end())
      return op->second.name();
  }
  for (const char* name : {"saved_model_main_op", "legacy_init_op"}) {
    const auto& nodes = Collection(def, name).node_list().value();
    if (!nodes.empty()) return nodes[0];
  }
  return "";
}

// A bare GraphDef may still hold a saver, under tf.train.Saver's usual names.
std::optional<tensorflow::SaverDef> FindSaver(const MetaGraphDef& def,
                                              const Graph& graph) {
  if (!def.saver_def().restore_op_name().empty()) return def.saver_def();
  if (!graph.FindNode("save/restore_all") || !graph.FindNode("save/Const"))
    return std::nullopt;
  tensorflow::SaverDef saver;
  saver.set_filename_tensor_name("save/Const:0");
  saver.set_restore_op_name("save/restore_all");
  return saver;
}

}  // namespace

absl::StatusOr<MetaGraphDef*> ChooseMetaGraph(
    tensorflow::SavedModel& saved, const std::vector<std::string>& tags,
    Model& model) {
  std::vector<std::string>& sets = model.tag_sets;
  for (const MetaGraphDef& def : saved.meta_graphs())
    sets.push_back(TagSet(def.meta_info_def().tags()));
  if (sets.empty()) return InvalidArgument("it holds no graph");
  std::string wanted = TagSet(tags);
  if (tags.empty()) wanted = sets.size() == 1 ? sets[0] : "serve";
  const auto found = std::ranges::find(sets, wanted);
  if (found == sets.end()) {
    return NotFound("none of its graphs is tagged '", wanted,
                    "'; set --tags to one of '", absl::StrJoin(sets, "', '"),
                    "'");
  }
  MetaGraphDef& def =
      *saved.mutable_meta_graphs(static_cast<int>(found - sets.begin()));
  const auto& own = def.meta_info_def().tags();
  model.tags.assign(own.begin(), own.end());
  return &def;
}

absl::Status PlanLoading(const MetaGraphDef& def, const fs::path& file,
                         const std::string& checkpoint, Model& model) {
  const bool is_saved_model = model.format == "saved_model";
  Paths& assets = model.assets;
  if (is_saved_model) {
    ASSIGN_OR_RETURN(assets, AssetPaths(def, file.parent_path()));
  }

  const std::optional<tensorflow::SaverDef> saver = FindSaver(def, model.graph);
  if (!checkpoint.empty()) {
    if (!saver) {
      return InvalidArgument(
          "it has no saver to restore a checkpoint with; leave out "
          "--checkpoint");
    }
    model.checkpoint = FindCheckpoint(checkpoint).value_or("");
    if (model.checkpoint.empty()) {
      return NotFound("there is no checkpoint '", checkpoint,
                      "'; --checkpoint takes what comes before '.index' in "
                      "the name of its index file");
    }
  } else if (saver) {
    model.checkpoint = OwnCheckpoint(file, model.format);
  }
  model.has_saver = static_cast<bool>(saver);
  if (saver && !model.checkpoint.empty()) {
    Paths paths = assets;
    paths[saver->filename_tensor_name()] = model.checkpoint;
    model.load_steps.push_back(
        {absl::StrCat("restore the checkpoint '", model.checkpoint, "'"),
         saver->restore_op_name(), std::move(paths),
         /*restores_checkpoint=*/true});
  }

  if (const std::string init = InitOp(def); is_saved_model && !init.empty()) {
    model.load_steps.push_back(
        {absl::StrCat("run the model's init op '", init, "'"), init, assets});
  } else {
    const auto& nodes =
        Collection(def, "table_initializer").node_list().value();
    model.table_initialisers.assign(nodes.begin(), nodes.end());
  }

  for (const std::string& bytes :
       Collection(def, "queue_runners").bytes_list().value()) {
    tensorflow::QueueRunnerDef runner;
    if (!runner.ParseFromString(bytes))
      return InvalidArgument("its list of queue runners is damaged");
    model.queue_runners.push_back(
        {runner.queue_name(),
         {runner.enqueue_op_name().begin(), runner.enqueue_op_name().end()},
         runner.close_op_name()});
  }
  return absl::OkStatus();
}

}  // namespace stepscope
