// Turns a FunctionDef into our function.

#ifndef STEPSCOPE_RUNTIME_FORMATS_FUNCTION_DEF_H_
#define STEPSCOPE_RUNTIME_FORMATS_FUNCTION_DEF_H_

#include <memory>

#include "runtime/graph/function.h"

namespace tensorflow {
class FunctionDef;
}  // namespace tensorflow

namespace stepscope {

// Never fails. An invalid definition gives a function without a body, and the
// error is stored in Function::fault.
std::shared_ptr<const Function> ImportFunctionDef(
    const tensorflow::FunctionDef& def, Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_FUNCTION_DEF_H_
