// Joins what the user, the flags, the script's comments and the framework's defaults say, in that order.
#include "meshplan/launch/launch.hpp"

#include "launch/deepspeed/deepspeed.hpp"
#include "launch/export/recorded.hpp"
#include "launch/megatron/megatron.hpp"
#include "launch/torchtitan/torchtitan.hpp"
#include "launch/trainer/trainer.hpp"
#include "meshplan/calibrate/profile.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"
#include "meshplan/launch/training_log.hpp"
#include "meshplan/layout/validity.hpp"
#include "names.hpp"
#include "source.hpp"

namespace meshplan {
namespace {

class LaunchReader {
 public:
  LaunchReader(const LaunchInput& input, const Catalog& catalog)
      : input_(input),
        recorded_(read_recorded(input.text, input.path)),
        descriptors_(catalog),
        source_(find_launch(input, told_allocation())) {
    reading_.remarks = std::move(source_.remarks);
  }

  Launch read() && {
    const Model model = read_model();
    const int gpus = read_gpus();
    Arguments& arguments = source_.arguments;
    const std::optional<Tool>& tool = source_.tool;
    const bool wrapped = tool && tool->speaks_megatron();
    if (tool) reading_.splits_any_way = !tool->text("splits_any_way").empty();
    if (tool && !tool->text("stack").empty()) reading_.set("stack", tool->text("stack"));
    reading_.tool = tool;
    if (source_.framework == Framework::kMegatron) read_megatron_settings(arguments, model, gpus, reading_);
    if (source_.framework == Framework::kTorchtitan)
      read_torchtitan_settings(arguments, model, gpus, reading_);
    if (source_.framework == Framework::kDeepSpeed) read_deepspeed_settings(arguments, gpus, reading_);
    if (source_.framework >= Framework::kTrl) {
      read_trainer_settings(arguments, gpus, reading_);
      reading_.report(arguments, {}, "");
    }
    // A wrapper sets and checks the arguments in its own way, so nothing is certain to be refused.
    if (wrapped) {
      reading_.refusal.reset();
      reading_.older_release = true;
    }

    read_tf32();
    Node settings = merged_settings();
    const Node reference = Node::scalar("model", model.reference, {});
    descriptors_.keep(reference, model);
    put_node(settings, reference);
    put_node(settings, Node::scalar("gpus", setting_text(gpus), settings.where));

    Launch launch = at_the_logs_batch(settings);
    const Job& job = launch.resolved.job;
    if (!reading_.runtime.children.empty())
      update_runtime(launch.resolved.job.stack.runtime, reading_.runtime);
    launch.refusal = reading_.refusal;
    launch.older_release = reading_.older_release;
    launch.compile_flag = reading_.compile_flag;
    launch.tool = tool && !source_.tool_is_assumed ? tool->text("title") : "";
    launch.is_wrapped = wrapped;
    launch.flags = spellings_of(arguments);
    if (!launch.refusal) launch.refusal = why_refused(job, launch.layout);
    if (reading_.native_loss) count_native_loss(launch.resolved.job);
    note_what_the_code_decides(settings);
    launch.remarks = std::move(reading_.remarks);
    if (source_.framework == Framework::kMegatron && !wrapped)
      check_megatron_environment(source_.environment, input_.text, arguments, launch);
    return launch;
  }

 private:
  [[nodiscard]] const Node* given(std::string_view key) const {
    const Node* typed = input_.settings.find(key);
    return typed != nullptr ? typed : recorded_.find(key);
  }

  Allocation told_allocation() {
    const Node* gpus = input_.settings.find("gpus");
    const Node* nodes = input_.settings.find("nodes");
    if (gpus == nullptr && nodes == nullptr) return {};
    const Node* cluster = given("cluster");
    const int node_size =
        descriptors_.cluster(cluster != nullptr ? *cluster : Node::scalar("cluster", "dgx-h100", {}))
            .gpus_per_node;
    const int count =
        gpus != nullptr ? gpus->as_int(1, kMaxGpus) : nodes->as_int(1, kMaxGpus / node_size) * node_size;
    return {.processes = count, .nodes = ceil_div(count, node_size), .per_node = std::min(count, node_size)};
  }

  static Words spellings_of(const Arguments& arguments) {
    Words spellings;
    for (const auto& [name, entry] : arguments.entries()) spellings.push_back(entry.spelling);
    return spellings;
  }

  // No framework has a flag for it, but PyTorch has a variable.
  void read_tf32() {
    const Node* precision = reading_.implied.find("precision");
    if (precision != nullptr && precision->text == name_of(Precision::kFp32) &&
        source_.environment["TORCH_ALLOW_TF32_CUBLAS_OVERRIDE"] == "1")
      reading_.set("precision", Precision::kTf32);
  }

  // Release 0.19 has no other fused loss than Megatron's own, so its stack holds that one's size.
  void count_native_loss(Job& job) {
    job.stack.runtime.fused_logit_size =
        descriptors_.stack(Node::scalar("stack", "megatron-0.19", {})).runtime.fused_logit_size;
  }

  // Older releases had other features, but no release of torchtitan could split a KV head.
  [[nodiscard]] std::optional<std::string> why_refused(Job job, const Layout& layout) const {
    if (reading_.older_release) {
      if (source_.framework != Framework::kTorchtitan) return std::nullopt;
      job.stack.rules = {.lacks = job.stack.rules.lacks & trait(Trait::kReplicatedKvHeads)};
    }
    return why_invalid(job, layout);
  }

  // A script may have travelled without the model's file, which Megatron's flags can do without.
  std::optional<Model> named_model() {
    const Node* reference = given("model");
    const std::optional<Node> checkpoint = source_.arguments.value("model_name_or_path");
    if (reference == nullptr) {
      std::optional<Model> model = checkpoint ? model_of_checkpoint(*checkpoint, descriptors_) : std::nullopt;
      if (checkpoint && !model && !source_.arguments.has("num_layers")) {
        checkpoint->fail(
            fmt::format("{} is neither built in nor a folder here; give its config.json, or a built-in model "
                        "of its shape, with --model",
                        in_quotes(checkpoint->text)));
      }
      return model;
    }
    try {
      return descriptors_.model(*reference);
    } catch (const InputError&) {
      if (input_.settings.find("model") != nullptr) throw;
      if (source_.framework != Framework::kMegatron) {
        reference->fail(fmt::format("{} cannot be read from here; name the model's file with --model",
                                    in_quotes(reference->text)));
      }
      reading_.remarks.unresolved.push_back(
          {reference->where, reference->text, "cannot be read here; the model is built from the flags"});
      return std::nullopt;
    }
  }

  Model read_model() {
    const std::optional<Model> named = named_model();
    if (source_.framework == Framework::kMegatron) {
      if (const Node* vocab = input_.settings.find("vocab")) {
        source_.arguments.add("vocab_size",
                              {"--vocab", {setting_text(vocab->as_int(1, kMaxVocab))}, vocab->where});
      }
      return read_megatron_model(source_.arguments, named, descriptors_.catalog(), reading_.remarks);
    }
    std::optional<std::string> flavour;
    if (source_.framework == Framework::kTorchtitan)
      flavour = read_torchtitan_model(source_.arguments, reading_.remarks);
    if (named) return *named;
    if (!flavour)
      throw InputError({input_.path}, "does not say what the model's shape is; name it with --model");
    Model model = descriptors_.model(Node::scalar("model", *flavour, {}));
    model.mtp_layers = source_.arguments.integer("num_mtp_layers", 0).value_or(0);  // only if asked for
    return model;
  }

  int read_gpus() {
    const int node_size = descriptors_.cluster(cluster_reference()).gpus_per_node;
    Arguments& arguments = source_.arguments;
    Allocation asked = source_.allocation;
    if (source_.tool) {
      asked.nodes = arguments.integer("num_nodes").value_or(asked.nodes);
      asked.per_node = arguments.integer("gpus_per_node", -1).value_or(asked.per_node);
      asked.per_node = std::max(asked.per_node, 0);
      if (asked.processes == 0) asked.processes = arguments.integer("num_processes").value_or(0);
      if (const std::optional<int> dp = arguments.integer("data_parallel_size")) {
        const auto degree = [&](const char* name) { return arguments.integer(name).value_or(1); };
        asked.processes =
            checked_product(*dp, degree("context_parallel_size"),
                            checked_product(degree("tensor_model_parallel_size"),
                                            degree("pipeline_model_parallel_size"), 1, {input_.path}),
                            {input_.path});
      }
      arguments.value("num_processes");
    }
    if (const Node* gpus = input_.settings.find("gpus")) return gpus->as_int(1, kMaxGpus);
    if (const Node* nodes = input_.settings.find("nodes"))
      return nodes->as_int(1, kMaxGpus / node_size) * node_size;

    int gpus = source_.arguments.integer("world_size").value_or(asked.processes);
    if (gpus == 0) gpus = checked_product(asked.nodes, asked.per_node, 1, {input_.path});
    if (gpus == 0 && source_.framework == Framework::kTorchtitan)
      gpus = torchtitan_gpus(source_.arguments, input_.log_text);
    if (gpus == 0 && source_.framework == Framework::kDeepSpeed) gpus = deepspeed_gpus(source_.arguments);
    if (gpus == 0 && recorded_.find("gpus") != nullptr) gpus = recorded_.find("gpus")->as_int(1, kMaxGpus);
    if (gpus == 0) gpus = checked_product(asked.nodes, node_size, 1, {input_.path});
    if (gpus == 0) throw InputError({input_.path}, "does not say how many GPUs the job has; give --gpus");
    if (asked.nodes > 1 && asked.per_node > 0 && asked.per_node != node_size) {
      reading_.remarks.unmodelled.push_back(
          {Location{input_.path}, fmt::format("{} GPUs a node", asked.per_node),
           fmt::format("the cluster's nodes have {}, and are estimated as full; --cluster names another",
                       node_size)});
    }
    return gpus;
  }

  // A setting that the user changes takes with it those that were worked out from its old value.
  [[nodiscard]] bool is_stale(const std::string& key) const {
    const auto changed = [&](const char* other) { return input_.settings.find(other) != nullptr; };
    if (key == "stage_layers") return changed("pp") || changed("vpp");
    if (key == "vpp") return changed("pp") || changed("stage_layers") || changed("schedule");
    if (key == "schedule") return changed("vpp");
    if (key == "recompute_layers") return changed("recompute");
    return key == "shard_group" && (changed("tp") || changed("pp") || changed("sharding"));
  }

  Node merged_settings() {
    if (reading_.implied.find("stack") == nullptr) reading_.set("stack", stack_of(source_.framework));
    Node settings{.kind = Node::Kind::kMap, .where = {input_.path}};
    for (const Node* layer : {&reading_.implied, &recorded_, &reading_.said}) {
      for (Node setting : layer->children) {
        if (layer == &reading_.implied && setting.key != "stack" && setting.key != "cluster")
          setting.where = settings.where;
        if (!is_stale(setting.key)) put_node(settings, std::move(setting));
      }
    }
    for (const Node& setting : input_.settings.children) put_node(settings, setting);
    return settings;
  }

  Launch launch_from(const Node& settings) {
    Launch launch{source_.framework, load_job(as_one_layout(settings), descriptors_)};
    launch.layout = read_layout(settings, launch.resolved.job, true);
    return launch;
  }

  // During a ramp-up the log's steps are of a smaller batch than the script's last.
  Launch at_the_logs_batch(Node settings) {
    Launch launch = launch_from(settings);
    const bool has_log = !input_.log_path.empty();
    const TrainingLog log = input_.log ? *input_.log
                                       : read_training_log(has_log ? input_.log_text : input_.text,
                                                           has_log ? input_.log_path : input_.path);
    const int batch = log.reports.empty() ? 0 : log.reports.back().global_batch;
    const int scripted = launch.resolved.job.global_batch;
    const Layout& layout = launch.layout;
    const int round = layout.dp * layout.micro_batch * (layout.vpp > 1 ? layout.pp : 1);
    if (batch == 0 || batch == scripted || batch % round != 0 ||
        input_.settings.find("global_batch") != nullptr)
      return launch;
    const Location where{log.path};
    reading_.remarks.unresolved.push_back(
        {where, "the global batch",
         fmt::format("is {} in the log's last steps and {} in the script; the log's is estimated", batch,
                     scripted),
         true});
    put_node(settings, Node::scalar("global_batch", setting_text(batch), where));
    return launch_from(settings);
  }

  // The kind of GPU that the log shows, or else that the scheduler is asked for, picks the cluster unless one
  // is named.
  Node cluster_reference() {
    const Node* named = given("cluster");
    Node reference = named != nullptr ? *named : Node::scalar("cluster", "dgx-h100", {});
    const bool has_log = !input_.log_path.empty();
    std::string kind =
        input_.log ? input_.log->gpu : read_training_log(has_log ? input_.log_text : input_.text, "").gpu;
    std::string found = cluster_of_gpu(kind, descriptors_.catalog());
    for (const std::string& words : {source_.allocation.gpu_kind, source_.allocation.gpu_hint}) {
      if (!found.empty()) break;
      found = cluster_of_gpu(words, descriptors_.catalog());
      if (!found.empty() || words == source_.allocation.gpu_kind) kind = trimmed(words);
    }
    if (kind.empty()) return reference;
    const auto gpu_of = [&](const Node& cluster) { return descriptors_.cluster(cluster).gpu.name; };
    const std::string gpu = gpu_of(reference);
    if (named != nullptr ? lower_case(kind).find(gpu.substr(0, gpu.find('-'))) != std::string::npos
                         : !found.empty() && gpu_of(Node::scalar("cluster", found, {})) == gpu)
      return reference;
    if (named == nullptr && !found.empty()) reading_.set("cluster", reference.text = found);
    reading_.remarks.unresolved.push_back(
        {Location{input_.path}, fmt::format("GPUs of the kind {}", in_quotes(kind)),
         fmt::format("{} is estimated; --cluster names another", reference.text)});
    return reference;
  }

  void note_what_the_code_decides(const Node& settings) {
    if (source_.framework >= Framework::kTrl && settings.find("seq_len") == nullptr)
      reading_.remarks.unresolved.push_back(
          {Location{input_.path}, "seq_len", "is not given; assumed as shown, unless --seq-len gives it"});
    if (source_.framework != Framework::kDeepSpeed) return;
    std::vector<std::string> flags;
    for (const char* key : {"seq_len", "attention", "loss"}) {
      if (settings.find(key) == nullptr) flags.emplace_back(key);
    }
    if (given("recompute") == nullptr && recorded_.children.empty() &&
        !source_.arguments.has("gradient_checkpointing"))
      flags.emplace_back("recompute");
    if (flags.empty()) return;
    reading_.remarks.unresolved.push_back(
        {Location{input_.path}, fmt::format("{}", fmt::join(flags, ", ")),
         "set in the training code, not in a DeepSpeed config; assumed as shown, unless given as flags"});
  }

  const LaunchInput& input_;
  Node recorded_;
  DescriptorCache descriptors_;
  LaunchSource source_;
  Reading reading_;
};

}  // namespace

Launch read_launch(const LaunchInput& input, const Catalog& catalog) {
  return LaunchReader(input, catalog).read();
}

}  // namespace meshplan
