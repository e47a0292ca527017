#include "runtime/runner/invented_text.h"

#include <algorithm>
#include <deque>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "proto/tensorflow/example.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/kernels/image/image_encoder.h"
#include "runtime/kernels/signal/wav_encoder.h"
#include "runtime/ops/registry.h"
#include "runtime/ops/traits_of.h"
#include "runtime/runner/flat_graph.h"

namespace stepscope {
namespace {

using Strings = std::vector<std::string>;
using Text = absl::StatusOr<std::string>;

constexpr int kImageSide = 224;
constexpr int kSampleRate = 16'000;
constexpr int kWordsInSentence = 12;
// The length of a feature whose length varies. Many models declare an optional
// scalar in that way, and fail on more values.
constexpr int kValuesInList = 1;
constexpr int64_t kMaxFeatureValues = 1 << 24;
constexpr size_t kMaxWords = 10'000;
// Bounds the recursion through records that hold records.
constexpr int kMaxDepth = 3;

// Smooth with some grain, so that it compresses about as well as a photograph.
Tensor SomeImage(std::mt19937& random) {
  std::vector<uint8_t> pixels(kImageSide * kImageSide * 3);
  const uint32_t tint = random();
  for (size_t i = 0; i < pixels.size(); ++i) {
    const size_t pixel = i / 3;
    pixels[i] = (pixel / kImageSide + pixel % kImageSide) / 3 +
                (tint >> 8 * (i % 3) & 63) + random() % 24;
  }
  return Tensor::Of<uint8_t>({kImageSide, kImageSide, 3}, pixels);
}

Text SomeWav(std::mt19937& random) {
  std::vector<float> samples(kSampleRate);
  for (float& sample : samples)
    sample = static_cast<float>(random() % 2001) / 4000 - 0.25F;
  return EncodeWav(Tensor::Of<float>({kSampleRate, 1}, samples), kSampleRate);
}

InventedText Fixed(std::string kind, std::string text) {
  return {std::move(kind),
          [text = std::move(text)](std::mt19937&) { return text; }};
}

template <typename T>
const std::vector<T>& Listed(const Node& node, std::string_view attr) {
  static const AttrValue& none = *new AttrValue;
  const AttrValue* value = node.attrs.Find(attr);
  return (value != nullptr ? *value : none).values<T>();
}

class Inventor {
 public:
  explicit Inventor(const Model& model)
      : model_(model),
        flat_(Flatten(model.graph)),
        graph_(flat_.graph),
        readers_(graph_.size()) {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      for (const Endpoint input : graph_[id].inputs)
        readers_[input.node].push_back(id);
    }
  }

  absl::StatusOr<InventedText> For(Endpoint input, int depth) const {
    bool is_split = false;
    std::vector<bool> seen(graph_.size());
    std::deque<NodeId> next;
    for (const NodeId reader : readers_[input.node]) {
      if (std::ranges::count(graph_[reader].inputs, input) > 0)
        next.push_back(reader);
    }
    for (; !next.empty() && depth <= kMaxDepth; next.pop_front()) {
      const NodeId id = next.front();
      const Node& node = graph_[id];
      if (seen[id] || flat_.is_plain_call[id] ||
          TraitsOf(node.op).Has(op_traits::kReadsOnlyShape))
        continue;
      seen[id] = true;
      const std::string_view op = node.op;
      if (op.starts_with("Parse") &&
          op.find("Example") != std::string_view::npos)
        return Examples(id, depth);
      if (op == "DecodeBase64") return InBase64(id, depth);
      if (op.starts_with("LookupTableFind"))
        return Words(VocabularyOf(node.inputs[0].node), is_split);
      if (op == "DecodePng")
        return InventedText{"PNG images", [](std::mt19937& random) {
                              return EncodePng(SomeImage(random));
                            }};
      if (op == "DecodeJpeg" || op == "DecodeImage" ||
          op == "DecodeAndCropJpeg" || op == "ExtractJpegShape")
        return InventedText{"JPEG images", [](std::mt19937& random) {
                              return EncodeJpeg(SomeImage(random),
                                                {.quality = 90});
                            }};
      if (op == "DecodeWav")
        return InventedText{"WAV files of one second", SomeWav};
      if (op == "StringToNumber") return Fixed("numbers", "1");
      if (op == "DecodeCSV") return CsvRows(node);
      if (op == "DecodeRaw" || op == "ParseTensor")
        return InvalidArgument("which holds the bytes of a tensor");
      if (TraitsOf(op).Has(op_traits::kReadsFile | op_traits::kCheckpoint))
        return InvalidArgument("which names a file");
      is_split |=
          op.starts_with("StringSplit") || op.starts_with("UnicodeDecode");
      next.insert(next.end(), readers_[id].begin(), readers_[id].end());
    }
    return Words({}, is_split);
  }

 private:
  // Returns the strings of a constant, or none.
  Strings StringsOf(Endpoint tensor) const {
    const std::optional<NodeId> constant = flat_.WeightOf(tensor.node);
    for (const Literal& literal :
         constant ? Listed<Literal>(graph_[*constant], "value")
                  : std::vector<Literal>()) {
      const absl::StatusOr<Tensor> value =
          literal.dtype() == DType::kString
              ? literal.ToTensor(DefaultAllocator())
              : Tensor();
      if (!value.ok() || !value->has_value()) continue;
      const auto strings = value->values<std::string>().subspan(0, kMaxWords);
      return {strings.begin(), strings.end()};
    }
    return {};
  }

  // Returns the keys that fill a table, if they are in the graph or in an
  // asset.
  Strings VocabularyOf(NodeId table) const {
    for (const NodeId user : readers_[table]) {
      const Node& node = graph_[user];
      if (node.inputs.size() < 2) continue;
      if (node.op.starts_with("InitializeTableFromTextFile"))
        return LinesOfAsset(node.inputs[1]);
      if (node.op.starts_with("InitializeTable") ||
          node.op.starts_with("LookupTableImport"))
        return StringsOf(node.inputs[1]);
    }
    return {};
  }

  Strings LinesOfAsset(Endpoint name) const {
    // TensorFlow 2 passes an asset's path through a variable.
    const NodeId source = flat_.WeightOf(name.node).value_or(name.node);
    auto asset = model_.assets.find(graph_.TensorName({source, 0}));
    for (const NodeId user : readers_[source]) {
      if (asset == model_.assets.end() &&
          TraitsOf(graph_[user].op).Has(op_traits::kAssignment))
        asset =
            model_.assets.find(graph_.TensorName(graph_[user].inputs.back()));
    }
    if (asset == model_.assets.end()) return {};
    Strings lines;
    const std::string text = ReadFile(asset->second).value_or("");
    for (const std::string_view line :
         absl::StrSplit(text, absl::ByAnyChar("\r\n"), absl::SkipEmpty())) {
      if (lines.size() < kMaxWords)
        lines.emplace_back(line.substr(0, line.find('\t')));
    }
    return lines;
  }

  static InventedText Words(Strings words, bool as_sentences) {
    std::erase(words, "");
    const std::string_view source =
        words.empty() ? "common words" : "words from the model's vocabulary";
    if (words.empty())
      words = absl::StrSplit(
          "the of and to in is was for on that with as it by at from this are "
          "be or",
          ' ');
    return {absl::StrCat(as_sentences ? "sentences of " : "", source),
            [words = std::move(words), as_sentences](std::mt19937& random) {
              Strings chosen(as_sentences ? kWordsInSentence : 1);
              for (std::string& word : chosen)
                word = words[random() % words.size()];
              return absl::StrJoin(chosen, " ");
            }};
  }

  static InventedText CsvRows(const Node& node) {
    const std::vector<int64_t>& selected = Listed<int64_t>(node, "select_cols");
    const int64_t fields =
        selected.empty()
            ? std::ssize(node.inputs) - 1
            : std::clamp<int64_t>(selected.back(), 0, kMaxWords) + 1;
    const Strings& delimiter = Listed<std::string>(node, "field_delim");
    return Fixed("CSV rows",
                 absl::StrJoin(Strings(fields, "1"),
                               delimiter.empty() ? "," : delimiter[0]));
  }

  absl::StatusOr<InventedText> InBase64(NodeId decoder, int depth) const {
    ASSIGN_OR_RETURN(const InventedText inner, For({decoder, 0}, depth + 1));
    return InventedText{inner.kind + " in base64",
                        [make = inner.make](std::mt19937& random) -> Text {
                          ASSIGN_OR_RETURN(const std::string bytes,
                                           make(random));
                          return absl::WebSafeBase64Escape(bytes);
                        }};
  }

  struct Feature {
    std::string key;
    DType dtype;
    int64_t count;
    // The parser's output that holds the values.
    int output;
    InventedText text;
  };

  absl::StatusOr<std::vector<Feature>> FeaturesOf(const Node& parser) const {
    const auto& sparse = Listed<DType>(parser, "sparse_types");
    const auto& dense = Listed<DType>(parser, "Tdense");
    const auto& shapes = Listed<Shape>(parser, "dense_shapes");
    const auto& ragged = Listed<DType>(parser, "ragged_value_types");
    const size_t count = sparse.size() + dense.size() + ragged.size();
    // Each version has the keys in this order: sparse, dense and ragged.
    Strings keys = Listed<std::string>(parser, "sparse_keys");
    std::ranges::copy(Listed<std::string>(parser, "dense_keys"),
                      std::back_inserter(keys));
    for (size_t input = 2; input < parser.inputs.size() && keys.size() < count;
         ++input)
      std::ranges::move(StringsOf(parser.inputs[input]),
                        std::back_inserter(keys));
    if (keys.size() != count || shapes.size() != dense.size() || count == 0)
      return InvalidArgument("whose features the graph does not list");
    std::vector<Feature> features;
    const auto add = [&](DType dtype, int64_t values, size_t output) {
      features.push_back(
          {keys[features.size()], dtype, values, static_cast<int>(output)});
    };
    for (size_t i = 0; i < sparse.size(); ++i)
      add(sparse[i], kValuesInList, sparse.size() + i);
    for (size_t i = 0; i < dense.size(); ++i) {
      Shape shape = shapes[i];
      if (shape.rank() > 0 && shape[0] == kUnknownDim) shape[0] = kValuesInList;
      add(dense[i],
          std::clamp<int64_t>(shape.num_elements(), 0, kMaxFeatureValues),
          3 * sparse.size() + i);
    }
    for (size_t i = 0; i < ragged.size(); ++i)
      add(ragged[i], kValuesInList, 3 * sparse.size() + dense.size() + i);
    return features;
  }

  absl::StatusOr<InventedText> Examples(NodeId parser, int depth) const {
    ASSIGN_OR_RETURN(std::vector<Feature> features, FeaturesOf(graph_[parser]));
    for (Feature& feature : features) {
      if (feature.dtype != DType::kString) continue;
      ASSIGN_OR_RETURN(feature.text, For({parser, feature.output}, depth + 1));
    }
    return InventedText{
        "tf.Example records",
        [features = std::move(features)](std::mt19937& random) -> Text {
          tensorflow::Example example;
          for (const Feature& feature : features) {
            tensorflow::Feature& values =
                (*example.mutable_features()->mutable_feature())[feature.key];
            for (int64_t i = 0; i < feature.count; ++i) {
              if (feature.dtype == DType::kString) {
                ASSIGN_OR_RETURN(*values.mutable_bytes_list()->add_value(),
                                 feature.text.make(random));
              } else if (feature.dtype == DType::kInt64) {
                values.mutable_int64_list()->add_value(random() % 2);
              } else {
                values.mutable_float_list()->add_value(
                    static_cast<float>(random() % 1000 + 1) / 1001);
              }
            }
          }
          return example.SerializeAsString();
        }};
  }

  const Model& model_;
  const FlatGraph flat_;
  const Graph& graph_;
  std::vector<std::vector<NodeId>> readers_;
};

}  // namespace

absl::StatusOr<InventedText> InventText(const Model& model, Endpoint input) {
  return Inventor(model).For(input, 0);
}

}  // namespace stepscope
