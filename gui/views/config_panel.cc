#include "gui/views/config_panel.h"

#include <QtGui/QShortcut>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QLineEdit>
#include <QtWidgets/QTextBrowser>
#include <QtWidgets/QToolButton>
#include <QtWidgets/QTreeView>
#include <QtWidgets/QVBoxLayout>
#include <algorithm>

#include "gui/models/text.h"
#include "gui/views/cell_delegate.h"
#include "gui/views/list_dialog.h"
#include "gui/views/theme.h"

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
      changed_only_(new QToolButton),
      tree_(new QTreeView),
      help_(new QTextBrowser) {
  search_->setObjectName("settings_search");
  search_->setPlaceholderText("Search all settings");
  search_->setClearButtonEnabled(true);
  changed_only_->setText("Changed");
  changed_only_->setToolTip("Show only the settings that you changed");
  changed_only_->setCheckable(true);
  auto* reset = new QToolButton;
  reset->setText("Reset all");
  reset->setEnabled(false);
  help_->setObjectName("settings_help");
  help_->setFrameShape(QFrame::NoFrame);
  help_->viewport()->setAutoFillBackground(false);
  help_->document()->setDocumentMargin(6);
  help_->setFixedHeight(5 * fontMetrics().lineSpacing() + 7);
  SetUpTree();

  auto* bar = new QHBoxLayout;
  bar->setContentsMargins(8, 0, 8, 6);
  bar->setSpacing(6);
  bar->addWidget(search_, 1);
  bar->addWidget(changed_only_);
  bar->addWidget(reset);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addLayout(bar);
  layout->addWidget(tree_, 1);
  layout->addWidget(help_);

  connect(search_, &QLineEdit::textChanged, this, &ConfigPanel::ApplySearch);
  connect(changed_only_, &QToolButton::toggled, this,
          &ConfigPanel::ApplySearch);
  connect(reset, &QToolButton::clicked, this, [this] { model_.Reset({}); });
  connect(&model_, &OptionsModel::Refreshed, this, &ConfigPanel::ShowHelp);
  connect(&model_, &OptionsModel::OptionsChanged, this, [this, reset] {
    reset->setEnabled(model_.IsChanged({}));
    if (changed_only_->isChecked()) ApplySearch();
  });
  ApplySearch();
}

void ConfigPanel::SetUpTree() {
  tree_->setObjectName("settings");
  tree_->setAccessibleName("Settings");
  tree_->setModel(&model_);
  tree_->setItemDelegate(new CellDelegate(tree_));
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
  tree_->setColumnWidth(OptionsModel::kVerdict,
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
  // The essentials would be found twice.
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
            : std::ranges::all_of(words, mentions) &&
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
  const QString error = model_.ErrorAt(index);
  QString html =
      Paragraph(kErrorColor, error.isEmpty() ? model_.refusal() : error);
  if (nothing_found_) {
    html += Paragraph(kMutedColor, "No setting matches.");
  } else if (!index.isValid()) {
    html += Paragraph(kMutedColor,
                      "Select a setting to read what it does. Each one that "
                      "you change gets the runtime's verdict beside it.");
  } else {
    if (const Verdict* verdict = model_.VerdictAt(index)) {
      html += Paragraph(
          VerdictColor(verdict->status),
          verdict->StatusText() +
              (verdict->reason.isEmpty() ? "" : ": " + verdict->reason));
    }
    html += Paragraph(kTextColor, field.help);
  }
  help_->setHtml(html);
}

}  // namespace stepscope::gui
