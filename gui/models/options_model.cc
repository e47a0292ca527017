#include "gui/models/options_model.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"
#include "gui/models/byte_size.h"
#include "gui/models/option_list.h"
#include "gui/models/text.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/options/option_paths.h"
#include "runtime/options/options_file.h"

namespace stepscope::gui {
namespace {

// Whether `path` is the field's own, or that of an entry of it.
bool Covers(const OptionField& field, const QString& path) {
  return path == field.path ||
         (field.kind == FieldKind::kList && path.startsWith(field.path + '.'));
}

absl::Status SetFromText(const OptionField& field, const QString& text,
                         proto::Options& options) {
  return SetOption(
      options, field.path.toStdString(),
      (field.kind == FieldKind::kBytes ? ExpandByteSize(text) : text)
          .toStdString());
}

}  // namespace

OptionsModel::OptionsModel() : options_(std::make_unique<proto::Options>()) {}

OptionsModel::~OptionsModel() = default;

void OptionsModel::SetOptions(const proto::Options& options) {
  *options_ = options;
  invalid_.clear();
  Commit();
}

absl::Status OptionsModel::Open(Part part, const QString& path) {
  const auto read = part == Part::kConfig       ? ReadConfigFile
                    : part == Part::kRunOptions ? ReadRunOptionsFile
                                                : ReadCallableFile;
  RETURN_IF_ERROR(read(path.toStdString(), *options_));
  invalid_.clear();
  Commit();
  return absl::OkStatus();
}

absl::Status OptionsModel::Save(Part part, const QString& path,
                                OptionsFormat format) const {
  if (const QString error = FirstError(); !error.isEmpty())
    return InvalidArgument(error.toStdString());
  return WriteFile(path.toStdString(),
                   SerializeOptions(*options_, part, format));
}

QString OptionsModel::Text(Part part) const {
  return ToQt(SerializeOptions(*options_, part, OptionsFormat::kText));
}

absl::Status OptionsModel::SetText(Part part, const QString& text) {
  const auto parse = part == Part::kConfig       ? ParseConfig
                     : part == Part::kRunOptions ? ParseRunOptions
                                                 : ParseCallable;
  RETURN_IF_ERROR(parse(text.toStdString(), "text", *options_));
  invalid_.clear();
  Commit();
  return absl::OkStatus();
}

QString OptionsModel::ToPython() const {
  return ToQt(OptionsToPython(*options_));
}

absl::Status OptionsModel::Pin(const QString& scope, const QString& device) {
  const OptionField& pins = FieldAt(IndexOf("stepscope.pin", kValue));
  QList<QStringList> rows = ReadList(*options_, pins);
  rows.removeIf([&](const QStringList& row) {
    return row[0].section('=', 0, -2) == scope;
  });
  if (!device.isEmpty()) rows.append({scope + '=' + device});
  proto::Options pinned = *options_;
  RETURN_IF_ERROR(WriteList(pins, rows, pinned));
  const auto& counts = pinned.config().device_count();
  const int cpus = counts.contains("CPU") ? counts.at("CPU") : 1;
  if (const int index = device.section(':', 1).toInt();
      device.startsWith("CPU:") && index >= cpus)
    RETURN_IF_ERROR(
        SetOption(pinned, "device_count.CPU", std::to_string(index + 1)));
  *options_ = std::move(pinned);
  Commit();
  return absl::OkStatus();
}

void OptionsModel::Watch(const QString& node) {
  auto& watches = *options_->mutable_run_options()
                       ->mutable_debug_options()
                       ->mutable_debug_tensor_watch_opts();
  if (std::ranges::count(watches, node.toStdString(),
                         &tensorflow::DebugTensorWatch::node_name) > 0)
    return;
  tensorflow::DebugTensorWatch& watch = *watches.Add();
  watch.set_node_name(node.toStdString());
  watch.add_debug_ops("DebugNumericSummary");
  Commit();
}

void OptionsModel::Undo() {
  if (!CanUndo()) return;
  --position_;
  Restore();
}

void OptionsModel::Redo() {
  if (!CanRedo()) return;
  ++position_;
  Restore();
}

void OptionsModel::Restore() {
  CHECK(options_->ParseFromString(history_[position_].options));
  invalid_ = history_[position_].invalid;
  Announce();
}

QString OptionsModel::FieldNamedIn(const QString& message) const {
  QString longest;
  for (const OptionField& field : schema_) {
    if (field.kind == FieldKind::kGroup || field.path.size() <= longest.size())
      continue;
    // Messages about RunOptions often leave out our prefix.
    const QString name = field.path.startsWith("run_options.")
                             ? field.path.section('.', 1)
                             : field.path;
    if (message.contains(name) && HasChanges(field)) longest = field.path;
  }
  return longest;
}

const OptionField& OptionsModel::FieldAt(const QModelIndex& index) const {
  return schema_[index.isValid() ? index.internalId() : 0];
}

QModelIndex OptionsModel::IndexOf(const QString& path, int column) const {
  const auto found = std::ranges::find(schema_.rbegin(), schema_.rend(), path,
                                       &OptionField::path);
  if (found == schema_.rend()) return {};
  return createIndex(found->row, column, &*found - schema_.data());
}

bool OptionsModel::IsChanged(const QModelIndex& index) const {
  return HasChanges(FieldAt(index));
}

bool OptionsModel::HasChanges(const OptionField& field) const {
  if (field.kind == FieldKind::kGroup) {
    return std::ranges::any_of(field.children, [this](int child) {
      return HasChanges(schema_[child]);
    });
  }
  return invalid_.contains(field.path) || !EditText(field).isNull();
}

void OptionsModel::Reset(const QModelIndex& index) {
  if (!index.isValid()) {
    SetOptions({});
    return;
  }
  Clear(FieldAt(index));
  Commit();
}

void OptionsModel::Clear(const OptionField& field) {
  for (const int child : field.children) Clear(schema_[child]);
  if (field.kind == FieldKind::kGroup || !HasChanges(field)) return;
  invalid_.erase(field.path);
  const absl::Status status = ClearOption(*options_, field.path.toStdString());
  if (!status.ok()) invalid_[field.path] = {.error = ToQt(status.message())};
}

absl::Status OptionsModel::SetRows(const QModelIndex& index,
                                   const QList<QStringList>& rows) {
  RETURN_IF_ERROR(WriteList(FieldAt(index), rows, *options_));
  Commit();
  return absl::OkStatus();
}

QString OptionsModel::ErrorAt(const QModelIndex& index) const {
  const auto found = invalid_.find(FieldAt(index).path);
  return found == invalid_.end() ? QString() : found->second.error;
}

QString OptionsModel::FirstError() const {
  return invalid_.empty() ? text_error_ : invalid_.begin()->second.error;
}

void OptionsModel::SetReport(std::vector<OptionOutcome> outcomes,
                             const QString& refusal) {
  outcomes_ = std::move(outcomes);
  refusal_ = refusal;
  // The value column is not refreshed, because a view would then reload an
  // editor that the user is typing in.
  Refresh(kOutcome, kOutcome);
}

const OptionOutcome* OptionsModel::OutcomeAt(const QModelIndex& index) const {
  const OptionField& field = FieldAt(index);
  if (invalid_.contains(field.path)) return nullptr;
  const OptionOutcome* worst = nullptr;
  for (const OptionOutcome& outcome : outcomes_) {
    if (!Covers(field, outcome.path)) continue;
    if (worst == nullptr || outcome.status > worst->status) worst = &outcome;
  }
  return worst;
}

QModelIndex OptionsModel::index(int row, int column,
                                const QModelIndex& parent) const {
  if (!hasIndex(row, column, parent)) return {};
  return createIndex(row, column, FieldAt(parent).children[row]);
}

QModelIndex OptionsModel::parent(const QModelIndex& child) const {
  const int parent = FieldAt(child).parent;
  if (parent <= 0) return {};
  return createIndex(schema_[parent].row, 0, parent);
}

int OptionsModel::rowCount(const QModelIndex& parent) const {
  if (parent.column() > 0) return 0;
  return static_cast<int>(FieldAt(parent).children.size());
}

int OptionsModel::columnCount(const QModelIndex& /*parent*/) const {
  return kColumnCount;
}

Qt::ItemFlags OptionsModel::flags(const QModelIndex& index) const {
  const Qt::ItemFlags flags = QAbstractItemModel::flags(index);
  const FieldKind kind = FieldAt(index).kind;
  if (index.column() != kValue || kind == FieldKind::kGroup ||
      kind == FieldKind::kList) {
    return flags;
  }
  return flags | (kind == FieldKind::kBool ? Qt::ItemIsUserCheckable
                                           : Qt::ItemIsEditable);
}

// Null if the field is not set.
QString OptionsModel::EditText(const OptionField& field) const {
  if (const auto bad = invalid_.find(field.path); bad != invalid_.end()) {
    return bad->second.text;
  }
  if (const auto set = values_.find(field.path); set != values_.end()) {
    if (field.kind == FieldKind::kBytes) return AbbreviateByteSize(set->second);
    return set->second.isEmpty() ? QString("") : set->second;
  }
  const QString prefix = field.path + '.';
  QStringList entries;
  for (auto entry = values_.lower_bound(prefix);
       entry != values_.end() && entry->first.startsWith(prefix); ++entry) {
    entries.append(entry->first.mid(prefix.size()) + ": " + entry->second);
  }
  return entries.isEmpty() ? QString() : entries.join(", ");
}

QVariant OptionsModel::ValueData(const OptionField& field, int role) const {
  if (field.kind == FieldKind::kGroup) return {};
  QString text = EditText(field);
  switch (role) {
    case Qt::DisplayRole:
      if (!text.isNull()) return text;
      return field.kind == FieldKind::kList ? "empty" : "default";
    case Qt::EditRole:
      return text;
    case Qt::CheckStateRole:
      if (field.kind != FieldKind::kBool) return {};
      return text == "true" ? Qt::Checked : Qt::Unchecked;
    case Qt::ToolTipRole:
      return PlainToolTip(text);
    case kFieldKindRole:
      return static_cast<int>(field.kind);
    case kChoicesRole:
      return field.choices;
    case kCheckRole:
      return QVariant::fromValue(TextCheck{[&field](const QString& typed) {
        proto::Options scratch;
        return typed.isEmpty()
                   ? QString()
                   : ToQt(SetFromText(field, typed, scratch).message());
      }});
    default:
      return {};
  }
}

QVariant OptionsModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const OptionField& field = FieldAt(index);
  if (role == kFieldStateRole) {
    if (invalid_.contains(field.path)) {
      return static_cast<int>(FieldState::kInvalid);
    }
    return static_cast<int>(HasChanges(field) ? FieldState::kChanged
                                              : FieldState::kDefault);
  }
  if (index.column() == kValue) return ValueData(field, role);
  if (index.column() == kName) {
    if (role == Qt::DisplayRole) return field.label;
    if (role == Qt::ToolTipRole && !field.path.isEmpty()) {
      return PlainToolTip(field.path + '\n' + field.type);
    }
  } else if (index.column() == kReset && HasChanges(field)) {
    if (role == Qt::DisplayRole) return "×";
    if (role == Qt::ToolTipRole) return "Reset to the default";
  } else if (index.column() == kOutcome) {
    if (const OptionOutcome* outcome = OutcomeAt(index)) {
      if (role == Qt::DisplayRole) return outcome->StatusText();
      if (role == Qt::ToolTipRole) return PlainToolTip(outcome->reason);
      if (role == kOutcomeRole) return static_cast<int>(outcome->status);
    }
  }
  return {};
}

bool OptionsModel::setData(const QModelIndex& index, const QVariant& value,
                           int role) {
  const Qt::ItemFlags allowed = flags(index);
  QString text;
  if (role == Qt::CheckStateRole && allowed.testFlag(Qt::ItemIsUserCheckable)) {
    text = value.toInt() == Qt::Checked ? "true" : "false";
  } else if (role == Qt::EditRole && allowed.testFlag(Qt::ItemIsEditable)) {
    text = value.toString();
  } else {
    return false;
  }
  const OptionField& field = FieldAt(index);
  if (text == EditText(field)) return true;
  if (text.isEmpty()) {
    Reset(index);
    return true;
  }
  const absl::Status status = SetFromText(field, text, *options_);
  invalid_.erase(field.path);
  if (!status.ok()) invalid_[field.path] = {text, ToQt(status.message())};
  Commit();
  return true;
}

void OptionsModel::Commit() {
  Snapshot now{options_->SerializeAsString(), invalid_};
  if (now != history_[position_]) {
    history_.resize(++position_);
    history_.push_back(std::move(now));
  }
  Announce();
}

void OptionsModel::Announce() {
  std::map<QString, QString> values;
  for (const SetField& set : ListSetOptions(*options_)) {
    values[ToQt(set.path)] = ToQt(set.value);
  }
  // An outcome is about one value.
  std::erase_if(outcomes_, [&](const OptionOutcome& outcome) {
    const auto before = values_.find(outcome.path);
    const auto after = values.find(outcome.path);
    return before == values_.end() || after == values.end() ||
           before->second != after->second;
  });
  values_ = std::move(values);
  refusal_.clear();
  text_error_.clear();
  Refresh(kName, kReset);
  Q_EMIT OptionsChanged();
}

void OptionsModel::Refresh(Column first, Column last) {
  for (const OptionField& group : schema_) {
    if (group.children.empty()) continue;
    const int last_row = static_cast<int>(group.children.size()) - 1;
    Q_EMIT dataChanged(createIndex(0, first, group.children.front()),
                       createIndex(last_row, last, group.children.back()));
  }
  Q_EMIT Refreshed();
}

}  // namespace stepscope::gui

#include "gui/models/options_model.moc"
