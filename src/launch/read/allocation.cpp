// How many GPUs a script starts its job on.
#include <utility>

#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"
#include "reading.hpp"
#include "source.hpp"

namespace meshplan {
namespace {

constexpr const char* kGpuKind = "#SBATCH gpu";  // a name that no script can use
constexpr const char* kGpuHint = "#gpu hint";

// Of a list of Slurm's resources, "nvme:1,gpu:a100:8", the one that is GPUs.
std::string_view gpu_resource(std::string_view text) {
  const std::size_t at = text.find("gpu:");
  return at == std::string_view::npos ? text : text.substr(at, text.find(',', at) - at);
}

// "a100" of "gpu:a100:8" or "a100:8".
std::string gpu_kind_in(std::string_view text) {
  text = gpu_resource(text);
  if (text.starts_with("gpu:")) text.remove_prefix(4);
  return text.find(':') == std::string_view::npos ? "" : lower_case(text.substr(0, text.find(':')));
}

// Of "0,1,2,3" or DeepSpeed's "host:0,1@other:0,1", the devices of the first host.
int devices_in(std::string_view text) {
  text = text.substr(0, text.find('@'));
  const std::vector<std::string_view> ids = split(text.substr(text.find(':') + 1), ',');
  return !text.empty() &&
                 std::ranges::all_of(ids, [](std::string_view id) { return parse_integer(id).has_value(); })
             ? static_cast<int>(ids.size())
             : 0;
}

// The count at the end of "8", "gpu:h100:8" or an elastic "2:4"; 0 if there is none.
int count_in(std::string_view text) {
  text = gpu_resource(text);
  const Integer count = parse_integer(text.substr(text.find_last_of(":-") + 1));
  return count && *count > 0 && *count <= kMaxGpus ? static_cast<int>(*count) : 0;
}

// The options of a launcher, whether they are spelt "--nodes=4", "--nodes 4", "-N 4" or "-N4".
class LauncherOptions {
 public:
  explicit LauncherOptions(std::span<const std::string> words) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::string& word = words[i];
      const std::size_t equals = word.find('=');
      const bool is_short = !word.starts_with("--");
      if (!word.starts_with('-')) continue;
      if (is_short && word.size() > 2 && count_in(word.substr(2)) > 0) {
        values_[word.substr(0, 2)] = word.substr(2);
      } else if (equals != std::string::npos || i + 1 < words.size()) {
        const std::string name = word.substr(0, equals);
        values_[is_short ? name : argument_name(name)] =
            equals != std::string::npos ? word.substr(equals + 1) : words[i + 1];
      }
    }
  }

  [[nodiscard]] std::string text(std::initializer_list<const char*> names) const {
    for (const char* name : names) {
      if (values_.contains(name)) return values_.at(name);
    }
    return "";
  }

  [[nodiscard]] int count(std::initializer_list<const char*> names) const { return count_in(text(names)); }

 private:
  std::map<std::string, std::string> values_;
};

int either(int first, int second) { return first > 0 ? first : second; }

bool starts_its_own_ranks(const std::string& word) {
  return word.ends_with("torchrun") || word.starts_with("torch.distributed.") || word == "deepspeed" ||
         word.ends_with("/deepspeed") || word == "accelerate" || word.ends_with("train.sh");
}

// PBS spells them "-l select=4:ngpus=8:mpiprocs=8" or "-l nodes=4:ppn=8:gpus=8", and LSF "-nnodes 4 -gpu
// num=8".
LauncherOptions other_schedulers_options(std::string_view script, std::string& hint) {
  Words words;
  for (const std::string_view line : split(script, '\n')) {
    if (!line.starts_with("#PBS") && !line.starts_with("#BSUB")) continue;
    std::string options(line.substr(0, line.find('#', 1)));
    std::ranges::replace_if(options, [](char c) { return c == ':' || c == ',' || c == '"'; }, ' ');
    const Words own = ShellVariables::split_words(options);
    if (own.size() > 1 && is_among(own[1], {"-l", "-q", "-gpu"})) hint += options.substr(options.find(' '));
    for (const std::string& word : own)
      words.push_back(word == "-nnodes"                     ? "--nodes"
                      : word.find('=') != std::string::npos ? "--" + word
                                                            : word);
  }
  return LauncherOptions(words);
}

}  // namespace

Variables scheduler_variables(std::string_view script, const Allocation& told) {
  Words words;
  for (const std::string_view line : split(script, '\n')) {
    if (!line.starts_with("#SBATCH")) continue;
    std::string options(line.substr(0, line.find('#', 1)));
    std::erase_if(options, [](char c) { return c == '"' || c == '\''; });
    for (std::string& word : ShellVariables::split_words(options)) words.push_back(std::move(word));
  }
  const LauncherOptions options(words);
  const int nodes = words.empty() ? 0 : either(told.nodes, options.count({"nodes", "-N"}));
  const int tasks_per_node = options.count({"ntasks_per_node", "tasks_per_node"});
  const int gpus = options.count({"gpus", "-G"});
  const int by_tasks = checked_product(options.count({"gpus_per_task"}), std::max(1, tasks_per_node), 1, {});
  const int per_node =
      either(options.count({"gpus_per_node", "gres"}), either(nodes > 0 ? gpus / nodes : 0, by_tasks));
  const int tasks = either(options.count({"ntasks", "-n"}), checked_product(nodes, tasks_per_node, 1, {}));
  Variables variables;
  for (const auto& [name, value] : {std::pair{"SLURM_NNODES", nodes},
                                    {"SLURM_JOB_NUM_NODES", nodes},
                                    {"SLURM_NTASKS", tasks},
                                    {"SLURM_NTASKS_PER_NODE", tasks_per_node},
                                    {"SLURM_GPUS_ON_NODE", per_node},
                                    {"SLURM_GPUS_PER_NODE", per_node},
                                    {"SLURM_GPUS", gpus}}) {
    if (value > 0) variables[name] = std::to_string(value);
  }
  variables[kGpuKind] = gpu_kind_in(options.text({"gpus_per_node", "gres", "gpus", "-G"}));
  variables[kGpuHint] = options.text({"constraint", "-C"}) + " " + options.text({"partition", "-p"});

  const LauncherOptions other = other_schedulers_options(script, variables[kGpuHint]);
  const int any_nodes = either(told.nodes, either(nodes, other.count({"select", "nodes"})));
  const int any_per_node = either(per_node, either(other.count({"ngpus", "gpus", "num"}), told.per_node));
  for (const auto& [name, value] :
       {std::pair{kNodeCount, any_nodes},
        {kGpusOfNode, any_per_node},
        {kNodeFileLines, checked_product(any_nodes, std::max(1, other.count({"mpiprocs", "ppn"})), 1, {})},
        {"NNODES", told.nodes},
        {"NUM_NODES", told.nodes},
        {"GPUS_PER_NODE", told.per_node},
        {"NPROC_PER_NODE", told.per_node}}) {
    if (value > 0) variables[name] = std::to_string(value);
  }
  return variables;
}

Allocation read_allocation(std::span<const std::string> launcher,
                           const std::map<std::string, Words>& variables, const Location& where,
                           Remarks& remarks) {
  const auto text = [&](const char* name) {
    const auto found = variables.find(name);
    return found == variables.end() || found->second.empty() ? std::string() : found->second.front();
  };
  const auto variable = [&](const char* name) { return count_in(text(name)); };
  const auto inner = std::ranges::find_if(launcher, starts_its_own_ranks);
  const LauncherOptions outer({launcher.begin(), inner});
  Allocation allocation{
      .nodes = either(outer.count({"nodes", "-N"}), either(variable("SLURM_NNODES"), variable(kNodeCount))),
      .per_node = either(outer.count({"gpus_per_node", "gres"}),
                         either(variable("SLURM_GPUS_ON_NODE"), variable(kGpusOfNode))),
      .gpu_kind = text(kGpuKind),
      .gpu_hint = text(kGpuHint)};
  // A tool's own command starts the ranks, by these variables.
  if (inner == launcher.end() && Tool::is_run_by({launcher.begin(), launcher.end()})) {
    allocation.per_node = either(variable("NPROC_PER_NODE"),
                                 either(devices_in(text("CUDA_VISIBLE_DEVICES")), allocation.per_node));
    allocation.nodes = either(variable("NNODES"), either(allocation.nodes, allocation.per_node > 0 ? 1 : 0));
    return allocation;
  }
  if (inner == launcher.end()) {  // one task for each GPU
    const int tasks_per_node =
        either(outer.count({"ntasks_per_node", "-npernode", "npernode"}), variable("SLURM_NTASKS_PER_NODE"));
    allocation.per_node = either(tasks_per_node, allocation.per_node);
    allocation.processes = outer.count({"ntasks", "-n", "-np", "np"});
    if (allocation.nodes == 0 || tasks_per_node == 0)
      allocation.processes = either(allocation.processes, variable("SLURM_NTASKS"));
    if (allocation.nodes == 0)
      allocation.processes =
          either(allocation.processes, either(variable("SLURM_GPUS"), variable("WORLD_SIZE")));
    return allocation;
  }
  const LauncherOptions options({inner, launcher.end()});
  const std::string nodes = options.text({"nnodes", "num_nodes", "num_machines"});
  const std::string per_node = options.text({"nproc_per_node", "num_gpus"});
  const std::string included = options.text({"include", "-i"});
  const int visible = either(devices_in(included), devices_in(text("CUDA_VISIBLE_DEVICES")));
  if (!included.empty()) allocation.nodes = 1 + static_cast<int>(std::ranges::count(included, '@'));
  // torchrun alone means one node; deepspeed takes its nodes from a hostfile.
  const bool one_node = nodes.empty() && options.text({"hostfile"}).empty() &&
                        (!per_node.empty() || variable("NGPU") > 0 || visible > 0);
  allocation.processes = options.count({"num_processes"});
  allocation.nodes = either(count_in(nodes), either(allocation.nodes, one_node ? 1 : 0));
  if (std::find(inner, launcher.end(), "--standalone") != launcher.end() && allocation.nodes > 1) {
    remarks.traps.push_back({where, "--standalone",
                             fmt::format("starts a job of one node, though {} are asked for",
                                         std::exchange(allocation.nodes, 1))});
  }
  allocation.per_node =
      either(count_in(per_node), either(variable("NGPU"), either(visible, allocation.per_node)));
  for (const std::string& value : {nodes, per_node}) {
    if (has_unknown(value))
      remarks.unresolved.push_back(
          {where, spelled_out(value), "is part of the GPU count; check the count above"});
  }
  return allocation;
}

}  // namespace meshplan
