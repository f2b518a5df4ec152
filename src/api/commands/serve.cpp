#include <fmt/format.h>

#include <algorithm>

#include "api/alternatives.hpp"
#include "api/capacity_flags.hpp"
#include "api/planning.hpp"
#include "api/serving.hpp"
#include "capacity/check/serving_plan.hpp"
#include "launch/serving/export.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"
#include "meshplan/report/render.hpp"
#include "report/views/serving/serving_view.hpp"

namespace meshplan::api {
namespace {

constexpr int kMostDeployments = 1000;

std::vector<Flag> serving_flags() {
  return joined({flags_for(serve::job_keys(), "Serving job"),
                 flags_for(serve::load_keys(), "Load and targets"),
                 flags_for(serve::layout_keys(), "Serving layout")});
}

// A flag that only training has would otherwise be passed over in silence.
void refuse_training_flags(const Invocation& call) {
  const std::vector<Flag> own = serving_flags();
  for (const Flag& flag :
       joined({job_flags(),
               layout_flags(),
               {{"release"}, {"slurm"}, {"allow_tight"}, {"no_search"}, {"op"}, {"library"}, {"fresh"}}})) {
    const Node* given = call.find(flag.key);
    if (given != nullptr && flag.key != "plan" && std::ranges::count(own, flag.key, &Flag::key) == 0)
      given->fail("is for training, and this is about serving");
  }
}

serve::ServingAnswer search_deployments(const Invocation& call, const Node& settings,
                                        DescriptorCache& descriptors, int top,
                                        const std::function<void(double)>& progress) {
  serve::ServingAnswer answer{serve::load_job(settings, descriptors)};
  answer.result =
      serve::search(answer.resolved.job, {serve::read_pins(settings), top, call.threads(), progress});
  return answer;
}

Answer answer_one(const Invocation& call, serve::ServingAnswer found) {
  const serve::ServingJob& job = found.resolved.job;
  const std::optional<serve::Deployment>& best = found.result.recommended;
  if (found.result.is_invalid) throw InputError(found.result.why_none);
  if (const auto path = call.text("save"); path && best)
    save_plan(call, serve::plan_text(*path, call.settings, job, *best));
  if (!best) say_nothing_is_saved(call);
  Answer answer{serve::serving_report(found, false), serve::serving_json(found),
                best ? Outcome::kDone : Outcome::kAnswerIsNo};
  answer.draw_page = [drawn = std::move(found)] {
    const std::optional<serve::Deployment>& plan = drawn.result.recommended;
    return render_html(
        serve::serving_report(drawn, true), serve::serving_title(drawn.resolved.job),
        plan ? "Recommended: " + serve::describe(plan->replica, plan->replicas) : "No deployment will do");
  };
  return answer;
}

Answer run_serve(const Invocation& call) {
  refuse_training_flags(call);
  const Node* top = call.find("top");
  const std::vector<Node> jobs =
      combinations(call, {"model", "engine", "cluster", "gpus", "nodes", "precision", "kv_precision"});
  if (const Node* save = call.find("save"); save != nullptr && jobs.size() > 1)
    save->fail("a plan holds one job, but the lists name several");
  DescriptorCache descriptors(call.catalog);
  std::vector<serve::ServingAnswer> answers;
  Json each = Json::array();
  for (Node settings : jobs) {
    // Each cluster takes its own price from the list.
    if (const Node* price = settings.find("price"); price != nullptr && jobs.size() > 1) {
      const double own =
          *read_assumptions(call.settings, serve::read_job(settings, descriptors).job.cluster, call.catalog)
               .price;
      settings.children[static_cast<std::size_t>(price - settings.children.data())] =
          Node::scalar("price", fmt::format("{}", own), price->where);
    }
    answers.push_back(search_deployments(call, settings, descriptors,
                                         top != nullptr ? top->as_int(1, kMostDeployments) : 5,
                                         call.progress("Searching", answers.size(), jobs.size())));
    if (jobs.size() == 1) return answer_one(call, std::move(answers.front()));
    each.push(serve::serving_json(answers.back()));
  }
  const bool any =
      std::ranges::any_of(answers, [](const auto& answer) { return answer.result.recommended.has_value(); });
  Json json = each.at(0);
  Answer answer{serve::comparison_report(answers, false), json.set("comparison", std::move(each)),
                any ? Outcome::kDone : Outcome::kAnswerIsNo};
  answer.draw_page = [drawn = std::move(answers)] {
    return render_html(serve::comparison_report(drawn, true), "Deployments compared", "");
  };
  return answer;
}

}  // namespace

std::vector<Flag> with_serving_flags(std::vector<Flag> flags) {
  for (Flag& flag : serving_flags()) {
    if (std::ranges::count(flags, flag.key, &Flag::key) == 0) flags.push_back(std::move(flag));
  }
  return flags;
}

std::optional<Answer> export_deployment(const Invocation& call) {
  const Node* to = call.find("to");
  const bool to_a_server = to != nullptr && std::ranges::count(serve::kServers, lower_case(to->text)) > 0;
  if (!to_a_server && !serve::is_serving_plan(call.settings)) return std::nullopt;
  if (to != nullptr && !to_a_server) to->fail("must be vllm, sglang or trtllm for a serving job");
  refuse_training_flags(call);
  Node settings = call.settings;
  if (to != nullptr && settings.find("engine") == nullptr)
    settings.children.push_back(Node::scalar("engine", lower_case(to->text), to->where));
  const Node* nth = call.find("nth");
  const int top = nth != nullptr ? nth->as_int(1, kMostDeployments) : 1;
  DescriptorCache descriptors(call.catalog);
  const serve::ServingAnswer found =
      search_deployments(call, settings, descriptors, top, call.progress("Searching"));
  const serve::ServingJob& job = found.resolved.job;
  if (to != nullptr && job.engine.framework != lower_case(to->text))
    to->fail("contradicts the engine " + job.engine.name);
  if (found.result.is_invalid) throw InputError(found.result.why_none);
  if (!found.result.recommended) {
    call.log(Level::kError, serve::why_no_deployment(found));
    return Answer{
        {}, Json::object({{"job", serve::job_json(job)}, {"text", Json()}}), Outcome::kAnswerIsNo, ""};
  }
  if (std::ssize(found.result.plans) < top)
    nth->fail(fmt::format("the search has only {} plans", found.result.plans.size()));
  const serve::Deployment& deployment =
      nth != nullptr ? found.result.plans.back() : *found.result.recommended;
  const ExportedScript script = serve::export_script(job, deployment);
  for (const std::string& caveat : script.caveats) call.warn(caveat);
  Answer answer = file_answer(script.text, serve::deployment_json(job, deployment)
                                               .set("job", serve::job_json(job))
                                               .set("framework", job.engine.framework)
                                               .set("caveats", script.caveats));
  if (const auto out = call.text("out")) {
    write_executable(call, *out, script.text);
    answer.text = "";
  }
  return answer;
}

std::optional<Answer> calibrate_engine(const Invocation& call) {
  const Node* from = call.find("from");
  std::vector<Node> rows;
  std::optional<Node> other;
  for (const Node& path : from != nullptr ? from->as_list() : std::vector<Node>{}) {
    const std::vector<Node> own = files().is_file(path.text)
                                      ? serve::serving_rows(read_text(path.text), path.text)
                                      : std::vector<Node>{};
    rows.insert(rows.end(), own.begin(), own.end());
    if (own.empty()) other = path;
  }
  if (rows.empty() && !serve::is_serving_plan(call.settings)) return std::nullopt;
  if (other)
    other->fail(
        in_quotes(other->text) +
        " holds no serving runs; fit other measurements first, and name their profile with --calibration");
  if (rows.empty())
    throw InputError(
        "an engine is calibrated --from a table of serving runs, or the output of `vllm bench serve`");
  refuse_training_flags(call);
  const std::optional<std::string> out = call.text("out");
  if (!out) throw InputError("plan calibrate needs --out FILE, the file to write");
  const serve::EngineCalibration calibration =
      serve::calibrate_engine(rows, call.settings, call.catalog, call.threads());
  write_text(*out, profile_yaml(calibration.profile));
  return Answer{serve::calibration_report(calibration, *out), serve::calibration_json(calibration, *out)};
}

Command serve_command() {
  return {
      .name = "serve",
      .summary = "Lay a model out for serving, and say how many GPUs a load needs",
      .description =
          "Simulates the engine's batching on each layout, and recommends the one that makes most output "
          "tokens a GPU "
          "within the targets. Without --gpus it finds the fewest GPUs that serve the load. A layout flag "
          "pins that "
          "dimension, or limits it to a list. A list in --model, --engine, --cluster, --gpus, --precision or "
          "--kv-precision compares the recommended deployment of each. Exits 1 if nothing fits or meets the "
          "targets.",
      .flags =
          joined({{{"top", "N", "How many deployments to list (default: 5)"},
                   {"threads", "N", "Threads to search with (default: one for each core)"},
                   html_flag(),
                   {"save", "FILE", "Write a plan that pins the recommended deployment, for `plan check`"},
                   {"plan", "FILE", "A plan file that gives the job and the layout; flags override it"}},
                  serving_flags()}),
      .examples = {{"How do I lay out one node?",
                    "plan serve --model llama70b --gpus 8 --cluster h200 --precision fp8 --input-len 2k "
                    "--output-len 512"},
                   {"How many GPUs does this load need?",
                    "plan serve --model qwen3-32b --rate 20 --max-ttft 1s --max-tpot 30ms"},
                   {"Do separate pools pay?",
                    "plan serve --model llama70b --gpus 16 --input-len 8k --max-tpot 25ms --disaggregate "
                    "true,false"}},
      .run = run_serve};
}

}  // namespace meshplan::api
