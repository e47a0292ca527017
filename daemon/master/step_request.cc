#include "daemon/master/step_request.h"

#include <utility>

namespace stepscope {
namespace {

namespace tf = ::tensorflow;

bool ParseFeed(absl::Cord bytes, TensorMemory memory,
               tf::NamedTensorProto& named, Tensor& value) {
  return ParseWithTensor(
      std::move(bytes), tf::NamedTensorProto::kTensorFieldNumber, memory, named,
      [&] { return named.mutable_tensor(); }, value);
}

bool ParseFeed(absl::Cord bytes, TensorMemory memory, tf::TensorProto& proto,
               Tensor& value) {
  return ParseTensor(std::move(bytes), memory, proto, value);
}

template <typename Message>
std::optional<ParsedRequest<Message>> Parse(absl::Cord bytes,
                                            FeedMemory feed_memory) {
  ParsedRequest<Message> request;
  if (bytes.size() < kLargeTensorBytes)
    return request.message.ParseFromString(bytes)
               ? std::optional(std::move(request))
               : std::nullopt;
  if (!std::in_range<int>(bytes.size())) return std::nullopt;
  auto feeds = ParseExcept(std::exchange(bytes, {}), Message::kFeedFieldNumber,
                           request.message);
  if (!feeds) return std::nullopt;
  for (absl::Cord& feed : *feeds) {
    const TensorMemory memory = feed_memory(request.message.session_handle(),
                                            static_cast<int64_t>(feed.size()));
    if (!ParseFeed(std::move(feed), memory, *request.message.add_feed(),
                   request.feeds.emplace_back()))
      return std::nullopt;
  }
  return request;
}

}  // namespace

std::optional<ParsedStepRequest> ParseStepRequest(absl::Cord bytes,
                                                  FeedMemory feed_memory) {
  return Parse<tf::RunStepRequest>(std::move(bytes), feed_memory);
}

std::optional<ParsedCallableRequest> ParseCallableRequest(
    absl::Cord bytes, FeedMemory feed_memory) {
  return Parse<tf::RunCallableRequest>(std::move(bytes), feed_memory);
}

}  // namespace stepscope
