#include "gui/views/widgets/node_menu.h"

#include <QtGui/QClipboard>
#include <QtGui/QGuiApplication>
#include <QtWidgets/QMenu>

#include "gui/models/text.h"

namespace stepscope::gui {
namespace {

QString SelectedName(const ViewState& state) {
  const Selection& selection = state.selection();
  return selection.members.isEmpty() ? selection.node + selection.scope
                                     : QString();
}

}  // namespace

bool CanPin(const ViewState& state) {
  return state.model() && !SelectedName(state).isEmpty();
}

void AddPinEntries(ViewState& state, QMenu& menu) {
  for (const QString& device : state.pin_targets() + QStringList{QString()}) {
    menu.addAction(device.isEmpty() ? "Remove the pin" : device, &state,
                   [&state, device, name = SelectedName(state)] {
                     Q_EMIT state.PinRequested(name, device);
                   });
  }
}

bool ShowNodeMenu(ViewState& state, QPoint position, QWidget* parent) {
  const QString name = SelectedName(state);
  if (name.isEmpty()) return false;
  auto* menu = new QMenu(parent);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  menu->addAction(menu->fontMetrics()
                      .elidedText(ShortName(name), Qt::ElideMiddle, 320)
                      .replace('&', "&&"))
      ->setEnabled(false);
  menu->addSeparator();
  const auto model = state.model();
  const bool is_node = model && model->Find(state.selection().node) != nullptr;
  // As in TensorFlow, only the main graph's tensors can be fetched.
  const bool is_in_function = ShortName(name) != name;
  menu->addAction(is_in_function ? "Cannot be fetched: it is inside a function"
                                 : "&Fetch",
                  &state, [&state, name] { Q_EMIT state.FetchRequested(name); })
      ->setEnabled(is_node && !is_in_function);
  menu->addAction("&Watch its values", &state,
                  [&state, name] { Q_EMIT state.WatchRequested(name); })
      ->setEnabled(is_node);
  QMenu* pin = menu->addMenu("&Pin to");
  pin->setEnabled(CanPin(state));
  AddPinEntries(state, *pin);
  menu->addAction("&Copy the name", menu,
                  [name] { QGuiApplication::clipboard()->setText(name); });
  menu->popup(position);
  return true;
}

}  // namespace stepscope::gui
