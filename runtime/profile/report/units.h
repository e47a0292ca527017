// Quantities for people: three significant digits and a fitting unit, in UTF-8
// and the same in every locale.

#ifndef STEPSCOPE_RUNTIME_PROFILE_REPORT_UNITS_H_
#define STEPSCOPE_RUNTIME_PROFILE_REPORT_UNITS_H_

#include <cstdint>
#include <string>

namespace stepscope {

// "850 ns", "12.3 µs", "4.56 ms", "1.20 s". The name gives the argument's unit.
std::string FormatNanos(double nanoseconds);
std::string FormatMicros(double microseconds);
std::string FormatMillis(double milliseconds);
// With a sign: "+12.3 µs".
std::string FormatMicrosChange(double microseconds);

// "512 B", "1.50 KiB", "230 MiB".
std::string FormatBytes(int64_t bytes);

// "950", "1.20 k", "3.40 M", "7.71 G".
std::string FormatCount(double count);

// 0.123 gives "12.3%".
std::string FormatShare(double fraction);
// The same with a sign: "+12.3%", "-0.4%".
std::string FormatChange(double fraction);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_REPORT_UNITS_H_
