// Ops that stop a step on purpose.

#include <type_traits>

#include "absl/strings/escaping.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// Of a failure's message, which a long string must not swamp.
constexpr size_t kMaxMessageBytes = 2000;

template <typename T>
std::string ToText(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return absl::CEscape(value.substr(0, kMaxMessageBytes));
  } else if constexpr (std::is_integral_v<T>) {
    return absl::StrCat(+value);
  } else {
    return absl::StrCat(static_cast<double>(value));
  }
}

class Assert final : public Kernel {
 public:
  explicit Assert(const KernelSpec& spec)
      : shown_(spec.attrs.Int("summarize")) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& condition = context.input(0);
    if (condition.num_elements() != 1 || condition.rank() > 1) {
      return InvalidArgument(
          "the condition must be a scalar, but its shape is ",
          condition.shape());
    }
    if (*condition.data<bool>()) return absl::OkStatus();
    std::string message = "assertion failed:";
    for (int i = 1;
         i < context.num_inputs() && message.size() < kMaxMessageBytes; ++i) {
      absl::StrAppend(
          &message, " [",
          Summary(context.input(i)).value_or(context.input(i).Describe()), "]");
    }
    return absl::InvalidArgumentError(message);
  }

 private:
  absl::StatusOr<std::string> Summary(const Tensor& tensor) const {
    return VisitDType(kRealTypes + Types<bool, std::string>(), tensor.dtype(),
                      [&]<typename T>() -> absl::StatusOr<std::string> {
                        std::string text;
                        for (int64_t i = 0; i < tensor.num_elements(); ++i) {
                          if (i == shown_ || text.size() > kMaxMessageBytes)
                            return text + "...";
                          absl::StrAppend(&text, i > 0 ? " " : "",
                                          ToText(tensor.data<T>()[i]));
                        }
                        return text;
                      });
  }

  // The elements of each tensor; all of them if negative.
  const int64_t shown_;
};

const OpRegistration kOps = {
    {.name = "Assert",
     .signature = "(condition: bool, data: T) -> ()",
     .attrs = "T: list(type) >= 1; summarize: int = 3",
     .shape = UnknownShape,
     .cost = NoCost,
     .cpu = Construct<Assert>,
     .stateful = true},
};

}  // namespace
}  // namespace stepscope
