// What is precompiled for the inspector.

#ifndef STEPSCOPE_TOOLS_PRECOMPILED_QT_H_
#define STEPSCOPE_TOOLS_PRECOMPILED_QT_H_

#include <QtCore/QAbstractTableModel>
#include <QtCore/QTimer>
#include <QtGui/QPainter>
#include <QtWidgets/QApplication>
#include <QtWidgets/QComboBox>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QLabel>
#include <QtWidgets/QLineEdit>
#include <QtWidgets/QPlainTextEdit>
#include <QtWidgets/QToolButton>
#include <QtWidgets/QTreeView>
#include <QtWidgets/QVBoxLayout>

#endif  // STEPSCOPE_TOOLS_PRECOMPILED_QT_H_
