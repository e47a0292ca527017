// Freeing a large object takes long too, so that is kept off the UI thread.

#ifndef STEPSCOPE_GUI_MODELS_FREED_IN_BACKGROUND_H_
#define STEPSCOPE_GUI_MODELS_FREED_IN_BACKGROUND_H_

#include <QtCore/QThreadPool>
#include <memory>

namespace stepscope::gui {

// Takes ownership of `object`.
template <typename T>
std::shared_ptr<T> FreedInBackground(T* object) {
  return {object, [](T* unused) {
            QThreadPool::globalInstance()->start([unused] { delete unused; });
          }};
}

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_FREED_IN_BACKGROUND_H_
