#include "daemon/master/step_request.h"

#include <random>

#include "gtest/gtest.h"
#include "runtime/core/host_allocator.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

tensorflow::RunStepRequest Request() {
  tensorflow::RunStepRequest request;
  request.set_session_handle("session");
  std::vector<float> values(20'000);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i);
  for (const Tensor& value :
       {Tensor::Scalar(1), Tensor::Of<float>({2, 10'000}, values),
        Tensor::Scalar(std::string(70'000, 'a')),
        Tensor::Vector(std::vector<bool>(70'000, true))}) {
    tensorflow::NamedTensorProto& feed = *request.add_feed();
    feed.set_name("feed");
    TensorToProto(value, *feed.mutable_tensor());
  }
  request.add_fetch("fetch");
  return request;
}

TensorMemory OrdinaryMemory(std::string_view /*handle*/, int64_t /*bytes*/) {
  return DefaultAllocator();
}

// The message with its feeds put back, or nothing.
std::optional<std::string> RoundTrip(const std::string& bytes) {
  absl::Cord pieces;
  for (size_t at = 0; at < bytes.size(); at += 9'001)
    pieces.Append(absl::Cord(bytes.substr(at, 9'001)));
  std::optional<ParsedStepRequest> parsed =
      ParseStepRequest(pieces, OrdinaryMemory);
  if (!parsed) return std::nullopt;
  for (int i = 0; i < std::ssize(parsed->feeds); ++i) {
    if (const Tensor& feed = parsed->feeds[i]; feed.has_value())
      parsed->message.mutable_feed(i)->mutable_tensor()->set_tensor_content(
          std::string_view(feed.data<char>(), feed.num_bytes()));
  }
  return parsed->message.SerializeAsString();
}

TEST(ParseStepRequest, MakesTensorsOfLargeNumericFeeds) {
  const std::string bytes = Request().SerializeAsString();
  const ParsedStepRequest parsed =
      ParseStepRequest(absl::Cord(bytes), OrdinaryMemory).value();
  ASSERT_EQ(parsed.feeds.size(), 4);
  for (int i = 0; i < 4; ++i)
    EXPECT_EQ(parsed.feeds[i].has_value(), i == 1 || i == 3);
  EXPECT_EQ(parsed.feeds[1].shape(), (Shape{2, 10'000}));
  EXPECT_TRUE(RoundTrip(bytes) == bytes);
}

TEST(ParseStepRequest, PinsThePlainFeedsThatThereIsRoomFor) {
  tensorflow::RunStepRequest request = Request();
  tensorflow::TensorProto& text = *request.mutable_feed(2)->mutable_tensor();
  text.clear_string_val();
  // The first three bytes are the varint of the length.
  text.set_tensor_content("\xF0\xA2\x04" + std::string(70'000, 'a'));
  HostAllocator pinned(100'000);
  const auto memory = [&](std::string_view handle, int64_t /*bytes*/) {
    EXPECT_EQ(handle, "session");
    return TensorMemory(DefaultAllocator(), &pinned);
  };
  const ParsedStepRequest parsed =
      ParseStepRequest(absl::Cord(request.SerializeAsString()), memory).value();
  EXPECT_EQ(parsed.feeds[1].allocator(), &pinned);
  EXPECT_EQ(parsed.feeds[2].allocator(), &DefaultAllocator());
  EXPECT_EQ(parsed.feeds[3].allocator(), &DefaultAllocator());
}

TEST(ParseStepRequest, AgreesWithProtobufOnDamagedMessages) {
  const std::string whole = Request().SerializeAsString();
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 400; ++round) {
    std::string bytes = whole;
    // The large feed's headers are near the start.
    bytes[random() % 70] = static_cast<char>(random());
    if (round % 10 == 0) bytes.resize(random() % bytes.size());
    tensorflow::RunStepRequest want;
    const bool is_valid = want.ParseFromString(bytes);
    refused += is_valid ? 0 : 1;
    EXPECT_TRUE(
        RoundTrip(bytes) ==
        (is_valid ? std::optional(want.SerializeAsString()) : std::nullopt))
        << round;
  }
  EXPECT_GT(refused, 40);
  EXPECT_LT(refused, 360);
}

}  // namespace
}  // namespace stepscope
