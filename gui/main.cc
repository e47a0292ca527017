// stepscope-gui: the inspector.

#include <CLI/CLI.hpp>
#include <QtCore/QDir>
#include <QtWidgets/QApplication>
#include <clocale>
#include <string>

#include "daemon/client/client_options.h"
#include "daemon/version.h"
#include "gui/models/workbench.h"
#include "gui/views/window/main_window.h"

int main(int argc, char** argv) {
  std::string model;
  stepscope::ClientOptions client;
  CLI::App flags("Edit a model's config, run it, and see where the time goes.",
                 "stepscope-gui");
  flags.add_option("MODEL", model,
                   "The model or trace to open; by default, an example");
  flags
      .add_option("--target", client.target,
                  "The daemon's socket, or HOST:PORT")
      ->type_name("ADDRESS");
  flags
      .add_option("--state-dir", client.state_dir,
                  "The directory of the daemon's socket and history")
      ->type_name("DIR");
  flags
      .add_option("--tls-dir", client.tls_dir,
                  "ca.crt, tls.crt and tls.key for a target with mutual TLS")
      ->type_name("DIR");
  flags.set_version_flag("--version",
                         "stepscope-gui " + std::string(stepscope::kVersion));
  flags.footer("Example: stepscope-gui saved_model_folder");
  try {
    flags.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return flags.exit(error) == 0 ? 0 : 2;
  }

  // The flags are ours, so Qt sees only the program's name.
  int qt_argc = 1;
  const QApplication application(qt_argc, argv);
  // Qt has adopted the user's locale, in which C libraries might write "0,5".
  std::setlocale(LC_NUMERIC, "C");
  const QDir root(QApplication::applicationDirPath() + "/..");
  const QString example = QDir::cleanPath(root.filePath(
      root.exists("share/stepscope") ? "share/stepscope/example.pb"
                                     : "examples/example.pb"));
  // `bazel run` starts us in the runfiles, not where the user is.
  if (const QString directory = qEnvironmentVariable("BUILD_WORKING_DIRECTORY");
      !directory.isEmpty()) {
    QDir::setCurrent(directory);
  }

  QApplication::setOrganizationName("stepscope");
  QApplication::setApplicationName("inspector");
  QApplication::setDesktopFileName("stepscope");
  stepscope::gui::Workbench workbench(client);
  stepscope::gui::MainWindow window(
      workbench,
      root.filePath(root.exists("share/stepscope") ? "share/stepscope/manual"
                                                   : "docs/manual"));
  window.show();
  workbench.Open(model.empty() ? example : QString::fromStdString(model));
  return QApplication::exec();
}
