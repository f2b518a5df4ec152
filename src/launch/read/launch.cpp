// Joins what the user, the flags, the script's comments and the framework's defaults say, in that order.
#include "meshplan/launch/launch.hpp"

#include "launch/deepspeed/deepspeed.hpp"
#include "launch/export/recorded.hpp"
#include "launch/megatron/megatron.hpp"
#include "launch/torchtitan/torchtitan.hpp"
#include "meshplan/calibrate/profile.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"
#include "meshplan/launch/training_log.hpp"
#include "meshplan/layout/validity.hpp"
#include "source.hpp"

namespace meshplan {
namespace {

class LaunchReader {
 public:
  LaunchReader(const LaunchInput& input, const Catalog& catalog)
      : input_(input),
        source_(find_launch(input)),
        recorded_(read_recorded(input.text, input.path)),
        descriptors_(catalog) {
    reading_.remarks = std::move(source_.remarks);
  }

  Launch read() && {
    const Model model = read_model();
    const int gpus = read_gpus();
    Arguments& arguments = source_.arguments;
    if (source_.framework == Framework::kMegatron) read_megatron_settings(arguments, model, gpus, reading_);
    if (source_.framework == Framework::kTorchtitan)
      read_torchtitan_settings(arguments, model, gpus, reading_);
    if (source_.framework == Framework::kDeepSpeed) read_deepspeed_settings(arguments, gpus, reading_);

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
    launch.flags = spellings_of(arguments);
    if (!launch.refusal) launch.refusal = why_refused(job, launch.layout);
    if (reading_.native_loss) count_native_loss(launch.resolved.job);
    note_what_the_code_decides(settings);
    launch.remarks = std::move(reading_.remarks);
    if (source_.framework == Framework::kMegatron)
      check_megatron_environment(source_.environment, input_.text, arguments, launch);
    return launch;
  }

 private:
  [[nodiscard]] const Node* given(std::string_view key) const {
    const Node* typed = input_.settings.find(key);
    return typed != nullptr ? typed : recorded_.find(key);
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
    if (reference == nullptr) return std::nullopt;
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
    if (const Node* gpus = input_.settings.find("gpus")) return gpus->as_int(1, kMaxGpus);
    if (const Node* nodes = input_.settings.find("nodes"))
      return nodes->as_int(1, kMaxGpus / node_size) * node_size;

    const Allocation& asked = source_.allocation;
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
    if (reading_.implied.find("stack") == nullptr) reading_.set("stack", source_.framework);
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
    const TrainingLog log =
        read_training_log(has_log ? input_.log_text : input_.text, has_log ? input_.log_path : input_.path);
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

  // The kind of GPU that Slurm is asked for picks the cluster, unless one is named.
  Node cluster_reference() {
    const Node* named = given("cluster");
    Node reference = named != nullptr ? *named : Node::scalar("cluster", "dgx-h100", {});
    const std::string& kind = source_.allocation.gpu_kind;
    const std::string& gpu = descriptors_.cluster(reference).gpu.name;
    if (kind.empty() || kind.find(gpu.substr(0, gpu.find('-'))) != std::string::npos) return reference;
    for (const std::string& name : descriptors_.catalog().names(DescriptorKind::kCluster)) {
      if (named != nullptr || !name.starts_with("dgx-") || kind.find(name.substr(4)) == std::string::npos)
        continue;
      reference.text = name;
      reading_.set("cluster", name);
    }
    const Location where{input_.path};
    reading_.remarks.unresolved.push_back(
        {where, fmt::format("GPUs of the kind {}", in_quotes(kind)),
         fmt::format("{} is estimated; --cluster names another", reference.text)});
    return reference;
  }

  void note_what_the_code_decides(const Node& settings) {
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
  LaunchSource source_;
  Node recorded_;
  DescriptorCache descriptors_;
  Reading reading_;
};

}  // namespace

Launch read_launch(const LaunchInput& input, const Catalog& catalog) {
  return LaunchReader(input, catalog).read();
}

}  // namespace meshplan
