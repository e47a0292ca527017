#include "gui/views/config/config_panel.h"

#include <QtGui/QShortcut>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QLineEdit>
#include <QtWidgets/QTextBrowser>
#include <QtWidgets/QToolButton>
#include <QtWidgets/QTreeView>
#include <QtWidgets/QVBoxLayout>
#include <algorithm>

#include "gui/models/text.h"
#include "gui/views/config/options_text.h"
#include "gui/views/widgets/cell_delegate.h"
#include "gui/views/widgets/controls.h"
#include "gui/views/widgets/list_dialog.h"
#include "gui/views/widgets/theme.h"

namespace stepscope::gui {
namespace {

QString Paragraph(const QColor& color, const QString& text) {
  if (text.isEmpty()) return {};
  return "<div style='color: " + color.name() + "'>" + ToHtml(text) + "</div>";
}

}  // namespace

ConfigPanel::ConfigPanel(OptionsModel& model)
    : model_(model),
      search_(new QLineEdit),
      changed_only_(Button("changed_only", "Changed",
                           "Show only the settings that you changed")),
      as_text_(Button("as_text", "Text", "Edit the settings as text protos")),
      tree_(new QTreeView),
      help_(new QTextBrowser) {
  search_->setObjectName("settings_search");
  search_->setPlaceholderText("Search all settings");
  search_->setClearButtonEnabled(true);
  search_->setAccessibleName("Search all settings");
  as_text_->setCheckable(true);
  changed_only_->setCheckable(true);
  help_->setAccessibleName("Help on the setting");
  help_->setObjectName("settings_help");
  help_->setFrameShape(QFrame::NoFrame);
  help_->viewport()->setAutoFillBackground(false);
  help_->document()->setDocumentMargin(6);
  help_->setFixedHeight(3 * fontMetrics().lineSpacing() + 7);
  SetUpTree();

  auto* bar = new QHBoxLayout;
  bar->setContentsMargins(8, 0, 8, 6);
  bar->setSpacing(6);
  bar->addWidget(search_, 1);
  bar->addWidget(changed_only_);
  bar->addWidget(as_text_);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(bar);
  layout->addWidget(tree_, 1);
  layout->addWidget(help_);
  auto* text = new OptionsText(model);
  text->hide();
  layout->addWidget(text, 1);
  connect(as_text_, &QToolButton::toggled, this, [this, text](bool on) {
    tree_->setVisible(!on);
    help_->setVisible(!on);
    search_->setEnabled(!on);
    changed_only_->setEnabled(!on);
    text->setVisible(on);
  });

  connect(search_, &QLineEdit::textChanged, this, &ConfigPanel::ApplySearch);
  connect(changed_only_, &QToolButton::toggled, this,
          &ConfigPanel::ApplySearch);
  connect(&model_, &OptionsModel::Refreshed, this, &ConfigPanel::ShowHelp);
  connect(&model_, &OptionsModel::OptionsChanged, this, [this] {
    if (changed_only_->isChecked()) ApplySearch();
  });
  ApplySearch();
  FollowTheme(this, [this] { ShowHelp(); });
}

void ConfigPanel::Reveal(const QString& path) {
  as_text_->setChecked(false);
  search_->clear();
  const QModelIndex index = model_.IndexOf(path, OptionsModel::kName);
  tree_->setRowHidden(index.row(), index.parent(), false);
  tree_->scrollTo(index);
  tree_->setCurrentIndex(index);
}

void ConfigPanel::RevealText() { as_text_->setChecked(true); }

void ConfigPanel::SetHasGpu(bool has_gpu) {
  if (std::exchange(has_gpu_, has_gpu) != has_gpu) ApplySearch();
}

void ConfigPanel::SetUpTree() {
  tree_->setObjectName("settings");
  tree_->setAccessibleName("Settings");
  tree_->setModel(&model_);
  const auto show_typing_error = [this](const QString& error) {
    typing_error_ = error;
    ShowHelp();
  };
  auto* delegate = new CellDelegate(tree_, show_typing_error);
  connect(delegate, &CellDelegate::closeEditor, this,
          [=] { show_typing_error({}); });
  tree_->setItemDelegate(delegate);
  StyleAsTable(*tree_);
  tree_->setRootIsDecorated(true);
  tree_->setIndentation(11);
  tree_->setHeaderHidden(true);
  tree_->setExpandsOnDoubleClick(false);
  tree_->setTextElideMode(Qt::ElideMiddle);
  const QFontMetrics metrics = fontMetrics();
  tree_->header()->setSectionResizeMode(OptionsModel::kName,
                                        QHeaderView::Stretch);
  tree_->setColumnWidth(OptionsModel::kValue,
                        metrics.horizontalAdvance("DEFAULT") + 28);
  tree_->setColumnWidth(OptionsModel::kOutcome,
                        metrics.horizontalAdvance("honoured") + 8);
  tree_->setColumnWidth(OptionsModel::kReset,
                        metrics.horizontalAdvance("×") + 14);

  connect(tree_->selectionModel(), &QItemSelectionModel::currentChanged, this,
          &ConfigPanel::ShowHelp);
  connect(tree_, &QTreeView::clicked, this, [this](const QModelIndex& index) {
    if (index.column() == OptionsModel::kReset && model_.IsChanged(index)) {
      model_.Reset(index);
    } else if (index.column() == OptionsModel::kValue ||
               model_.FieldAt(index).kind == FieldKind::kGroup) {
      Edit(index);
    }
  });
  for (const Qt::Key key : {Qt::Key_Return, Qt::Key_Enter}) {
    new QShortcut(
        key, tree_, this, [this] { Edit(tree_->currentIndex()); },
        Qt::WidgetShortcut);
  }
  const auto reset_current = [this] {
    if (tree_->currentIndex().isValid()) model_.Reset(tree_->currentIndex());
  };
  new QShortcut(Qt::Key_Delete, tree_, this, reset_current, Qt::WidgetShortcut);
}

void ConfigPanel::ApplySearch() {
  const QStringList words = search_->text().split(' ', Qt::SkipEmptyParts);
  nothing_found_ = !FilterRows({}, words);
  const bool searching = !words.isEmpty() || changed_only_->isChecked();
  // A search hides the first section, since its fields also appear in the other
  // sections.
  tree_->setRowHidden(0, {}, searching);
  if (searching) {
    tree_->expandAll();
  } else {
    tree_->collapseAll();
    tree_->expand(model_.index(0, 0, {}));
  }
  ShowHelp();
}

bool ConfigPanel::FilterRows(const QModelIndex& parent,
                             const QStringList& words) {
  bool any = false;
  for (int row = 0; row < model_.rowCount(parent); ++row) {
    const QModelIndex index = model_.index(row, 0, parent);
    const OptionField& field = model_.FieldAt(index);
    const auto mentions = [&](const QString& word) {
      return field.path.contains(word, Qt::CaseInsensitive) ||
             field.help.contains(word, Qt::CaseInsensitive);
    };
    const bool shown =
        field.kind == FieldKind::kGroup
            ? FilterRows(index, words)
            : (has_gpu_ || !field.needs_gpu) &&
                  std::ranges::all_of(words, mentions) &&
                  (!changed_only_->isChecked() || model_.IsChanged(index));
    tree_->setRowHidden(row, parent, !shown);
    any = any || shown;
  }
  return any;
}

void ConfigPanel::Edit(const QModelIndex& index) {
  if (!index.isValid()) return;
  const QModelIndex value = index.siblingAtColumn(OptionsModel::kValue);
  switch (model_.FieldAt(index).kind) {
    case FieldKind::kGroup: {
      const QModelIndex name = index.siblingAtColumn(OptionsModel::kName);
      tree_->setExpanded(name, !tree_->isExpanded(name));
      break;
    }
    case FieldKind::kBool: {
      const bool on = value.data(Qt::CheckStateRole).toInt() == Qt::Checked;
      model_.setData(value, on ? Qt::Unchecked : Qt::Checked,
                     Qt::CheckStateRole);
      break;
    }
    case FieldKind::kList: {
      auto* dialog = new ListDialog(model_, value, this);
      dialog->setAttribute(Qt::WA_DeleteOnClose);
      dialog->open();
      break;
    }
    default:
      tree_->setCurrentIndex(value);
      tree_->edit(value);
  }
}

void ConfigPanel::ShowHelp() {
  const QModelIndex index = tree_->currentIndex();
  const OptionField& field = model_.FieldAt(index);
  const QString error =
      typing_error_.isEmpty() ? model_.ErrorAt(index) : typing_error_;
  QString html =
      Paragraph(Theme().error, error.isEmpty() ? model_.refusal() : error);
  if (nothing_found_) {
    html += Paragraph(Theme().muted, "No setting matches.");
  } else if (!index.isValid()) {
    html += Paragraph(Theme().muted,
                      "Select a setting to read what it does. Each one that "
                      "you change shows the runtime's answer beside it.");
  } else {
    if (const OptionOutcome* outcome = model_.OutcomeAt(index)) {
      html += Paragraph(
          OutcomeColor(outcome->status),
          outcome->StatusText() +
              (outcome->reason.isEmpty() ? "" : ": " + outcome->reason));
    }
    html += Paragraph(Theme().text, field.help);
  }
  help_->setHtml(html);
}

}  // namespace stepscope::gui
