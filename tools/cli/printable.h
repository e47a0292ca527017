// Text that is safe to print. Node names, paths and messages come from files
// that other people made, and a terminal obeys the control characters in them.

#ifndef STEPSCOPE_TOOLS_CLI_PRINTABLE_H_
#define STEPSCOPE_TOOLS_CLI_PRINTABLE_H_

#include <string>
#include <string_view>

namespace stepscope {

// Returns one line of valid UTF-8. Control characters, characters that reorder
// text, and bytes that are not UTF-8 become \xNN.
std::string Printable(std::string_view text);

// Like Printable, but for a message of several lines. Line breaks outside
// 'quoted names' are kept, and the lines after the first are indented.
std::string PrintableParagraph(std::string_view text);

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_PRINTABLE_H_
