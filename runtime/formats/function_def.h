// Turns a FunctionDef into our function.

#ifndef STEPSCOPE_RUNTIME_FORMATS_FUNCTION_DEF_H_
#define STEPSCOPE_RUNTIME_FORMATS_FUNCTION_DEF_H_

#include <memory>

#include "runtime/graph/function.h"

namespace tensorflow {
class FunctionDef;
}  // namespace tensorflow

namespace stepscope {

// What is wrong with it goes into Function::fault, and leaves it without a
// body.
std::shared_ptr<const Function> ImportFunctionDef(
    const tensorflow::FunctionDef& def, Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_FUNCTION_DEF_H_
