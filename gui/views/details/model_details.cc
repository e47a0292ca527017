#include "gui/views/details/model_details.h"

#include <QtCore/QBuffer>
#include <QtGui/QImage>
#include <QtGui/QPainter>
#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "gui/models/text.h"
#include "gui/views/details/details_html.h"
#include "gui/views/widgets/theme.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/trace/input_name.h"

namespace stepscope::gui {
namespace {

QString Number(double value) { return QString::number(value, 'g', 4); }

QString HistogramHtml(const proto::WeightSummary& weight) {
  constexpr int kBinWidth = 7;
  constexpr int kHeight = 40;
  QImage image(kBinWidth * weight.histogram_size(), kHeight,
               QImage::Format_ARGB32);
  image.fill(Qt::transparent);
  {
    QPainter painter(&image);
    const double most =
        std::max<double>(std::ranges::max(weight.histogram()), 1);
    for (int bin = 0; bin < weight.histogram_size(); ++bin) {
      // A bin that is not empty stays visible.
      const int height = static_cast<int>(
          std::ceil((kHeight - 1) * weight.histogram(bin) / most));
      painter.fillRect(bin * kBinWidth, kHeight - 1 - height, kBinWidth - 1,
                       height, Theme().accent);
    }
    painter.fillRect(0, kHeight - 1, image.width(), 1, Theme().border);
  }
  QBuffer png;
  png.open(QIODevice::WriteOnly);
  image.save(&png, "PNG");
  return "<div class='line'><img src='data:image/png;base64," +
         png.data().toBase64() + "'></div>";
}

QString WeightHtml(const proto::WeightSummary& weight) {
  // Fewer values are clearer as they are than as a histogram.
  constexpr int64_t kFewValues = 6;
  QString html = Link(ToQt(weight.tensor().name()), {});
  if (!weight.fault().empty())
    return html + Muted("Unknown: " + ToQt(weight.fault()));
  html += Remarked(ToHtml(ToQt(TensorLabel(weight.tensor().dtype(),
                                           weight.tensor().shape()))),
                   BytesText(weight.bytes()));
  int64_t count = weight.not_finite();
  for (const int64_t in_bin : weight.histogram()) count += in_bin;
  if (count <= kFewValues || weight.histogram().empty())
    return html + Muted(ToQt(weight.preview()));
  if (weight.least() < weight.most()) html += HistogramHtml(weight);
  QStringList lines = {Number(weight.least()) + " to " + Number(weight.most()) +
                       ", mean " + Number(weight.mean())};
  if (weight.zeros() > 0)
    lines.append(
        ToQt(FormatShare(static_cast<double>(weight.zeros()) / count)) +
        " are zero");
  if (weight.not_finite() > 0)
    lines.append(QString("%1 are NaN or infinite").arg(weight.not_finite()));
  return html + Muted(lines.join('\n'));
}

QString WatchLine(const proto::WatchedTensor& watched) {
  // The positions in the result of DebugNumericSummary.
  enum { kLeast = 8, kMost = 9, kMean = 10 };
  QString line = Counted(watched.nan_count(), "NaN");
  const absl::StatusOr<Tensor> result =
      TensorFromProto(watched.result(), DefaultAllocator());
  if (watched.debug_op() != "DebugNumericSummary" || !result.ok() ||
      result->dtype() != DType::kFloat64 || result->num_elements() <= kMean)
    return line;
  const auto values = result->values<double>();
  return Number(values[kLeast]) + " to " + Number(values[kMost]) + ", mean " +
         Number(values[kMean]) + ", " + line;
}

}  // namespace

QString ModelNodeHtml(const ModelGraph& model, const proto::OutlineNode& node) {
  QString inputs;
  for (const std::string& input :
       node.inputs() | std::views::take(kMaxListedLines)) {
    const auto [name, port] = SplitInputName(input);
    inputs += Link(ToQt(name), {}) +
              Muted(port < 0 ? "only waited for" : model.TypeOf(input));
  }
  QStringList outputs;
  for (const proto::TracedTensor& output : node.outputs())
    outputs.append(TypeLabel(output));
  return Section("Unsupported",
                 node.is_unsupported()
                     ? Lines({"Stepscope lacks this op. A step that does not "
                              "need the node can still run."})
                     : QString()) +
         Section("Inputs", inputs) + Section("Outputs", Lines(outputs)) +
         Section("Asks for", node.device().empty()
                                 ? QString()
                                 : Lines({ToQt(node.device())}));
}

QString DescriptionHtml(const proto::NodeDescription* description) {
  if (description == nullptr) return {};
  QString attributes;
  for (const auto& attribute :
       description->attributes() | std::views::take(kMaxListedLines))
    attributes += "<div class='line'><span class='muted'>" +
                  ToHtml(ToQt(attribute.name())) + "</span> " +
                  ToHtml(ToQt(attribute.value())) + "</div>";
  QString weights;
  for (const proto::WeightSummary& weight : description->weights())
    weights += WeightHtml(weight);
  return Section("Weights", weights) + Section("Attributes", attributes);
}

QString WatchedHtml(const RunAnalysis& run, const QString& node) {
  QStringList lines;
  const std::string name = node.toStdString();
  for (const proto::WatchedTensor& watched : run.source->watched().tensors()) {
    if (watched.node() == name) lines.append(WatchLine(watched));
  }
  return Section("Watched in the first step", Lines(lines));
}

QString ModelHtml(const ModelGraph& model) {
  std::map<QString, const proto::OutlineNode*> unsupported;
  for (const proto::OutlineNode& node : model.outline->nodes()) {
    if (node.is_unsupported() && !node.is_outside_signature() &&
        unsupported.size() < kMaxListedLines)
      unsupported.try_emplace(ToQt(node.op()), &node);
  }
  QString html;
  for (const auto& [op, node] : unsupported)
    html += Lines({op}) + Link(ToQt(node->name()), {});
  return Muted(
             "Select a node to see its shapes, its attributes and its "
             "weights.") +
         Section("Ops that Stepscope lacks", html);
}

}  // namespace stepscope::gui
