// A library of the CUDA toolkit that the plug-in can do without. It is loaded
// by name, and its functions are looked up for each call.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_OPTIONAL_LIBRARY_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_OPTIONAL_LIBRARY_H_

#include <dlfcn.h>

#include <string>

namespace stepscope {

// Thread-safe. The library is never unloaded.
class OptionalLibrary {
 public:
  explicit OptionalLibrary(const std::string& file)
      : handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {}

  bool is_loaded() const { return handle_ != nullptr; }

  // Returns `if_missing` if there is no library, or if it lacks the function.
  template <typename Function, typename Result, typename... Arguments>
  Result Call(const char* name, Result if_missing,
              Arguments... arguments) const {
    void* function = is_loaded() ? dlsym(handle_, name) : nullptr;
    return function != nullptr
               ? reinterpret_cast<Function*>(function)(arguments...)
               : if_missing;
  }

 private:
  void* const handle_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_OPTIONAL_LIBRARY_H_
