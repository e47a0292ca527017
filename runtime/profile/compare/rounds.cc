#include "runtime/profile/compare/rounds.h"

#include <algorithm>
#include <cmath>

#include "absl/random/random.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// Fewer can make an interval look narrow by luck.
constexpr size_t kRoundsToTrustWidth = 30;
constexpr double kNarrowWidth = 0.04;

}  // namespace

absl::Status Rounds::Play(Turn first, Turn second) {
  const bool in_order = coin_() % 2 == 0;
  ASSIGN_OR_RETURN(const double earlier, in_order ? first() : second());
  ASSIGN_OR_RETURN(const double later, in_order ? second() : first());
  first_.push_back(in_order ? earlier : later);
  second_.push_back(in_order ? later : earlier);
  return absl::OkStatus();
}

std::array<proto::Interleaving, 2> Rounds::ToInterleavings() const {
  std::array<proto::Interleaving, 2> both;
  both[0].set_id(absl::Uniform<int64_t>(absl::BitGen(), 1, INT64_MAX));
  both[1].set_id(both[0].id());
  both[0].mutable_round_ms()->Assign(first_.begin(), first_.end());
  both[1].mutable_round_ms()->Assign(second_.begin(), second_.end());
  return both;
}

bool Rounds::NeedsMore(bool has_time) const {
  if (size() < kMinRounds) return true;
  if (!has_time || size() >= kMaxRounds) return false;
  if (size() < kRoundsToTrustWidth || size() % kMinRounds != 0) return true;
  const Difference so_far = difference();
  const double width = std::log1p(so_far.high) - std::log1p(so_far.low);
  return width > kNarrowWidth &&
         (width > std::abs(std::log1p(so_far.change)) / 4 ||
          (limit_ && so_far.Gate(*limit_) == GateResult::kCannotTell));
}

}  // namespace stepscope
