#include "gui/views/window/daemon_status.h"

#include "gui/models/text.h"
#include "gui/views/widgets/theme.h"

namespace stepscope::gui {

QLabel* DaemonStatusLabel(const DaemonLink& link) {
  QLabel* status = MutedLabel("Connecting to the daemon… ");
  status->setObjectName("daemon");
  // A long line is cut off, and does not widen the window.
  status->setMinimumWidth(1);
  QObject::connect(&link, &DaemonLink::FactsChanged, status, [&link, status] {
    if (!link.connected()) return status->setText("No daemon; trying again ");
    const DaemonFacts& facts = link.facts();
    QStringList parts = {
        "Daemon on " + facts.host_name,
        facts.devices.join(", ") + (facts.has_gpu() ? "" : ", no GPU"),
        "tensors: " + BytesText(facts.tensor_bytes_in_use) + " of " +
            BytesText(facts.tensor_bytes_limit)};
    status->setText((parts + facts.gpu_use).join("  ·  ") + ' ');
    QStringList tips = QStringList{facts.address} + facts.device_descriptions;
    tips.append(facts.has_gpu()
                    ? "A GPU's memory and load include other processes."
                    : "No GPU: " + facts.no_gpu_reason);
    status->setToolTip(PlainToolTip(tips.join('\n')));
  });
  return status;
}

}  // namespace stepscope::gui
