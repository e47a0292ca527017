#include "runtime/formats/model.h"

#include <filesystem>

#include "proto/tensorflow/saved_model.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/formats/graph_def.h"
#include "runtime/formats/model_kind.h"
#include "runtime/formats/model_meta_graph.h"
#include "runtime/formats/model_objects.h"
#include "runtime/formats/model_paths.h"
#include "runtime/formats/model_signatures.h"
#include "runtime/formats/model_text.h"
#include "runtime/formats/model_wire.h"
#include "runtime/formats/sha256.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

absl::Status ParseBinary(std::string_view bytes,
                         google::protobuf::Message& message) {
  const std::string_view type = message.GetDescriptor()->name();
  const WireScan scan = ScanWire(bytes, *message.GetDescriptor());
  switch (scan.fault) {
    case WireFault::kTruncated:
      return InvalidArgument(
          "it is a truncated ", type, ", which ends after ", bytes.size(),
          " bytes in the middle of a record; copy or download it again");
    case WireFault::kDamaged:
      return InvalidArgument(
          "it is a damaged ", type, ", which cannot be read from byte ",
          scan.fault_offset, " on; copy it again, in binary mode");
    case WireFault::kTooDeep:
      return InvalidArgument("its messages are nested more than ",
                             kMaxMessageDepth, " deep");
    case WireFault::kNone:
      break;
  }
  if (message.ParseFromString(bytes)) return absl::OkStatus();
  return InvalidArgument("it is a damaged ", type,
                         "; copy it again, in binary mode");
}

class Loader {
 public:
  Loader(const ModelChoices& choices, Allocator& allocator)
      : choices_(choices), allocator_(allocator) {}

  absl::StatusOr<Model> Load(const fs::path& path) {
    ASSIGN_OR_RETURN(const fs::path first, FindGraphFile(path));
    RETURN_IF_ERROR(Read(first));
    // Only its content tells that a file merely belongs to a model.
    if (kind_ == FileKind::kUnknown || kind_ == FileKind::kCheckpoint) {
      if (const auto saved_model = SavedModelIn(first.parent_path())) {
        RETURN_IF_ERROR(Read(*saved_model));
      } else if (kind_ == FileKind::kCheckpoint) {
        ASSIGN_OR_RETURN(const fs::path graph, MetaGraphOfCheckpoint(first));
        RETURN_IF_ERROR(Read(graph));
      }
    }
    ASSIGN_OR_RETURN(tensorflow::MetaGraphDef * def, Parse());
    model_.name = model_.format == "saved_model"
                      ? FolderTitle(file_.parent_path())
                      : file_.filename().native();
    if (def->graph_def().node().empty())
      return InvalidArgument("the graph has no nodes");
    CompleteFromObjects(*def, model_.notes);
    RETURN_IF_ERROR(ImportGraphDef(def->graph_def(), allocator_, model_.graph));
    if (choices_.keep_graph_def)
      model_.graph_def = def->graph_def().SerializeAsString();
    model_.file = file_;
    ImportSignatures(*def, model_);
    RETURN_IF_ERROR(ChooseSignature(choices_.signature, model_));
    if (choices_.guess_signature) GuessSignature(model_);
    RETURN_IF_ERROR(PlanLoading(*def, file_, choices_.checkpoint, model_));
    return std::move(model_);
  }

  // Returns the file that was read last, if any.
  const fs::path& file() const { return file_; }

 private:
  // Says better than ReadFile what is wrong with a file that is meant as a
  // model.
  absl::Status Read(const fs::path& file) {
    file_ = file;
    std::error_code error;
    // A model is hashed again for each run, which a pipe does not allow.
    if (fs::is_other(file, error))
      return InvalidArgument("it is not a regular file");
    const uintmax_t size = fs::file_size(file, error);
    if (error) return {absl::ErrnoToStatusCode(error.value()), error.message()};
    if (size == 0) return InvalidArgument("the file is empty");
    if (size > kMaxFileBytes) {
      return InvalidArgument("it has ", size,
                             " bytes, and a graph must be under 2 GiB");
    }
    ASSIGN_OR_RETURN(bytes_, ReadFile(file));
    kind_ = IdentifyFile(bytes_, file.filename().native());
    return absl::OkStatus();
  }

  // A SavedModel holds MetaGraphs and a MetaGraph holds a GraphDef, so every
  // format is parsed into a part of `saved_`.
  absl::StatusOr<tensorflow::MetaGraphDef*> Parse() {
    switch (kind_) {
      case FileKind::kSavedModel:
      case FileKind::kSavedModelText:
        model_.format = "saved_model";
        RETURN_IF_ERROR(ParseInto(saved_, kind_ == FileKind::kSavedModelText));
        return ChooseMetaGraph(saved_, choices_.tags, model_);
      case FileKind::kMetaGraph:
      case FileKind::kMetaGraphText:
        model_.format = "metagraph";
        RETURN_IF_ERROR(ParseInto(*saved_.add_meta_graphs(),
                                  kind_ == FileKind::kMetaGraphText));
        break;
      case FileKind::kGraphDef:
      case FileKind::kGraphDefText:
        model_.format =
            kind_ == FileKind::kGraphDef ? "graphdef" : "graphdef_text";
        RETURN_IF_ERROR(
            ParseInto(*saved_.add_meta_graphs()->mutable_graph_def(),
                      kind_ == FileKind::kGraphDefText));
        break;
      default:
        return WrongKindError(kind_);
    }
    if (!choices_.tags.empty()) {
      return InvalidArgument(
          "it is not a SavedModel, so it has one graph; leave out --tags");
    }
    return saved_.mutable_meta_graphs(0);
  }

  // Frees the bytes before the constants are copied, to lower the peak of
  // memory.
  absl::Status ParseInto(google::protobuf::Message& message, bool is_text) {
    RETURN_IF_ERROR(is_text ? ParseTextModel(bytes_, message)
                            : ParseBinary(bytes_, message));
    model_.is_text = is_text;
    model_.content_hash = Sha256(bytes_);
    std::string().swap(bytes_);
    return absl::OkStatus();
  }

  const ModelChoices& choices_;
  Allocator& allocator_;
  fs::path file_;
  std::string bytes_;
  FileKind kind_ = FileKind::kUnknown;
  tensorflow::SavedModel saved_;
  Model model_;
};

}  // namespace

absl::StatusOr<Model> LoadModel(const std::string& path, Allocator& allocator,
                                const ModelChoices& choices) {
  Loader loader(choices, allocator);
  absl::StatusOr<Model> model = loader.Load(path);
  const std::string& file =
      loader.file().empty() ? path : loader.file().native();
  RETURN_IF_ERROR(
      WithContext(model.status(), absl::StrCat("cannot load '", file, "'")));
  return model;
}

bool IsUpToDate(const Model& model, const std::string& path,
                const ModelChoices& choices) {
  // The path may lead to another file by now, such as a newer version's.
  const absl::StatusOr<fs::path> file = FindGraphFile(path);
  std::error_code error;
  if (!file.ok() || *file != model.file || !fs::is_regular_file(*file, error))
    return false;
  const std::string checkpoint =
      choices.checkpoint.empty()
          ? OwnCheckpoint(*file, model.format)
          : FindCheckpoint(choices.checkpoint).value_or("");
  return (!model.has_saver || checkpoint == model.checkpoint) &&
         Sha256OfFile(*file).value_or("") == model.content_hash;
}

}  // namespace stepscope
