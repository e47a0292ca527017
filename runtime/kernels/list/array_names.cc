#include "runtime/kernels/list/array_names.h"

#include <map>
#include <mutex>
#include <utility>

#include "runtime/ops/variable.h"

namespace stepscope {
namespace {

struct Names final : Object {
  static constexpr std::string_view kKind = "the names of tensor arrays";
  std::string_view kind() const override { return kKind; }

  static absl::StatusOr<Names*> Of(const KernelHost& host) {
    ASSIGN_OR_RETURN(const Tensor names, host.own_resources.FindOrCreate(
                                             "(tensor arrays)", "names", [] {
                                               return std::make_shared<Names>();
                                             }));
    return ObjectOf<Names>(names);
  }

  struct Entry {
    Tensor handle;
    Tensor array;
  };

  std::mutex mutex;
  int64_t count = 0;
  std::map<std::string, Entry> entries;
};

}  // namespace

absl::StatusOr<Tensor> NameOfArray(Tensor array, const KernelHost& host) {
  ASSIGN_OR_RETURN(Names * names, Names::Of(host));
  const std::lock_guard lock(names->mutex);
  std::erase_if(names->entries, [](const auto& entry) {
    return entry.second.handle.IsSoleOwner();
  });
  const std::string name = absl::StrCat("array_", names->count++);
  Tensor handle = Tensor::Vector<std::string>({"_tensor_arrays", name});
  names->entries[name] = {handle, std::move(array)};
  return handle;
}

absl::StatusOr<Tensor> ReferenceToArray(Tensor array, const KernelHost& host) {
  ASSIGN_OR_RETURN(Tensor name, NameOfArray(std::move(array), host));
  auto variable = std::make_shared<Variable>("a tensor array's handle");
  RETURN_IF_ERROR(variable->Write(std::move(name), /*must_keep_shape=*/false));
  return Tensor::OfObject(DType::kResource, std::move(variable));
}

absl::StatusOr<Tensor> FindArray(const Tensor& handle, const KernelHost& host) {
  Tensor name = handle;
  if (handle.dtype() == DType::kResource) {
    ASSIGN_OR_RETURN(const Variable* variable, ObjectOf<Variable>(handle));
    ASSIGN_OR_RETURN(name, variable->Read(DType::kString));
  }
  if (name.num_elements() != 2)
    return InvalidArgument("the handle must be two strings, not ",
                           name.Describe());
  ASSIGN_OR_RETURN(Names * names, Names::Of(host));
  const std::lock_guard lock(names->mutex);
  const auto entry = names->entries.find(name.data<std::string>()[1]);
  if (entry == names->entries.end())
    return NotFound("the handle names no tensor array of this step");
  return entry->second.array;
}

}  // namespace stepscope
