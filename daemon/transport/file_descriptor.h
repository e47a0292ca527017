// Owns a file descriptor.

#ifndef STEPSCOPE_DAEMON_TRANSPORT_FILE_DESCRIPTOR_H_
#define STEPSCOPE_DAEMON_TRANSPORT_FILE_DESCRIPTOR_H_

#include <unistd.h>

#include <utility>

namespace stepscope {

class FileDescriptor {
 public:
  FileDescriptor() = default;
  // Takes what open() and its like return, -1 included.
  explicit FileDescriptor(int descriptor) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept
      : descriptor_(other.Release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~FileDescriptor() {
    if (is_open()) close(descriptor_);
  }

  bool is_open() const { return descriptor_ >= 0; }
  int get() const { return descriptor_; }

  // Closing it becomes the caller's job.
  int Release() { return std::exchange(descriptor_, -1); }

 private:
  int descriptor_ = -1;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_TRANSPORT_FILE_DESCRIPTOR_H_
