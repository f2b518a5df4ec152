// A job as people have it (a launch script, an argument list, a config file or the top of a log), read into
// meshplan's own settings. Nothing in it is ever run. What it leaves unsaid takes the framework's own
// default, not the stack's, since that is what was launched.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "meshplan/launch/framework.hpp"
#include "meshplan/launch/training_log.hpp"
#include "meshplan/layout/settings.hpp"

namespace meshplan {

// The name, and the reference, of a model that is known only from a script's flags.
inline constexpr std::string_view kScriptModelName = "from-flags";

struct Remark {
  Location where;
  std::string subject;  // "--lora-rank"
  std::string text;
  bool saves_time = false;  // so it cannot be why a job is slow
};

struct Remarks {
  std::vector<Remark> unresolved;  // what only running the script could tell, with what was assumed
  std::vector<Remark> unmodelled;  // flags that change time or memory in ways that the estimate leaves out
  std::vector<Remark> traps;       // what probably does not do what was meant
  std::vector<std::string> other_flags;     // neither read nor known to be harmless
  std::vector<std::string> other_unknowns;  // unresolved values that no estimate depends on
};

using Variables = std::map<std::string, std::string>;

struct LaunchInput {
  std::string path;
  std::string text;
  std::string log_path;  // with `log_text`: fills in what the script leaves open
  std::string log_text;
  Node settings;        // the user's job and layout flags, which win over the script
  Variables variables;  // of the script's environment; "1", "2", ... are its arguments

  // Of a log too long to hold: what it says. Its text is then only the start of its last attempt.
  std::optional<TrainingLog> log{};
};

struct Launch {
  Framework framework = Framework::kMegatron;
  ResolvedJob resolved;
  Layout layout;
  std::optional<std::string> refusal;  // the framework's rule that the launch breaks
  Remarks remarks;
  std::vector<std::string> flags;  // those that it has, as it spells them
  bool older_release = false;      // than the one that exports target, with other rules and flags
  std::string compile_flag;        // that would turn torchtitan's compiler on; empty if it is on
  std::string tool{};              // such as "Axolotl", where the launch is not in the framework's own words
  bool is_wrapped = false;         // by a tool, whose rules and flags are not the framework's
};

// Throws InputError if the text holds no launch, or too little of one.
Launch read_launch(const LaunchInput& input, const Catalog& catalog);

}  // namespace meshplan
