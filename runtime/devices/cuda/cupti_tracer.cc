#include "runtime/devices/cuda/cupti_tracer.h"

#include "runtime/core/status_macros.h"

#if __has_include(<cupti.h>)

#include <cupti.h>
#include <cxxabi.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "absl/log/absl_log.h"
#include "absl/strings/str_replace.h"
#include "runtime/devices/cuda/optional_library.h"

namespace stepscope {
namespace {

constexpr size_t kBufferBytes = size_t{1} << 20;
constexpr auto kTagKind = CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0;

// A tag is recorded only beside the record of an API call. Libraries launch
// through the driver's API, and our kernels through the runtime's.
constexpr std::array kKinds = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                               CUPTI_ACTIVITY_KIND_MEMCPY,
                               CUPTI_ACTIVITY_KIND_MEMCPY2,
                               CUPTI_ACTIVITY_KIND_MEMSET,
                               CUPTI_ACTIVITY_KIND_RUNTIME,
                               CUPTI_ACTIVITY_KIND_DRIVER,
                               CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION};

// The records' layouts belong to the major version that this was compiled with.
const OptionalLibrary& Cupti() {
  static const OptionalLibrary library(
      absl::StrCat("libcupti.so.", CUDA_VERSION / 1000));
  return library;
}

#define CALL_CUPTI(function, ...)                                        \
  Cupti().Call<decltype(function)>(#function, CUPTI_ERROR_NOT_SUPPORTED, \
                                   __VA_ARGS__)

absl::Status FromCupti(CUptiResult result, std::string_view call) {
  if (result == CUPTI_SUCCESS) return absl::OkStatus();
  const char* text = nullptr;
  const bool has_text =
      CALL_CUPTI(cuptiGetResultString, result, &text) == CUPTI_SUCCESS;
  return absl::InternalError(
      absl::StrCat(call, " failed: ", has_text ? text : "unknown error"));
}

#define RETURN_IF_CUPTI_FAILS(function, ...) \
  RETURN_IF_ERROR(FromCupti(CALL_CUPTI(function, __VA_ARGS__), #function))

// CUPTI delivers from a thread of its own, and to no object.
struct Delivered {
  std::atomic<bool> is_in_use = false;
  std::mutex mutex;
  // Each has its API call's correlation id for a tag, and CUPTI's times.
  std::vector<GpuActivity> activities;
  absl::flat_hash_map<uint64_t, uint64_t> tags;
  absl::Status fault;
};

Delivered& TheDelivered() {
  static absl::NoDestructor<Delivered> delivered;
  return *delivered;
}

template <typename Record>
GpuActivity ActivityOf(const CUpti_Activity& any, const char* name) {
  const auto& record = reinterpret_cast<const Record&>(any);
  return {record.correlationId, name != nullptr ? name : "",
          static_cast<int64_t>(record.start), static_cast<int64_t>(record.end),
          record.graphNodeId};
}

// Later versions of a record only add fields at its end.
void Keep(const CUpti_Activity& record, Delivered& delivered) {
  std::vector<GpuActivity>& list = delivered.activities;
  if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    const auto& kernel = reinterpret_cast<const CUpti_ActivityKernel9&>(record);
    list.push_back(ActivityOf<CUpti_ActivityKernel9>(record, kernel.name));
    list.back().grid = {kernel.gridX,  kernel.gridY,  kernel.gridZ,
                        kernel.blockX, kernel.blockY, kernel.blockZ};
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    list.push_back(ActivityOf<CUpti_ActivityMemcpy5>(record, "memcpy"));
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
    list.push_back(ActivityOf<CUpti_ActivityMemcpyPtoP4>(record, "memcpy"));
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMSET) {
    list.push_back(ActivityOf<CUpti_ActivityMemset4>(record, "memset"));
  } else if (record.kind == CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION) {
    const auto& link =
        reinterpret_cast<const CUpti_ActivityExternalCorrelation&>(record);
    if (link.externalKind == kTagKind)
      delivered.tags[uint64_t{link.correlationId}] = link.externalId;
  }
}

void CUPTIAPI LendBuffer(uint8_t** buffer, size_t* bytes, size_t* max_records) {
  *buffer = static_cast<uint8_t*>(
      std::aligned_alloc(ACTIVITY_RECORD_ALIGNMENT, kBufferBytes));
  *bytes = *buffer != nullptr ? kBufferBytes : 0;
  *max_records = 0;
}

void CUPTIAPI TakeBuffer(CUcontext /*context*/, uint32_t /*stream*/,
                         uint8_t* buffer, size_t /*bytes*/, size_t used_bytes) {
  Delivered& delivered = TheDelivered();
  const std::lock_guard lock(delivered.mutex);
  CUpti_Activity* record = nullptr;
  CUptiResult result = CUPTI_SUCCESS;
  while ((result = CALL_CUPTI(cuptiActivityGetNextRecord, buffer, used_bytes,
                              &record)) == CUPTI_SUCCESS)
    Keep(*record, delivered);
  // These mean the end of the buffer, and a record that is incomplete.
  if (result != CUPTI_ERROR_MAX_LIMIT_REACHED &&
      result != CUPTI_ERROR_INVALID_KIND)
    delivered.fault.Update(FromCupti(result, "cuptiActivityGetNextRecord"));
  std::free(buffer);
}

std::string Demangled(const std::string& name) {
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  if (plain == nullptr) return name;
  return absl::StrReplaceAll(
      plain.get(), {{"stepscope::", ""}, {"(anonymous namespace)::", ""}});
}

class Tracer final : public ActivityTracer {
 public:
  ~Tracer() override {
    const absl::Status status = Stop();
    ABSL_LOG_IF(WARNING, !status.ok()) << status.message();
    TheDelivered().is_in_use = false;
  }

  absl::Status Start() {
    {
      Delivered& delivered = TheDelivered();
      const std::lock_guard lock(delivered.mutex);
      delivered.activities.clear();
      delivered.tags.clear();
      delivered.fault = absl::OkStatus();
    }
    RETURN_IF_CUPTI_FAILS(cuptiActivityRegisterCallbacks, LendBuffer,
                          TakeBuffer);
    for (; enabled_ < kKinds.size(); ++enabled_)
      RETURN_IF_CUPTI_FAILS(cuptiActivityEnable, kKinds[enabled_]);
    return absl::OkStatus();
  }

  absl::Status BeginTag(uint64_t tag) override {
    RETURN_IF_CUPTI_FAILS(cuptiActivityPushExternalCorrelationId, kTagKind,
                          tag);
    return absl::OkStatus();
  }

  absl::Status EndTag() override {
    uint64_t tag = 0;
    RETURN_IF_CUPTI_FAILS(cuptiActivityPopExternalCorrelationId, kTagKind,
                          &tag);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<GpuActivity>> Collect() override {
    uint64_t now = 0;
    RETURN_IF_CUPTI_FAILS(cuptiGetTimestamp, &now);
    const std::chrono::nanoseconds steady =
        std::chrono::steady_clock::now().time_since_epoch();
    const int64_t offset = steady.count() - static_cast<int64_t>(now);
    RETURN_IF_ERROR(Stop());
    Delivered& delivered = TheDelivered();
    const std::lock_guard lock(delivered.mutex);
    RETURN_IF_ERROR(delivered.fault);
    std::vector<GpuActivity> tagged;
    for (const GpuActivity& activity :
         std::exchange(delivered.activities, {})) {
      const auto tag = delivered.tags.find(activity.tag);
      // The rest is other steps' work, or has no times.
      if (tag == delivered.tags.end() || activity.end_nanos == 0) continue;
      tagged.push_back({tag->second, Demangled(activity.name),
                        activity.start_nanos + offset,
                        activity.end_nanos + offset, activity.graph_node});
    }
    return tagged;
  }

 private:
  absl::Status Stop() {
    if (enabled_ == 0) return absl::OkStatus();
    while (enabled_ > 0)
      RETURN_IF_CUPTI_FAILS(cuptiActivityDisable, kKinds[--enabled_]);
    // Forced, since a buffer may also hold another step's unfinished work.
    RETURN_IF_CUPTI_FAILS(cuptiActivityFlushAll,
                          CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    return absl::OkStatus();
  }

  size_t enabled_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ActivityTracer>> NewCuptiTracer() {
  if (!Cupti().is_loaded()) return NotFound("CUPTI is not installed");
  if (TheDelivered().is_in_use.exchange(true))
    return FailedPrecondition("another step is being traced");
  auto tracer = std::make_unique<Tracer>();
  RETURN_IF_ERROR(tracer->Start());
  return tracer;
}

absl::StatusOr<uint64_t> CuptiIdOf(cudaGraphNode_t node) {
  uint64_t id = 0;
  RETURN_IF_CUPTI_FAILS(cuptiGetGraphNodeId, node, &id);
  return id;
}

}  // namespace stepscope

#else

namespace stepscope {

absl::StatusOr<std::unique_ptr<ActivityTracer>> NewCuptiTracer() {
  return NotFound("the plug-in was built without CUPTI's headers");
}

absl::StatusOr<uint64_t> CuptiIdOf(cudaGraphNode_t /*node*/) {
  return NewCuptiTracer().status();
}

}  // namespace stepscope

#endif
