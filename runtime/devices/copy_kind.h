// The direction of a copy that involves a GPU.

#ifndef STEPSCOPE_RUNTIME_DEVICES_COPY_KIND_H_
#define STEPSCOPE_RUNTIME_DEVICES_COPY_KIND_H_

namespace stepscope {

enum class CopyKind { kHostToDevice, kDeviceToHost, kDeviceToDevice };

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_COPY_KIND_H_
