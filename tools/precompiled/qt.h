// What is precompiled for the inspector.

#ifndef STEPSCOPE_TOOLS_PRECOMPILED_QT_H_
#define STEPSCOPE_TOOLS_PRECOMPILED_QT_H_

#include <QtGui/QPainter>
#include <QtWidgets/QComboBox>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QLabel>
#include <QtWidgets/QVBoxLayout>

#include "tools/precompiled/proto.h"

#endif  // STEPSCOPE_TOOLS_PRECOMPILED_QT_H_
