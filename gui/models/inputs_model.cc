#include "gui/models/inputs_model.h"

#include <QtCore/QFileInfo>
#include <QtCore/QRegularExpression>
#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "daemon/client/file_feed.h"
#include "gui/models/item_roles.h"
#include "gui/models/text.h"
#include "proto/stepscope/inspector.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/profile/report/labels.h"

namespace stepscope::gui {
namespace {

QString ShapeText(const tensorflow::TensorShapeProto& shape) {
  if (shape.unknown_rank()) return "unknown";
  QStringList sizes;
  for (const auto& dim : shape.dim()) {
    sizes.append(dim.size() < 0 ? "?" : QString::number(dim.size()));
  }
  return sizes.isEmpty() ? "scalar" : sizes.join(',');
}

// Takes "1,8,3", "1x8x3", "[1, 8, 3]", "(8,)" and "scalar".
absl::StatusOr<tensorflow::TensorShapeProto> ParseShape(const Input& input) {
  tensorflow::TensorShapeProto shape;
  if (input.shape == "scalar") return shape;
  const QRegularExpression separators(R"([\s,x×()\[\]]+)");
  for (const QString& part :
       input.shape.split(separators, Qt::SkipEmptyParts)) {
    bool is_number = false;
    const int64_t size = part.toLongLong(&is_number);
    if (!is_number || size < 0) {
      return InvalidArgument(
          "input '", input.name.toStdString(), "': '", part.toStdString(),
          "' is not a size; give a whole number for each dimension, as in "
          "1,224,224,3");
    }
    shape.add_dim()->set_size(size);
  }
  return shape;
}

absl::Status CheckShape(const Input& input) {
  if (input.shape.isEmpty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const tensorflow::TensorShapeProto shape, ParseShape(input));
  const auto fits = [](const QString& size, const QString& declared) {
    return declared == size || (declared == "?" && size != "scalar");
  };
  if (input.declared_shape == "unknown" ||
      std::ranges::equal(ShapeText(shape).split(','),
                         input.declared_shape.split(','), fits))
    return absl::OkStatus();
  return InvalidArgument("input '", input.name.toStdString(), "': the shape ",
                         input.shape.toStdString(),
                         " does not fit the model's, which is ",
                         input.declared_shape.toStdString());
}

template <typename T>
bool ParseElement(const std::string& text, T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    value = text;
    return true;
  } else if constexpr (std::is_same_v<T, bool>) {
    return absl::SimpleAtob(text, &value);
  } else if constexpr (std::is_integral_v<T>) {
    std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t> wide = 0;
    if (!absl::SimpleAtoi(text, &wide) || !std::in_range<T>(wide)) return false;
    value = static_cast<T>(wide);
    return true;
  } else {
    double wide = 0;
    if (!absl::SimpleAtod(text, &wide)) return false;
    value = static_cast<T>(wide);
    return true;
  }
}

template <typename T>
absl::StatusOr<Tensor> Filled(const Input& input, const Shape& shape) {
  T value{};
  if (!ParseElement(input.constant.toStdString(), value)) {
    return InvalidArgument("input '", input.name.toStdString(), "': '",
                           input.constant.toStdString(),
                           "' is not a value of type ",
                           input.dtype.toStdString());
  }
  // It must fit in one message.
  constexpr int64_t kMaxBytes = int64_t{1} << 30;
  double bytes = sizeof(T);
  for (int axis = 0; axis < shape.rank(); ++axis)
    bytes *= static_cast<double>(shape[axis]);
  if (bytes > kMaxBytes) {
    return InvalidArgument(
        "input '", input.name.toStdString(),
        "': a constant may take 1 GiB at most; use a smaller shape");
  }
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Create(kDTypeOf<T>, shape));
  std::ranges::fill(tensor.mutable_values<T>(), value);
  return tensor;
}

absl::StatusOr<Tensor> ConstantOf(Input input) {
  // A dimension that neither the model nor the user has given is 1.
  if (input.shape.isEmpty() && input.declared_shape != "unknown")
    input.shape = QString(input.declared_shape).replace('?', '1');
  ASSIGN_OR_RETURN(const tensorflow::TensorShapeProto sizes, ParseShape(input));
  ASSIGN_OR_RETURN(const Shape shape, ShapeFromProto(sizes));
  return VisitDType(
      kAllTypes, DTypeFromProto(static_cast<tensorflow::DataType>(input.type)),
      [&]<typename T>() { return Filled<T>(input, shape); });
}

QVariant ShapeData(const Input& input, int role) {
  if (!input.file.isEmpty()) {
    return role == Qt::DisplayRole ? "as in the file" : QVariant();
  }
  const absl::Status status = CheckShape(input);
  switch (role) {
    case Qt::DisplayRole:
    case Qt::EditRole:
      return input.shape.isEmpty() ? input.declared_shape : input.shape;
    case Qt::ToolTipRole:
      return PlainToolTip(status.ok()
                              ? "The model declares " + input.declared_shape
                              : ToQt(status.message()));
    case kFieldKindRole:
      return static_cast<int>(FieldKind::kText);
    case kCheckRole:
      return QVariant::fromValue(
          TextCheck{[typed = input](const QString& text) mutable {
            typed.shape =
                text.trimmed() == typed.declared_shape ? "" : text.trimmed();
            return ToQt(CheckShape(typed).message());
          }});
    case kFieldStateRole:
      if (!status.ok()) return static_cast<int>(FieldState::kInvalid);
      return static_cast<int>(input.shape.isEmpty() ? FieldState::kDefault
                                                    : FieldState::kChanged);
    default:
      return {};
  }
}

QVariant ValuesData(const Input& input, int role) {
  const bool random = input.file.isEmpty() && input.constant.isEmpty();
  const QString constant =
      input.constant.isEmpty() ? QString() : "all " + input.constant;
  switch (role) {
    case Qt::DisplayRole:
      return random ? "random" : QFileInfo(input.file).fileName() + constant;
    case Qt::ToolTipRole:
      return PlainToolTip(random ? "Seeded random values"
                          : input.stored != nullptr
                              ? "The values that the run had from " + input.file
                              : input.file + constant);
    case kFieldKindRole:
      return static_cast<int>(FieldKind::kEnum);
    case kFieldStateRole:
      return static_cast<int>(random ? FieldState::kDefault
                                     : FieldState::kChanged);
    default:
      return {};
  }
}

}  // namespace

Input InputFor(const proto::TensorSpec& tensor) {
  return {.name = ToQt(tensor.key().empty() ? tensor.name() : tensor.key()),
          .dtype = ToQt(DTypeLabel(tensor.dtype())),
          .declared_shape = ShapeText(tensor.shape()),
          .type = tensor.dtype()};
}

QString FaultOf(const Input& input) {
  absl::Status status = CheckShape(input);
  if (!input.constant.isEmpty()) {
    Input scalar = input;
    scalar.shape = "scalar";
    status.Update(ConstantOf(scalar).status());
  }
  return ToQt(status.message());
}

void InputsModel::SetModel(const proto::ModelInfo& model) {
  std::vector<Input> inputs;
  for (const proto::TensorSpec& input : model.inputs())
    inputs.push_back(InputFor(input));
  SetInputs(std::move(inputs));
}

void InputsModel::SetInputs(std::vector<Input> inputs) {
  beginResetModel();
  inputs_ = std::move(inputs);
  endResetModel();
}

void InputsModel::SetFile(int row, const QString& path) {
  inputs_[row].file = path;
  inputs_[row].stored = nullptr;
  inputs_[row].constant.clear();
  Q_EMIT dataChanged(index(row, kShape), index(row, kValues));
}

void InputsModel::SetConstant(int row, const QString& value) {
  inputs_[row].file.clear();
  inputs_[row].stored = nullptr;
  inputs_[row].constant = value;
  Q_EMIT dataChanged(index(row, kShape), index(row, kValues));
}

int InputsModel::RowNamedIn(const QString& message) const {
  // An op's error ends with a list of all that was fed.
  const QString cause = message.section("; the step was fed", 0, 0);
  const auto found = std::ranges::find_if(inputs_, [&](const Input& input) {
    const QString node = input.name.section(':', 0, 0);
    return cause.contains('\'' + node + '\'') ||
           cause.contains('\'' + node + ':') ||
           (!input.file.isEmpty() && cause.contains(input.file));
  });
  return found == inputs_.end() ? -1
                                : static_cast<int>(found - inputs_.begin());
}

int InputsModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(inputs_.size());
}

int InputsModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : kColumnCount;
}

Qt::ItemFlags InputsModel::flags(const QModelIndex& index) const {
  const bool editable =
      index.column() == kShape && inputs_[index.row()].file.isEmpty();
  return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsEditable,
                                                   editable);
}

QVariant InputsModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Input& input = inputs_[index.row()];
  if (index.column() == kShape) return ShapeData(input, role);
  if (index.column() == kValues) return ValuesData(input, role);
  QString label = input.name + "  " + input.dtype;
  if (role == Qt::DisplayRole) return label;
  if (role == Qt::ToolTipRole) return PlainToolTip(label);
  return {};
}

QVariant InputsModel::headerData(int section, Qt::Orientation orientation,
                                 int role) const {
  if (orientation != Qt::Horizontal || role != Qt::DisplayRole) return {};
  return QStringList{"Input", "Shape", "Values"}.value(section);
}

bool InputsModel::setData(const QModelIndex& index, const QVariant& value,
                          int role) {
  if (role != Qt::EditRole || !flags(index).testFlag(Qt::ItemIsEditable)) {
    return false;
  }
  Input& input = inputs_[index.row()];
  input.shape = value.toString().trimmed();
  if (input.shape == input.declared_shape) input.shape.clear();
  Q_EMIT dataChanged(index, index);
  return true;
}

absl::Status AddFeeds(const std::vector<Input>& inputs,
                      proto::RunModelRequest& request) {
  for (const Input& input : inputs) {
    if (input.file.isEmpty() && input.shape.isEmpty() &&
        input.constant.isEmpty())
      continue;
    proto::Feed& feed = *request.add_feeds();
    feed.set_name(input.name.toStdString());
    if (input.stored != nullptr) {
      *feed.mutable_value() = *input.stored;
      feed.set_file_name(QFileInfo(input.file).fileName().toStdString());
    } else if (!input.constant.isEmpty()) {
      ASSIGN_OR_RETURN(const Tensor value, ConstantOf(input));
      TensorToProto(value, *feed.mutable_value());
      feed.set_file_name("all " + input.constant.toStdString());
    } else if (input.file.isEmpty()) {
      ASSIGN_OR_RETURN(*feed.mutable_random_shape(), ParseShape(input));
    } else {
      RETURN_IF_ERROR(ReadFeedFile(input.file.toStdString(), feed));
      request.add_input_files(CanonicalPath(input.file.toStdString()));
      feed.set_file_name(QFileInfo(input.file).fileName().toStdString());
    }
  }
  return absl::OkStatus();
}

}  // namespace stepscope::gui
