// The open model's inputs, and where the next run gets the values of each:
// random numbers or a constant in some shape, or a file.

#ifndef STEPSCOPE_GUI_MODELS_INPUTS_MODEL_H_
#define STEPSCOPE_GUI_MODELS_INPUTS_MODEL_H_

#include <QtCore/QAbstractTableModel>
#include <QtCore/QString>
#include <memory>
#include <vector>

#include "absl/status/status.h"

namespace tensorflow {
class TensorProto;
}  // namespace tensorflow

namespace stepscope::proto {
class ModelInfo;
class RunModelRequest;
class TensorSpec;
}  // namespace stepscope::proto

namespace stepscope::gui {

struct Input {
  QString name;
  QString dtype;
  // As the model declares it, such as "1,?,?,3".
  QString declared_shape;
  // What the user typed; empty to leave it to the daemon.
  QString shape;
  // The file to feed, which also decides the shape. Empty for random values.
  QString file;
  // If not empty, the value of every element.
  QString constant;
  // A tensorflow::DataType.
  int type = 0;
  // A value that an earlier run stored. It takes the place of the file's.
  std::shared_ptr<const tensorflow::TensorProto> stored;
};

Input InputFor(const proto::TensorSpec& tensor);

// Says what is wrong with the input's shape or constant, or returns "".
QString FaultOf(const Input& input);

class InputsModel : public QAbstractTableModel {
 public:
  enum Column { kName, kShape, kValues, kColumnCount };

  void SetModel(const proto::ModelInfo& model);
  void SetInputs(std::vector<Input> inputs);
  const std::vector<Input>& inputs() const { return inputs_; }
  // An empty path goes back to random values.
  void SetFile(int row, const QString& path);
  void SetConstant(int row, const QString& value);
  // Returns the row of the input that an error message names, or -1.
  int RowNamedIn(const QString& message) const;

  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex& parent) const override;
  Qt::ItemFlags flags(const QModelIndex& index) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation,
                      int role) const override;
  bool setData(const QModelIndex& index, const QVariant& value,
               int role) override;

 private:
  std::vector<Input> inputs_;
};

// Reads the files, so it belongs off the UI thread.
absl::Status AddFeeds(const std::vector<Input>& inputs,
                      proto::RunModelRequest& request);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_INPUTS_MODEL_H_
