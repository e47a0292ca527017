#include "gui/views/overview/advice_panel.h"

#include <QtWidgets/QBoxLayout>
#include <QtWidgets/QFrame>
#include <QtWidgets/QLabel>
#include <QtWidgets/QPushButton>

#include "gui/models/text.h"
#include "gui/views/widgets/node_menu.h"
#include "gui/views/widgets/theme.h"
#include "runtime/profile/compare/comparison.h"

namespace stepscope::gui {
namespace {

constexpr int kLinkedNodes = 3;
constexpr int kLinkWidth = 220;

QLabel* Wrapped(QLabel* label) {
  label->setWordWrap(true);
  label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  return label;
}

QLabel* NodeLinks(const std::vector<std::string>& nodes, ViewState& state) {
  auto* label = new QLabel;
  QStringList links;
  for (int i = 0; i < nodes.size() && i < kLinkedNodes; ++i) {
    links.append(QString("<a href='%1'>").arg(i) +
                 ToHtml(FirstThatFits(label->fontMetrics(),
                                      state.run()->NameForms(ToQt(nodes[i])),
                                      kLinkWidth)) +
                 "</a>");
  }
  label->setObjectName("advice_nodes");
  label->setTextFormat(Qt::RichText);
  label->setTextInteractionFlags(Qt::LinksAccessibleByMouse |
                                 Qt::LinksAccessibleByKeyboard);
  label->setText(links.join(", "));
  QObject::connect(label, &QLabel::linkActivated, &state,
                   [&state, nodes](const QString& link) {
                     state.Select({.node = ToQt(nodes[link.toInt()])});
                   });
  QObject::connect(
      label, &QLabel::linkHovered, label,
      [label](const QString& link) { label->setProperty("link", link); });
  label->setContextMenuPolicy(Qt::CustomContextMenu);
  QObject::connect(label, &QWidget::customContextMenuRequested, &state,
                   [&state, label, nodes](QPoint position) {
                     const QString link = label->property("link").toString();
                     if (link.isEmpty()) return;
                     state.Select({.node = ToQt(nodes[link.toInt()])});
                     ShowNodeMenu(state, label->mapToGlobal(position),
                                  label->window());
                   });
  return Wrapped(label);
}

}  // namespace

AdvicePanel::AdvicePanel(ViewState& state) : state_(state) {
  setObjectName("advice");
  (new QVBoxLayout(this))->setContentsMargins({});
  connect(&state, &ViewState::RunChanged, this, &AdvicePanel::Advise);
}

void AdvicePanel::Clear() {
  while (const QLayoutItem* item = layout()->takeAt(0)) {
    // The deletion is deferred, because this widget may hold the button whose
    // click led here.
    item->widget()->hide();
    item->widget()->deleteLater();
    delete item;
  }
}

void AdvicePanel::Advise() {
  Clear();
  if (!state_.run()) return job_.Cancel();
  QLabel* looking = MutedLabel("Looking…");
  looking->setObjectName("looking");
  layout()->addWidget(looking);
  job_.Start([this, run = state_.run()](const LatestJob::Context&) {
    return
        [this, run, advice = stepscope::Advise(*run->source, run->activity)] {
          Clear();
          if (!advice.summary.empty())
            layout()->addWidget(Wrapped(MutedLabel(ToQt(advice.summary))));
          for (const Finding& finding : advice.findings)
            layout()->addWidget(Card(finding));
        };
  });
}

QWidget* AdvicePanel::Card(const Finding& finding) {
  auto* top = new QHBoxLayout;
  QLabel* title = Wrapped(PlainLabel(ToQt(finding.title)));
  title->setFont(Bold(title->font()));
  top->addWidget(title, 1);
  top->addWidget(MutedLabel(ToQt(finding.StakeText())));

  auto* bottom = new QHBoxLayout;
  bottom->addWidget(Wrapped(PlainLabel(ToQt(finding.remedy))), 1);
  if (!finding.changes.empty()) {
    const bool tests =
        finding.share > 0 && CheckRepeatable(*state_.run()->source).ok();
    auto* apply = new QPushButton(tests ? "Apply and test" : "Apply");
    apply->setObjectName("apply_" + ToQt(finding.kind));
    QStringList changes;
    for (const OptionChange& change : finding.changes)
      changes.append(ToQt(change.ToString()));
    apply->setToolTip(PlainToolTip(Abridged(changes).join('\n')));
    connect(apply, &QPushButton::clicked, &state_,
            [this, changes = finding.changes, tests] {
              Q_EMIT state_.ChangesRequested(changes, tests);
            });
    bottom->addWidget(apply);
  }

  auto* card = new QFrame;
  card->setObjectName("tile");
  auto* lines = new QVBoxLayout(card);
  lines->setContentsMargins(10, 6, 8, 6);
  lines->setSpacing(2);
  lines->addLayout(top);
  lines->addWidget(Wrapped(MutedLabel(ToQt(finding.evidence))));
  if (!finding.nodes.empty())
    lines->addWidget(NodeLinks(finding.nodes, state_));
  lines->addLayout(bottom);
  return card;
}

}  // namespace stepscope::gui
