#include "runtime/runner/output_preview.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace stepscope {
namespace {

constexpr int64_t kShownValues = 6;
constexpr size_t kShownCharacters = 32;

template <typename T>
std::string Spell(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return absl::StrCat("\"", absl::CEscape(value.substr(0, kShownCharacters)),
                        value.size() > kShownCharacters ? "...\"" : "\"");
  } else if constexpr (std::is_same_v<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_integral_v<T>) {
    return absl::StrCat(+value);
  } else if constexpr (requires { value.imag(); }) {
    return absl::StrCat(value.real(), std::signbit(value.imag()) ? "" : "+",
                        value.imag(), "j");
  } else {
    return absl::StrCat(static_cast<double>(value));
  }
}

template <typename T>
std::string Range(absl::Span<const T> values) {
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  double sum = 0;
  int64_t nans = 0;
  for (const T element : values) {
    const auto value = static_cast<double>(element);
    if (std::isnan(value)) {
      ++nans;
      continue;
    }
    least = std::min(least, value);
    most = std::max(most, value);
    sum += value;
  }
  const int64_t numbers = std::ssize(values) - nans;
  if (numbers == 0) return "; all NaN";
  return absl::StrCat("; from ", least, " to ", most, ", mean ", sum / numbers,
                      nans > 0 ? absl::StrCat(", ", nans, " NaN") : "");
}

}  // namespace

std::string FirstValues(const Tensor& tensor) {
  const auto first_values = [&]<typename T>() -> absl::StatusOr<std::string> {
    std::string text;
    for (const T& value : tensor.values<T>().subspan(0, kShownValues))
      absl::StrAppend(&text, text.empty() ? "" : ", ", Spell(value));
    return text.empty() ? "empty" : text;
  };
  const absl::StatusOr<std::string> shown =
      VisitDType(kAllTypes, tensor.dtype(), first_values);
  if (!shown.ok()) return "a handle";
  return tensor.num_elements() <= kShownValues ? *shown : *shown + ", ...";
}

std::string PreviewOutput(const Tensor& tensor) {
  if (tensor.num_elements() <= kShownValues) return FirstValues(tensor);
  const auto range = [&]<typename T>() -> absl::StatusOr<std::string> {
    return Range(tensor.values<T>());
  };
  return FirstValues(tensor) +
         VisitDType(kRealTypes, tensor.dtype(), range).value_or("");
}

}  // namespace stepscope
