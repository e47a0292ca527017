// Times two things in turns, so that whatever slows the machine slows both.

#ifndef STEPSCOPE_RUNTIME_PROFILE_COMPARE_ROUNDS_H_
#define STEPSCOPE_RUNTIME_PROFILE_COMPARE_ROUNDS_H_

#include <array>
#include <optional>
#include <random>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/profile/compare/difference.h"

namespace stepscope {

class Rounds {
 public:
  // Enough for an interval at 99%.
  static constexpr size_t kMinRounds = 10;

  // Runs a few steps, and gives the time of one.
  using Turn = absl::FunctionRef<absl::StatusOr<double>()>;

  // One round. A coin decides who goes first, which is what makes the interval
  // hold under any noise.
  absl::Status Play(Turn first, Turn second);

  // Whether to play on for a comparison: until its interval is narrow, in
  // itself or beside the change. Never looks at the verdict, since stopping at
  // the first significant one would make false ones common.
  bool NeedsMore(bool has_time) const;

  // A gate's limit. While that is in doubt, only an interval that is narrow in
  // itself ends the rounds early.
  void set_limit(double limit) { limit_ = limit; }

  size_t size() const { return first_.size(); }
  const std::vector<double>& first() const { return first_; }
  const std::vector<double>& second() const { return second_; }

  Difference difference(double confidence = k99Percent) const {
    return CompareRounds(first_, second_, confidence);
  }

  // For the summaries of the first's run and the second's.
  std::array<proto::Interleaving, 2> ToInterleavings() const;

 private:
  std::optional<double> limit_;
  std::mt19937 coin_;
  std::vector<double> first_;
  std::vector<double> second_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_COMPARE_ROUNDS_H_
