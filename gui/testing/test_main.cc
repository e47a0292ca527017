// The main function of the inspector's tests, which need Qt's event loop.

#include <gtest/gtest.h>

#include <QtWidgets/QApplication>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  // Fontconfig complains at length if it has nowhere to write.
  qputenv("XDG_CACHE_HOME", testing::TempDir());
  qputenv("XDG_CONFIG_HOME", testing::TempDir());
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("stepscope-tests");
  return RUN_ALL_TESTS();
}
