#include "runtime/ops/resource_store.h"

#include "runtime/core/status_macros.h"

namespace stepscope {

absl::StatusOr<Tensor> ResourceStore::FindOrCreate(std::string_view container,
                                                   std::string_view name,
                                                   Make make) {
  const std::lock_guard lock(mutex_);
  Tensor& handle = resources_[{std::string(container), std::string(name)}];
  if (!handle.has_value()) {
    ASSIGN_OR_RETURN(std::shared_ptr<Object> resource, make());
    ASSIGN_OR_RETURN(handle,
                     Tensor::OfObject(DType::kResource, std::move(resource)));
  }
  return handle;
}

void ResourceStore::Clear(std::string_view container) {
  const std::lock_guard lock(mutex_);
  std::erase_if(resources_, [&](const auto& entry) {
    return entry.first.first == container;
  });
}

}  // namespace stepscope
