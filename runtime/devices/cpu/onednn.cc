#include "runtime/devices/cpu/onednn.h"

#include <memory>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "oneapi/dnnl/dnnl_threadpool.hpp"
#include "runtime/core/status_macros.h"
#include "runtime/core/tensor.h"

namespace stepscope {
namespace {

const dnnl::engine& Engine() {
  static const auto* const engine =
      new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *engine;
}

// A thread's way into oneDNN. A stream is tied to a thread pool for life, so
// this one forwards to the pool of whichever session the thread is working for.
class Stream final : public dnnl::threadpool_interop::threadpool_iface {
 public:
  static dnnl_stream_t On(IntraOpPool& pool) {
    thread_local Stream stream;
    stream.pool_ = &pool;
    if (!stream.stream_)
      stream.stream_ = dnnl::threadpool_interop::make_stream(Engine(), &stream);
    return stream.stream_.get();
  }

  int get_num_threads() const override { return pool_->width(); }
  bool get_in_parallel() const override { return IntraOpPool::InShard(); }
  void parallel_for(int count,
                    const std::function<void(int, int)>& shard) override {
    pool_->RunShards(count, [&](int index) { shard(index, count); });
  }
  // Synchronous, so there is never anything to wait for.
  uint64_t get_flags() const override { return 0; }
  void wait() override {}

 private:
  IntraOpPool* pool_ = nullptr;
  dnnl::stream stream_;
};

absl::Status ToStatus(const dnnl::error& error) {
  const std::string message = absl::StrCat("oneDNN: ", error.what());
  switch (error.status) {
    case dnnl_out_of_memory:
      return absl::ResourceExhaustedError(message);
    case dnnl_invalid_arguments:
      return absl::InvalidArgumentError(message);
    case dnnl_unimplemented:
      return absl::UnimplementedError(message);
    default:
      return absl::InternalError(message);
  }
}

}  // namespace

dnnl::memory::desc StridedFloats(const dnnl::memory::dims& dims,
                                 const dnnl::memory::dims& strides) {
  return {dims, dnnl::memory::data_type::f32, strides};
}

dnnl::memory::desc FloatsInAnyLayout(const dnnl::memory::dims& dims) {
  return {dims, dnnl::memory::data_type::f32, dnnl::memory::format_tag::any};
}

absl::StatusOr<OneDnnPrimitive> OneDnnPrimitive::Create(int threads,
                                                        Describe describe) try {
  // A setting of the calling thread alone.
  dnnl::error::wrap_c_api(dnnl_threadpool_interop_set_max_concurrency(threads),
                          "could not set the thread count");
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  dnnl::primitive_desc_base descriptor = describe(Engine(), attributes);
  dnnl::primitive primitive(descriptor.get());
  return OneDnnPrimitive(std::move(descriptor), std::move(primitive));
} catch (const dnnl::error& error) {
  return ToStatus(error);
}

OneDnnPrimitive::OneDnnPrimitive(dnnl::primitive_desc_base descriptor,
                                 dnnl::primitive primitive)
    : descriptor_(std::move(descriptor)),
      primitive_(std::move(primitive)),
      scratch_bytes_(descriptor_.scratchpad_desc().get_size()) {}

dnnl::memory::desc OneDnnPrimitive::LayoutOf(int role) const {
  return descriptor_.query_md(dnnl::query::exec_arg_md, role);
}

const_dnnl_memory_desc_t OneDnnPrimitive::QueryLayout(int role) const {
  return dnnl_primitive_desc_query_md(descriptor_.get(), dnnl_query_exec_arg_md,
                                      role);
}

absl::StatusOr<OneDnnPrimitive> OneDnnPrimitive::CreateReorder(
    int threads, const dnnl::memory::desc& from, const dnnl::memory::desc& to) {
  return Create(threads, [&](const dnnl::engine& engine,
                             dnnl::primitive_attr& attributes) {
    return dnnl::reorder::primitive_desc(engine, from, engine, to, attributes);
  });
}

absl::Status OneDnnPrimitive::Run(std::initializer_list<Argument> arguments,
                                  IntraOpPool& pool, Allocator& allocator) const
    try {
  ASSIGN_OR_RETURN(
      const Tensor scratch,
      Tensor::Create(DType::kUint8, {static_cast<int64_t>(scratch_bytes_)},
                     allocator));
  // The C interface takes a plain array where the C++ one builds a hash map.
  absl::InlinedVector<
      std::unique_ptr<dnnl_memory, decltype(&dnnl_memory_destroy)>, 6>
      memories;
  absl::InlinedVector<dnnl_exec_arg_t, 6> bound;
  const auto bind = [&](const Argument& argument) {
    if (argument.data == nullptr) return;
    dnnl_memory_t memory = nullptr;
    dnnl::error::wrap_c_api(
        dnnl_memory_create(&memory, QueryLayout(argument.role), Engine().get(),
                           const_cast<void*>(argument.data)),
        "could not wrap a tensor");
    memories.emplace_back(memory, dnnl_memory_destroy);
    bound.push_back({argument.role, memory});
  };
  for (const Argument& argument : arguments) bind(argument);
  bind({DNNL_ARG_SCRATCHPAD, scratch.bytes()});
  dnnl::error::wrap_c_api(
      dnnl_primitive_execute(primitive_.get(), Stream::On(pool),
                             static_cast<int>(bound.size()), bound.data()),
      "could not run a primitive");
  return absl::OkStatus();
} catch (const dnnl::error& error) {
  return ToStatus(error);
}

}  // namespace stepscope
