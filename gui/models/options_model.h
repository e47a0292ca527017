// The config form: the options of the next run, as a tree of OptionSchema's
// fields. Text that a field refuses stays in its cell, marked invalid, until it
// is corrected or reset.

#ifndef STEPSCOPE_GUI_MODELS_OPTIONS_MODEL_H_
#define STEPSCOPE_GUI_MODELS_OPTIONS_MODEL_H_

#include <QtCore/QAbstractItemModel>
#include <QtCore/QList>
#include <QtCore/QString>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "gui/models/option_outcome.h"
#include "gui/models/option_schema.h"
#include "runtime/options/options_file.h"

namespace stepscope::gui {

class OptionsModel : public QAbstractItemModel {
  Q_OBJECT

 public:
  enum Column { kName, kValue, kOutcome, kReset, kColumnCount };

  using Part = OptionsPart;

  OptionsModel();
  ~OptionsModel() override;

  const proto::Options& options() const { return *options_; }
  void SetOptions(const proto::Options& options);

  // A file holds one part. The config includes the switches.
  absl::Status Open(Part part, const QString& path);
  absl::Status Save(Part part, const QString& path, OptionsFormat format) const;

  // One part as a text proto. Text that is refused changes nothing.
  QString Text(Part part) const;
  absl::Status SetText(Part part, const QString& text);
  // Notes why the text that the user is editing was refused, so that nothing
  // runs or is saved without it. Any change to the options clears this.
  void RefuseText(const QString& error) { text_error_ = error; }
  bool has_refused_text() const { return !text_error_.isEmpty(); }
  QString ToPython() const;

  // Puts a scope on a device such as "CPU:1", and asks for enough CPU devices.
  // An empty device removes the scope's pin.
  absl::Status Pin(const QString& scope, const QString& device);
  // Watches the range and the NaNs of a node's first output.
  void Watch(const QString& node);

  bool CanUndo() const { return position_ > 0; }
  bool CanRedo() const { return position_ + 1 < history_.size(); }
  void Undo();
  void Redo();

  const OptionField& FieldAt(const QModelIndex& index) const;
  // Returns the row with that path, or an invalid index. A field that also
  // appears in the first section is found there.
  QModelIndex IndexOf(const QString& path, int column) const;

  // Whether the field, or any field below it, is set or invalid. The invalid
  // index stands for the whole form, here and in Reset.
  bool IsChanged(const QModelIndex& index) const;
  void Reset(const QModelIndex& index);

  // For a field of FieldKind::kList; see option_list.h.
  absl::Status SetRows(const QModelIndex& index,
                       const QList<QStringList>& rows);

  // Empty if the field's text is valid.
  QString ErrorAt(const QModelIndex& index) const;
  // Empty if every field's text is valid, and no text proto has been refused.
  QString FirstError() const;

  // Returns the path of the changed field that a message names, or "".
  QString FieldNamedIn(const QString& message) const;

  // The daemon's answer for the present options: outcomes, or why it would
  // refuse them.
  void SetReport(std::vector<OptionOutcome> outcomes, const QString& refusal);
  const QString& refusal() const { return refusal_; }
  // Returns the field's entry in the options report, or null if it has none.
  // For a map, returns the entry with the worst status.
  const OptionOutcome* OutcomeAt(const QModelIndex& index) const;

  QModelIndex index(int row, int column,
                    const QModelIndex& parent) const override;
  QModelIndex parent(const QModelIndex& child) const override;
  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex& parent) const override;
  Qt::ItemFlags flags(const QModelIndex& index) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  // Empty text resets the field.
  bool setData(const QModelIndex& index, const QVariant& value,
               int role) override;

 Q_SIGNALS:
  void OptionsChanged();
  // After any change to values, errors or outcomes.
  void Refreshed();

 private:
  struct InvalidText {
    QString text;
    QString error;
    bool operator==(const InvalidText&) const = default;
  };

  struct Snapshot {
    std::string options;
    std::map<QString, InvalidText> invalid;
    bool operator==(const Snapshot&) const = default;
  };

  bool HasChanges(const OptionField& field) const;
  void Clear(const OptionField& field);
  QString EditText(const OptionField& field) const;
  QVariant ValueData(const OptionField& field, int role) const;
  // Ends an edit, and makes it one step of undo.
  void Commit();
  void Restore();
  void Announce();
  void Refresh(Column first, Column last);

  const std::vector<OptionField>& schema_ = OptionSchema();
  std::unique_ptr<proto::Options> options_;
  // The key of both maps is a field's path.
  std::map<QString, QString> values_;
  std::map<QString, InvalidText> invalid_;
  std::vector<OptionOutcome> outcomes_;
  QString refusal_;
  QString text_error_;
  std::vector<Snapshot> history_ = {{}};
  size_t position_ = 0;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_OPTIONS_MODEL_H_
