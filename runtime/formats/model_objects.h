// What only the object graph of a TensorFlow 2 SavedModel knows: which stored
// value belongs to which variable, and which functions the model has.

#ifndef STEPSCOPE_RUNTIME_FORMATS_MODEL_OBJECTS_H_
#define STEPSCOPE_RUNTIME_FORMATS_MODEL_OBJECTS_H_

#include <string>
#include <vector>

namespace tensorflow {
class MetaGraphDef;
}  // namespace tensorflow

namespace stepscope {

// Adds nodes to the MetaGraph, so that it can be loaded and called without its
// objects.
//
// - Keras 3's saver restores copies of the variables that the signatures read.
// The restore op then restores those too.
// - A model without signatures gets one for each function of its root object. A
// function that cannot be called gets a note.
void CompleteFromObjects(tensorflow::MetaGraphDef& def,
                         std::vector<std::string>& notes);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_MODEL_OBJECTS_H_
