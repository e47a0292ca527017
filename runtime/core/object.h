// What a resource or a variant tensor holds: a variable, a table, a list.

#ifndef STEPSCOPE_RUNTIME_CORE_OBJECT_H_
#define STEPSCOPE_RUNTIME_CORE_OBJECT_H_

#include <memory>
#include <string_view>

namespace stepscope {

// A resource is changed in place and guards itself against concurrent steps. A
// variant is a value: only the sole owner of its tensor may change it.
//
// Each subclass also has `static constexpr std::string_view kKind`.
class Object {
 public:
  virtual ~Object() = default;

  // Returns the subclass's kKind, a phrase for messages such as "a variable".
  virtual std::string_view kind() const = 0;
};

// The element of a resource or a variant tensor. It may be null.
using ObjectElement = std::shared_ptr<Object>;

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_OBJECT_H_
