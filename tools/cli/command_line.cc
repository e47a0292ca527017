// The only file that includes CLI11, which is slow to compile.

#include "tools/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <map>

#include "absl/strings/numbers.h"
#include "daemon/version.h"
#include "runtime/core/nearest_name.h"
#include "tools/cli/date.h"
#include "tools/cli/list_flags.h"
#include "utf8_validity.h"

namespace stepscope {
namespace {

constexpr int kMaxSteps = 1'000'000;

std::string Examples(const std::vector<std::string>& lines) {
  std::string text = "EXAMPLES:";
  for (const std::string& line : lines) text += "\n  stepscope " + line;
  return text;
}

class Parser {
 public:
  Parser() {
    // Reflowing would run the examples together.
    app_.get_formatter()->enable_footer_formatting(false);
    app_.require_subcommand(0, 1);
    app_.set_version_flag("--version", "stepscope " + std::string(kVersion));
    AddDaemonFlags(app_);
    app_.footer(Examples(
        {"profile model.pb",
         "profile model.pb --set intra_op_parallelism_threads=2",
         "run model.pb --feed image=cat.npy --out results", "profile --help"}));
    AddModelCommands();
    AddCompare();
    AddPredict();
    AddTune();
    AddHistoryCommands();
    AddQueries();
    AddTraceCommands();
    AddGroups();
  }

  std::variant<Arguments, HelpText, UsageError> Parse(
      const std::vector<std::string>& words) {
    try {
      app_.parse(std::vector<std::string>(words.rbegin(), words.rend()));
    } catch (const CLI::CallForHelp&) {
      return HelpText{app_.help()};
    } catch (const CLI::CallForVersion& version) {
      return HelpText{std::string(version.what()) + "\n"};
    } catch (const CLI::ParseError& error) {
      // A misspelled flag also looks like a missing flag, so the misspelling is
      // reported first.
      std::vector<std::string> extras = app_.remaining(/*recurse=*/true);
      std::erase(extras, "--");
      return extras.empty() ? Usage(error.what()) : Unexpected(extras.front());
    }
    const std::vector<CLI::App*> choices = Innermost().get_subcommands({});
    if (!choices.empty()) {
      std::string names;
      for (const CLI::App* choice : choices)
        names += (names.empty() ? "" : ", ") + choice->get_name();
      return Usage("a command is required, one of " + names);
    }
    return Finish();
  }

 private:
  void AddDaemonFlags(CLI::App& app) {
    app.add_option("--target", arguments_.target,
                   "A running daemon: a socket's path or HOST:PORT (or set "
                   "STEPSCOPE_TARGET)")
        ->option_text("ADDRESS");
    app.add_option("--state-dir", arguments_.state_dir,
                   "Where the daemon keeps its socket and history (or set "
                   "STEPSCOPE_STATE_DIR)")
        ->option_text("DIR");
    app.add_option("--tls-dir", arguments_.tls_dir,
                   "ca.crt, tls.crt and tls.key for a target with mutual TLS "
                   "(or set STEPSCOPE_TLS_DIR)")
        ->option_text("DIR");
  }

  CLI::App& AddCommand(CLI::App& parent, Command command,
                       const std::string& name, const std::string& summary,
                       const std::vector<std::string>& examples) {
    CLI::App& app = *parent.add_subcommand(name, summary);
    app.footer(Examples(examples));
    app.callback([this, command] { arguments_.command = command; });
    app.add_flag("--json", arguments_.json, "Print JSON instead of text");
    AddDaemonFlags(app);
    return app;
  }

  CLI::App& AddGroup(const std::string& name, const std::string& summary,
                     const std::vector<std::string>& examples) {
    CLI::App& app = *app_.add_subcommand(name, summary);
    app.footer(Examples(examples));
    AddDaemonFlags(app);
    return app;
  }

  void AddList(CLI::App& app, ListFlag flag, const std::string& name,
               const std::string& value, const std::string& help) {
    app.add_option_function<std::vector<std::string>>(
           name,
           [this, flag](const std::vector<std::string>& values) {
             lists_.push_back({flag, values});
           },
           help)
        ->trigger_on_parse()
        ->option_text(value + "...");
  }

  // CLI11 is told that MODEL is optional, because a list flag may have taken
  // it.
  void AddModel(CLI::App& app) {
    app.usage("stepscope " + app.get_name() + " MODEL [OPTIONS]");
    app.add_option("MODEL", arguments_.model,
                   "A SavedModel's folder, a MetaGraph (.meta) or a GraphDef")
        ->option_text("REQUIRED");
    AddModelFlags(app);
  }

  void AddModelFlags(CLI::App& app) {
    app.add_option(
           "--tags", arguments_.tags,
           "Which graph of a SavedModel (default: the only one, or serve)")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->option_text("A,B");
    app.add_option("--signature", arguments_.signature,
                   "Which inputs and outputs (default: serving_default, or the "
                   "only usable one)")
        ->option_text("NAME");
    app.add_option("--checkpoint", arguments_.checkpoint,
                   "The weights to restore, instead of the model's own")
        ->option_text("PREFIX");
    AddList(app, ListFlag::kInit, "--init", "NODE",
            "Nodes to run once, before the first step");
  }

  void AddConfigFlags(CLI::App& app) {
    AddList(app, ListFlag::kSet, "--set", "FIELD.PATH=VALUE",
            "Set a field of ConfigProto, run_options.FIELD or stepscope.NAME, "
            "over any file");
    app.add_option("--run-options", arguments_.run_options_file,
                   "A RunOptions in text, JSON or binary form")
        ->option_text("FILE");
    app.add_option("--callable", arguments_.callable_file,
                   "A CallableOptions: feeds, fetches, targets and connections")
        ->option_text("FILE");
  }

  void AddConfigFile(CLI::App& app) {
    app.add_option("--config", arguments_.config_file,
                   "A ConfigProto in text, JSON or binary form")
        ->option_text("FILE");
  }

  void AddRunFlags(CLI::App& app) {
    AddModel(app);
    AddStepFlags(app);
  }

  void AddStepFlags(CLI::App& app) {
    AddList(app, ListFlag::kFeed, "--feed", "NAME=FILE",
            "Feed a tensor from a .npy file or a serialized TensorProto");
    AddList(app, ListFlag::kShape, "--shape", "NAME=1,224,224,3",
            "The shape of an input's random values");
    AddList(app, ListFlag::kFetch, "--fetch", "NAME",
            "Tensors to compute, instead of the model's outputs");
    AddList(app, ListFlag::kRunNode, "--run-node", "NODE",
            "Nodes to run for their effects");
    AddConfigFile(app);
    AddConfigFlags(app);
    app.add_option(
           "--engine", arguments_.engine,
           "Run the steps on this TensorFlow server, not on our runtime")
        ->option_text("grpc://HOST:PORT");
  }

  void AddTop(CLI::App& app) {
    app.add_option("--top", arguments_.top,
                   "How many ops and nodes to print; 0 for all (default " +
                       std::to_string(arguments_.top) + ")")
        ->check(CLI::Range(0, std::numeric_limits<int>::max()))
        ->option_text("N");
  }

  void AddName(CLI::App& app) {
    app.add_option("--name", arguments_.name,
                   "What the history calls each run that this stores")
        ->option_text("NAME");
  }

  void AddModelCommands() {
    CLI::App& run = AddCommand(
        app_, Command::kRun, "run", "Run one step and save what it fetched",
        {"run model.pb --feed image=cat.npy --out results",
         "run model.pb --feed a=a.npy b=b.npy --fetch logits --out results"});
    AddRunFlags(run);
    run.add_flag("--random-inputs", arguments_.random_inputs,
                 "Give seeded random values to the inputs that are not fed");
    AddName(run);
    run.add_option("--out", arguments_.out,
                   "Where to write out0.npy, out1.npy ... in fetch order")
        ->required()
        ->option_text("DIR REQUIRED");

    CLI::App& profile = AddCommand(
        app_, Command::kProfile, "profile",
        "Time a model's steps and show where the time goes",
        {"profile saved_model_folder --signature predict",
         "profile model.pb --shape image=8,224,224,3",
         "profile model.pb --batch 1,8,32",
         "profile model.pb --set intra_op_parallelism_threads=2 --json"});
    AddRunFlags(profile);
    profile
        .add_option("--steps", arguments_.steps,
                    "How many steps to time (default " +
                        std::to_string(arguments_.steps) + ")")
        ->check(CLI::Range(1, kMaxSteps))
        ->option_text("N");
    AddBatches(profile, "Profile each of these batch sizes, and compare them");
    AddName(profile);
    AddTop(profile);

    AddRunFlags(AddCommand(
        app_, Command::kVerify, "verify",
        "Find the first node at which the GPU and the CPU differ",
        {"verify model.pb", "verify model.pb --feed image=cat.npy"}));

    AddModel(AddCommand(app_, Command::kInspect, "inspect",
                        "List a model's signatures, inputs, outputs and ops",
                        {"inspect model.pb"}));
  }

  void AddRun(CLI::App& app) {
    app.add_option("RUN", run_id_, "A number from `stepscope runs`")
        ->required()
        ->option_text("REQUIRED");
  }

  void AddBudget(CLI::App& app, const std::string& help) {
    app.add_option("--budget", arguments_.budget_seconds, help)
        ->check(CLI::Range(0.001, 86400.0))
        ->option_text("SECONDS");
  }

  void AddBatches(CLI::App& app, const std::string& help) {
    app.add_option("--batch", arguments_.batch_sizes, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::PositiveNumber)
        ->option_text("N,M");
  }

  static void AddGate(CLI::App& app, const std::string& name,
                      std::optional<double>& percent, const std::string& help) {
    app.add_option(name, percent, help)
        ->transform([](std::string text) {
          if (text.ends_with('%')) text.pop_back();
          return text;
        })
        ->check(CLI::NonNegativeNumber)
        ->option_text("PERCENT");
  }

  void AddCompare() {
    CLI::App& app = AddCommand(
        app_, Command::kCompare, "compare",
        "Say whether the second of two runs or models is slower, and where",
        {"compare 3 4 --rerun", "compare 3 4 --fail-if-slower 5",
         "compare 3 --set intra_op_parallelism_threads=2",
         "compare old.pb new.pb --fail-if-larger 10"});
    app.add_option("FIRST", run_id_,
                   "A number from `stepscope runs`, or a model")
        ->required()
        ->option_text("REQUIRED");
    app.add_option("SECOND", second_run_id_,
                   "Another. Leave it out to test a run with other settings")
        ->option_text("RUN or MODEL");
    app.add_flag("--rerun", arguments_.rerun,
                 "Time both again in interleaved rounds, and store those runs");
    AddBudget(app, "The most time for the rounds (default 10)");
    AddGate(
        app, "--fail-if-slower", arguments_.fail_if_slower,
        "Exit with 1 if the second is slower by more than this, or with 3 if "
        "that cannot be told. Reruns both if it can");
    AddGate(app, "--fail-if-larger", arguments_.fail_if_larger,
            "The same for the second's peak memory");
    AddList(app, ListFlag::kUnset, "--unset", "FIELD.PATH",
            "A setting of the run to test without");
    AddModelFlags(app);
    AddStepFlags(app);
    AddName(app);
    AddTop(app);
  }

  void AddPredict() {
    CLI::App& app = AddCommand(
        app_, Command::kPredict, "whatif",
        "Predict a run's step time with more threads, or with a faster op",
        {"whatif 3", "whatif 3 --threads 2,4", "whatif 3 --faster Conv2D=2"});
    AddRun(app);
    app.add_option("--threads", arguments_.threads, "Inter-op thread counts")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::Range(1, kMaxPredictedThreads))
        ->option_text("N,M");
    AddList(app, ListFlag::kFaster, "--faster", "NAME=FACTOR",
            "A node, an op type or a scope, and how many times as fast it is");
  }

  void AddTune() {
    CLI::App& app = AddCommand(
        app_, Command::kTune, "tune", "Search for a better config",
        {"tune model.pb --out best.pbtxt",
         "tune model.pb --goal throughput --clients 4 --batch 1,8,32",
         "tune model.pb --goal memory --memory-limit 200MiB"});
    AddRunFlags(app);
    AddName(app);
    AddBudget(app, "How long to search (default 30)");
    app.add_option("--goal", arguments_.goal,
                   "latency (the default), throughput or memory")
        ->transform(CLI::IsMember({"latency", "throughput", "memory"},
                                  CLI::ignore_case))
        ->option_text("NAME");
    app.add_option("--clients", arguments_.clients,
                   "For throughput: steps at once (default: one for each core)")
        ->check(CLI::PositiveNumber)
        ->option_text("N");
    AddBatches(app, "For throughput: batch sizes to try");
    app.add_option("--memory-limit", arguments_.memory_limit_bytes,
                   "The most that the session may hold, such as 200MiB")
        ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false))
        ->option_text("SIZE");
    app.add_flag("--precision", arguments_.lower_precision,
                 "Also try bfloat16, float16 and TF32");
    app.add_option("--tolerance", arguments_.tolerance,
                   "How far outputs may move, relative to their largest value "
                   "(default 0.001, or 0.02 with --precision)")
        ->check(CLI::PositiveNumber)
        ->option_text("X");
    app.add_option("--out", arguments_.out, "Where to write the config")
        ->option_text("FILE");
  }

  void AddTraceCommands() {
    CLI::App& in = AddCommand(
        app_, Command::kImport, "import",
        "Store a profiler's trace, or an exported run, as a run",
        {"import timeline.json", "import host.xplane.pb", "import logs"});
    in.add_option(
          "TRACE", arguments_.trace_file,
          "A log folder, .xplane.pb, Chrome trace, local.trace, RunMetadata, "
          "StepStats, event file or exported run")
        ->required()
        ->option_text("REQUIRED");
    AddName(in);
    AddTop(in);

    CLI::App& record =
        AddCommand(app_, Command::kRecord, "record",
                   "Store what an eager program runs on the daemon as a run",
                   {"record --seconds 2"});
    record
        .add_option("--seconds", arguments_.seconds,
                    "How long to record (default 5)")
        ->check(CLI::Range(0.001, 3600.0))
        ->option_text("N");
    AddName(record);
    AddTop(record);

    CLI::App& out =
        AddCommand(app_, Command::kExport, "export",
                   "Write a run as a file to share, or for other programs",
                   {"export 3 --format run --out resnet.stepscope",
                    "export 3 4 --format html --out comparison.html",
                    "export 3 --format chrome --out trace.json",
                    "export 3 --format csv --out ops.csv"});
    AddRun(out);
    out.add_option("SECOND", second_run_id_,
                   "For html: a run to compare it with")
        ->option_text("RUN");
    out.add_flag("--with-values", arguments_.exports_values,
                 "For run: include what was fed, fetched and watched");
    static const std::map<std::string, ExportFormat> kFormats = {
        {"chrome", ExportFormat::kChrome},
        {"run-metadata", ExportFormat::kRunMetadata},
        {"csv", ExportFormat::kCsv},
        {"run", ExportFormat::kRun},
        {"html", ExportFormat::kHtml}};
    out.add_option_function<std::string>(
           "--format",
           [this](const std::string& name) {
             arguments_.format = kFormats.at(name);
           },
           "run (for import), html, chrome (for Perfetto), run-metadata or csv")
        ->check(CLI::IsMember(kFormats))
        ->required()
        ->option_text("NAME REQUIRED");
    out.add_option("--out", arguments_.out, "The file to write")
        ->required()
        ->option_text("FILE REQUIRED");
    out.add_option(
           "--step", arguments_.export_step,
           "Which traced step (default: all for chrome, and the one with "
           "the median time for run-metadata)")
        ->check(CLI::PositiveNumber)
        ->option_text("N");
  }

  void AddHistoryCommands() {
    CLI::App& runs = AddCommand(
        app_, Command::kRuns, "runs", "List the stored runs, newest first",
        {"runs", "runs --model model.pb --limit 5 --json"});
    runs.add_option("--limit", arguments_.limit, "List at most this many")
        ->check(CLI::Range(1, std::numeric_limits<int>::max()))
        ->option_text("N");
    runs.add_option("--model", arguments_.listed_model,
                    "List only the runs of the model of this name")
        ->option_text("NAME");
    CLI::App& show =
        AddCommand(app_, Command::kShow, "show", "Print a stored run's report",
                   {"show 3", "show 3 --top 0"});
    AddRun(show);
    AddTop(show);

    CLI::App& rename = AddCommand(app_, Command::kRename, "rename",
                                  "Name a stored run", {"rename 3 baseline"});
    AddRun(rename);
    rename.add_option("NAME", arguments_.name, "An empty one removes the name")
        ->required()
        ->option_text("REQUIRED");

    CLI::App& erase = AddCommand(
        app_, Command::kDelete, "delete",
        "Delete stored runs, and free their space",
        {"delete 3 4", "delete --before 2026-01-31", "delete --all"});
    erase.usage("stepscope delete RUN... | --all | --before DATE [OPTIONS]");
    erase.add_option("RUNS", deleted_run_ids_, "Numbers from `stepscope runs`")
        ->option_text("RUN...");
    erase.add_flag("--all", arguments_.deletes_all, "Delete every run");
    erase
        .add_option("--before", date_,
                    "Delete the runs from before this local day or time")
        ->option_text("DATE");
  }

  void AddQueries() {
    AddCommand(app_, Command::kOps, "ops",
               "List the ops that the daemon can run", {"ops", "ops --json"});
    AddCommand(app_, Command::kDevices, "devices", "List the daemon's devices",
               {"devices"});
    AddCommand(app_, Command::kDoctor, "doctor",
               "Run each GPU kernel against its CPU twin",
               {"doctor", "doctor --json"});
  }

  void AddGroups() {
    CLI::App& config =
        AddGroup("config", "Check a config without running a model",
                 {"config check config.pbtxt"});
    CLI::App& check = AddCommand(
        config, Command::kConfigCheck, "check",
        "Say whether each field would be honoured, adjusted or have no effect",
        {"config check config.pbtxt",
         "config check config.json --set device_count.CPU=2 --json"});
    check
        .add_option("FILE", arguments_.config_file,
                    "A ConfigProto in text, JSON or binary form")
        ->option_text("REQUIRED");
    check.usage("stepscope config check FILE [OPTIONS]");
    check
        .add_option("--model", arguments_.model,
                    "Also check that each pin names nodes of this model")
        ->option_text("MODEL");
    AddConfigFlags(check);

    CLI::App& daemon = AddGroup("daemon", "Look at the daemon, or stop it",
                                {"daemon status", "daemon stop"});
    AddCommand(daemon, Command::kDaemonStatus, "status",
               "Describe the daemon, without starting one", {"daemon status"});
    AddCommand(daemon, Command::kDaemonStop, "stop",
               "Stop the daemon, and wait until its state directory is free",
               {"daemon stop", "daemon stop --state-dir ./state"});
  }

  CLI::App& Innermost() {
    CLI::App* app = &app_;
    while (!app->get_subcommands().empty())
      app = app->get_subcommands().front();
    return *app;
  }

  UsageError Usage(const std::string& problem) {
    std::string command;
    for (const CLI::App* app = &Innermost(); app; app = app->get_parent())
      command = app->get_name() + " " + command;
    return {problem + "\nTry '" + command + "--help'."};
  }

  UsageError Unexpected(const std::string& word) {
    CLI::App& app = Innermost();
    NearestName nearest(word.substr(0, word.find('=')));
    if (word.starts_with('-')) {
      for (const CLI::Option* option : app.get_options()) {
        if (option->nonpositional() && option->get_name() != word)
          nearest.Consider(option->get_name());
      }
      return Usage("unknown flag '" + word + "'" + nearest.Suggestion());
    }
    const std::vector<CLI::App*> choices = app.get_subcommands({});
    if (choices.empty()) return Usage("unexpected argument '" + word + "'");
    for (const CLI::App* choice : choices) nearest.Consider(choice->get_name());
    return Usage("unknown command '" + word + "'" + nearest.Suggestion());
  }

  std::variant<Arguments, HelpText, UsageError> Finish() {
    for (const auto& [name, operand] :
         {std::pair("MODEL", &arguments_.model),
          std::pair("FILE", &arguments_.config_file)}) {
      if (Innermost().get_option_no_throw(name) == nullptr) continue;
      if (operand->empty()) *operand = TakeFileOperand(lists_);
      if (operand->empty()) return Usage(std::string(name) + " is required");
    }
    if (const absl::Status status = ApplyListFlags(lists_, arguments_);
        !status.ok())
      return Usage(std::string(status.message()));
    // An unset shell variable must not quietly mean the default config.
    for (const char* name :
         {"--config", "--run-options", "--callable", "--out"}) {
      const CLI::Option* flag = Innermost().get_option_no_throw(name);
      if (flag != nullptr && flag->count() > 0 &&
          flag->results().back().empty())
        return Usage(std::string(name) + " was given an empty path");
    }
    if (Innermost().get_option_no_throw("RUN") != nullptr &&
        !absl::SimpleAtoi(run_id_, &arguments_.run_id)) {
      return NotARun(run_id_);
    }
    if (!utf8_range::IsStructurallyValid(arguments_.name))
      return Usage("a run's name must be UTF-8");
    if (arguments_.command == Command::kDelete) return FinishDelete();
    if (arguments_.command == Command::kExport) return FinishExport();
    return arguments_.command == Command::kCompare ? FinishCompare()
                                                   : arguments_;
  }

  std::variant<Arguments, HelpText, UsageError> FinishDelete() {
    const bool has_date = Innermost().count("--before") > 0;
    if (!deleted_run_ids_.empty() + arguments_.deletes_all + has_date != 1)
      return Usage("give one of RUN..., --all and --before DATE");
    for (const std::string& word : deleted_run_ids_) {
      if (!absl::SimpleAtoi(word, &arguments_.deleted_run_ids.emplace_back()))
        return NotARun(word);
    }
    if (!has_date) return arguments_;
    arguments_.deletes_before = ParseDate(date_, absl::LocalTimeZone());
    if (arguments_.deletes_before) return arguments_;
    return Usage(
        "--before takes a date such as 2026-01-31 or '2026-01-31 "
        "14:00', not '" +
        date_ + "'");
  }

  std::variant<Arguments, HelpText, UsageError> FinishExport() {
    ExportFormat& format = arguments_.format;
    const bool is_whole =
        format == ExportFormat::kRun || format == ExportFormat::kHtml;
    if (is_whole && arguments_.export_step > 0)
      return Usage("--step does not apply to the formats run and html");
    if (arguments_.exports_values) {
      if (format != ExportFormat::kRun)
        return Usage("--with-values needs --format run");
      format = ExportFormat::kRunWithValues;
    }
    if (second_run_id_.empty()) return arguments_;
    if (format != ExportFormat::kHtml)
      return Usage("only --format html takes a second RUN");
    if (!absl::SimpleAtoi(second_run_id_, &arguments_.second_run_id.emplace()))
      return NotARun(second_run_id_);
    return arguments_;
  }

  std::variant<Arguments, HelpText, UsageError> FinishComparingModels() {
    if (int64_t id = 0;
        second_run_id_.empty() || absl::SimpleAtoi(second_run_id_, &id))
      return NotARun(run_id_);
    if (!arguments_.cleared_settings.empty())
      return Usage("--unset needs a RUN, since a model has no settings");
    arguments_.model = run_id_;
    arguments_.second_model = second_run_id_;
    return arguments_;
  }

  std::variant<Arguments, HelpText, UsageError> FinishCompare() {
    if (!absl::SimpleAtoi(run_id_, &arguments_.run_id))
      return FinishComparingModels();
    for (const char* flag :
         {"--tags", "--signature", "--checkpoint", "--init", "--shape",
          "--fetch", "--run-node", "--run-options", "--callable", "--engine"}) {
      if (Innermost().count(flag) > 0)
        return Usage(std::string(flag) +
                     " needs two models, since a run keeps what it ran");
    }
    const bool changes_options = !arguments_.settings.empty() ||
                                 !arguments_.cleared_settings.empty() ||
                                 !arguments_.config_file.empty();
    if (changes_options == !second_run_id_.empty())
      return Usage(
          "give either a second RUN, or settings to test with --set, --unset "
          "or --config");
    if (!changes_options &&
        !absl::SimpleAtoi(second_run_id_, &arguments_.second_run_id.emplace()))
      return NotARun(second_run_id_);
    if (!arguments_.name.empty() && !changes_options && !arguments_.rerun &&
        !arguments_.fail_if_slower)
      return Usage("--name needs --rerun, without which no run is stored");
    return arguments_;
  }

  UsageError NotARun(const std::string& word) {
    return Usage("RUN must be a number from 'stepscope runs', not '" + word +
                 "'");
  }

  CLI::App app_{
      "Runs TensorFlow graphs, and shows where each step's time goes.",
      "stepscope"};
  Arguments arguments_;
  std::vector<ListFlagUse> lists_;
  std::string run_id_;
  std::string second_run_id_;
  std::vector<std::string> deleted_run_ids_;
  std::string date_;
};

}  // namespace

std::variant<Arguments, HelpText, UsageError> ParseCommandLine(
    const std::vector<std::string>& words) {
  return Parser().Parse(words);
}

}  // namespace stepscope
