#include "daemon/state/lifetime.h"

#include <sys/eventfd.h>

namespace stepscope {

Lifetime::Lifetime() : stop_event_(eventfd(0, EFD_CLOEXEC)) {}

void Lifetime::RequestStop(std::string_view why) {
  stop_.Cancel(absl::CancelledError(why));
  eventfd_write(stop_event_.get(), 1);
}

}  // namespace stepscope
