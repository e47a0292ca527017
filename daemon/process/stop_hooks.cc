#include "daemon/process/stop_hooks.h"

#include <grpcpp/server.h>

#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/synchronization/mutex.h"
#include "daemon/state/daemon_state.h"
#include "daemon/transport/grpc_status.h"

namespace stepscope {
namespace {

namespace rpc = grpc::experimental;

class Refusal final : public rpc::Interceptor {
 public:
  explicit Refusal(grpc::Status status) : status_(std::move(status)) {}

  void Intercept(rpc::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(
            rpc::InterceptionHookPoints::PRE_SEND_STATUS))
      batch->ModifySendStatus(status_);
    batch->Proceed();
  }

 private:
  const grpc::Status status_;
};

class LateCallRefuser final : public rpc::ServerInterceptorFactoryInterface {
 public:
  explicit LateCallRefuser(const DaemonState& daemon) : daemon_(daemon) {}

  // A call without an interceptor does not pay for interception.
  rpc::Interceptor* CreateServerInterceptor(rpc::ServerRpcInfo*) override {
    if (!daemon_.lifetime.stopping()) return nullptr;
    return new Refusal(ToGrpc(daemon_.StoppedError()));
  }

 private:
  const DaemonState& daemon_;
};

// gRPC takes one of these for the whole process.
class CallCounter final : public grpc::Server::GlobalCallbacks {
 public:
  static CallCounter& Get() {
    static absl::NoDestructor<CallCounter> counter;
    return *counter;
  }

  CallCounter() { grpc::Server::SetGlobalCallbacks(this); }

  void PreSynchronousRequest(grpc::ServerContext*) override { Add(1); }
  // This comes after the reply has been written.
  void PostSynchronousRequest(grpc::ServerContext*) override { Add(-1); }

  void WaitForNone(absl::Duration patience) {
    const absl::MutexLock lock(mutex_);
    mutex_.AwaitWithTimeout(absl::Condition(this, &CallCounter::IsZero),
                            patience);
  }

 private:
  bool IsZero() const { return calls_ == 0; }

  void Add(int calls) {
    const absl::MutexLock lock(mutex_);
    calls_ += calls;
  }

  absl::Mutex mutex_;
  int calls_ = 0;
};

}  // namespace

std::unique_ptr<rpc::ServerInterceptorFactoryInterface> MakeLateCallRefuser(
    const DaemonState& daemon) {
  return std::make_unique<LateCallRefuser>(daemon);
}

void CountCallsInFlight() { CallCounter::Get(); }

void WaitForCallsInFlight(absl::Duration patience) {
  CallCounter::Get().WaitForNone(patience);
}

}  // namespace stepscope
