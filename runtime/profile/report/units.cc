#include "runtime/profile/report/units.h"

#include <cmath>
#include <initializer_list>
#include <string_view>

#include "absl/strings/str_format.h"

namespace stepscope {
namespace {

// Each unit is `step` times the one before it. The first is never divided, so
// it has no decimals.
std::string Format(double value, double step,
                   std::initializer_list<std::string_view> units) {
  const std::string_view* unit = units.begin();
  // The bounds are where rounding would add a digit.
  while (std::abs(value) >= 999.5 && unit + 1 != units.end()) {
    value /= step;
    ++unit;
  }
  int decimals = 0;
  if (unit != units.begin() && std::abs(value) < 99.95)
    decimals = std::abs(value) < 9.995 ? 2 : 1;
  return absl::StrFormat("%.*f%s", decimals, value, *unit);
}

}  // namespace

std::string FormatNanos(double nanoseconds) {
  return Format(nanoseconds, 1000, {" ns", " µs", " ms", " s"});
}

std::string FormatMicros(double microseconds) {
  return FormatNanos(microseconds * 1e3);
}

std::string FormatMillis(double milliseconds) {
  return FormatNanos(milliseconds * 1e6);
}

std::string FormatBytes(int64_t bytes) {
  return Format(bytes, 1024, {" B", " KiB", " MiB", " GiB", " TiB"});
}

std::string FormatCount(double count) {
  return Format(count, 1000, {"", " k", " M", " G", " T"});
}

std::string FormatShare(double fraction) {
  return absl::StrFormat("%.1f%%", fraction * 100);
}

std::string FormatMicrosChange(double microseconds) {
  return (microseconds < 0 ? "-" : "+") + FormatMicros(std::abs(microseconds));
}

std::string FormatChange(double fraction) {
  return absl::StrFormat("%+.1f%%", 100 * fraction);
}

}  // namespace stepscope
