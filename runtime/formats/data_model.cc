#include "runtime/formats/data_model.h"

#include "proto/profilers/data_model.pb.h"

namespace stepscope {

std::string DataModelBytes(absl::Span<const StageCount> stages) {
  profilers::DataModel model;
  auto& nodes = *model.mutable_nodes();
  int64_t id = 1;
  for (const StageCount& stage : stages) {
    if (stage.reader >= 0) nodes[stage.reader + 1].add_inputs(id);
    profilers::DataModel::Stage& node = nodes[id];
    node.set_id(id++);
    node.set_name(stage.name);
    node.set_num_elements(stage.elements);
  }
  model.set_output(1);
  model.set_id_counter(id);
  return model.SerializeAsString();
}

}  // namespace stepscope
