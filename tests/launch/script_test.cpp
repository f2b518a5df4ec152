// The shell, as launch scripts use it.
#include <doctest/doctest.h>

#include "launches.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

using testing::launch_of;
using testing::Mentions;
using testing::text_of;

int tp_after(const std::string& lines, const Variables& variables = {}) {
  return launch_of(
             lines + "\ntorchrun --nproc_per_node 8 pretrain_gpt.py LLAMA --tensor-model-parallel-size $TP",
             "", variables)
      .layout.tp;
}

TEST_CASE("variables get the values that bash would give them") {
  for (const char* lines :
       {"TP=4",
        "export TP=\"4\" # four",
        "TP=${TP:-4}",
        ": ${TP:=4}",
        "A=2; TP=$((A * $A))",
        "A=8\nTP=$(expr $A / 2)",
        "TP=`expr 2 \\* 2`",
        "TP=$[1 << 2]",
        "let TP=2+2",
        "((TP = 16 / (1 + 3)))",
        "declare -i TP=2*2",
        "TP=2\n((TP *= 2))",
        "TP=2\nlet TP+=2",
        "TP=3\n((TP++))",
        "select x in a b; do break; done\nTP=4",
        "A=tp=4.0\nB=${A#*=}\nTP=${B%%.*}",
        "TP=1\nwhile [ $TP -lt 4 ]; do TP=$((TP * 2)); done",
        "TP=1\nuntil false; do ((TP++)); [ $TP = 4 ] && break; TP=$((TP + 0)); done",
        "TP=4\nwhile true; do sleep 1; done",
        "read -r -d '' TP <<EOF\n4\nEOF",
        "A=4\nTP=$(cat <<EOF\n$A\nEOF\n)",
        "A=(2 4 8)\nTP=${A[1]}",
        "A=(a b c)\nA+=(d)\nTP=${#A[@]}",
        "TP=2\nTP=$(( TP > 1 ? 4 : 1 ))",
        "TP=$(echo \"2 * 2\" | bc)",
        "TP=${1:-4}",
        "TP=4\n# TP=8",
        "TP=4\necho \"TP=8\" > /dev/null 2>&1",
        "TP=4\ncat <<EOF\nTP=8\nEOF",
        "TP=4\nf() { TP=8; }",
        "function pick {\n TP=$1\n}\npick 4",
        "[ -z \"$TP\" ] && TP=4",
        "TP=4\n[ $TP -gt 4 ] && TP=8",
        "S=7B\nif [ $S = 1B ]; then TP=1; elif [[ $S == 7* && 1 -lt 2 ]]; then TP=4; else TP=8; fi",
        "S=b\ncase $S in\n a) TP=2;;\n b|c) TP=4 ;;\n *) TP=8;;\nesac",
        "for TP in 8 4; do :; done",
        "TP=4\nwhile [[ $# -gt 0 ]]; do case $1 in --tp) TP=$2; shift;; esac; shift; done"}) {
    CAPTURE(std::string(lines));
    CHECK(tp_after(lines) == 4);
  }
  CHECK(tp_after("TP=$1", {{"1", "2"}}) == 2);
  CHECK(tp_after("TP=$(cat tp.txt)", {{"TP", "2"}}) == 2);
  CHECK(tp_after("TP=${TP:-4}", {{"TP", "2"}}) == 2);
}

TEST_CASE("a script's own options are parsed from the arguments given, and doubted without any") {
  const std::string by_case =
      "TP=1\nwhile [[ $# -gt 0 ]]; do\n case $1 in\n --tp) TP=$2; shift 2;;\n --tp=*) TP=${1#*=}; shift;;\n"
      " *) shift;;\n esac\ndone";
  const std::string by_getopts = "TP=1\nwhile getopts vt: opt; do case $opt in t) TP=$OPTARG;; esac; done";
  CHECK(tp_after(by_case, {{"1", "-v"}, {"2", "--tp"}, {"3", "4"}}) == 4);
  CHECK(tp_after(by_case, {{"1", "--tp=2"}}) == 2);
  CHECK(tp_after(by_getopts, {{"1", "-v"}, {"2", "-t"}, {"3", "4"}}) == 4);
  CHECK(tp_after(by_getopts, {{"1", "-t2"}}) == 2);
  for (const std::string& lines : {by_case + "\nX=1", by_getopts + "\nX=1"}) {
    CHECK(tp_after(lines) == 1);
    CHECK(text_of(launch_of(lines + "\ntorchrun --nproc_per_node 8 t.py LLAMA").remarks.unresolved) ==
          Mentions{"taken not to run"});
  }
}

TEST_CASE("what cannot have the effect that it seems to have is listed") {
  const Launch launch = launch_of(
      "#SBATCH\t--nodes=\"4\"\nTP=2\nsource venv/bin/activate\nsource ./site.sh\n"
      "torchrun --standalone --nproc_per_node 8 t.py LLAMA --tensor-model-parallel-size $TP",
      "", {{"TP", "4"}, {"TPP", "4"}});
  CHECK(launch.resolved.job.gpus == 8);
  CHECK(text_of(launch.remarks.unresolved) ==
        Mentions{"run.sh:4: ./site.sh: is not beside the script, so what it sets is not seen"});
  for (const char* trap :
       {"--set TP: the script itself sets it to '2'", "--set TPP: the script never reads it",
        "--standalone: starts a job of one node, though 4 are asked for"}) {
    CHECK(text_of(launch.remarks.traps) == Mentions{trap});
  }
}

TEST_CASE("the launch is found however its words are put together") {
  for (const char* script :
       {"ARGS=\"LLAMA \\\n --tensor-model-parallel-size 2\"\ntorchrun --nnodes=2 "
        "--nproc-per-node=8 pretrain_gpt.py $ARGS | tee log",
        "A=(\n LLAMA # the model\n --tensor-model-parallel-size=2\n)\nD=(--nnodes 2 "
        "--nproc_per_node 8)\ntorchrun ${D[@]} t.py \"${A[@]}\"",
        "cmd=\"python -m torch.distributed.launch --nnodes 2 --nproc_per_node 8 t.py "
        "LLAMA --tensor-model-parallel-size 2\"\necho $cmd\neval $cmd",
        "#SBATCH -N 2\n#SBATCH --ntasks-per-node=8\nrun=\"python -u t.py LLAMA "
        "--tensor-model-parallel-size 2\"\nsrun -l --container-image x sh -c \"${run}\"",
        "#SBATCH --nodes=2\n#SBATCH --gres=gpu:h100:8\nsrun bash -c 'torchrun --nnodes "
        "$SLURM_NNODES --nproc_per_node gpu t.py LLAMA --tensor-model-parallel-size 2'",
        "mpirun -np 16 python t.py LLAMA \\\n `# a comment` \\\n "
        "--tensor_model_parallel_size 1 --tensor-model-parallel-size 2",
        "N=2\nsbatch <<EOF\n#SBATCH -N $N\nsrun torchrun t.py LLAMA --tensor-model-parallel-size 2\nEOF",
        "sbatch -N 2 --wrap \"srun torchrun t.py LLAMA --tensor-model-parallel-size 2\"",
        "WORLD_SIZE=16\nLLAMA\n--tensor-model-parallel-size 2\n",
        "WORLD_SIZE=16\nMODEL=\"LLAMA\"\nPARALLEL=(--tensor-model-parallel-size 2)\n"}) {
    CAPTURE(std::string(script));
    const Launch launch = launch_of(script);
    CHECK(launch.resolved.job.model.name == "llama3.1-8b");
    CHECK(launch.resolved.job.gpus == 16);
    CHECK(launch.layout.tp == 2);
    CHECK(text_of(launch.remarks.unresolved) == "");
  }
}

TEST_CASE("what only running could tell is listed with its line") {
  const Launch launch = launch_of(
      "PP=$(cat pp.txt)\n"
      "if [ \"$FP8\" = 1 ]; then MORE=\"--fp8-format hybrid\"; fi\n"
      "torchrun --nproc_per_node 8 t.py LLAMA $MORE \\\n"
      "  --pipeline-model-parallel-size $PP --save $OUT/ckpt --lora-rank 8 --our-own-trick");
  const std::string unresolved = text_of(launch.remarks.unresolved);
  CHECK(unresolved == Mentions{"run.sh:4: --pipeline-model-parallel-size $(cat pp.txt)"});
  CHECK(unresolved == Mentions{"run.sh:2: a condition"});
  CHECK(unresolved == Mentions{"$MORE: may hold more flags"});
  CHECK(launch.remarks.other_unknowns == std::vector<std::string>{"--save $OUT/ckpt"});
  CHECK(text_of(launch.remarks.unmodelled) == Mentions{"--lora-rank"});
  CHECK(launch.remarks.other_flags == std::vector<std::string>{"--our-own-trick"});
  CHECK(launch.resolved.job.global_batch == 64);
}

TEST_CASE("visible devices, lists of resources and the kind of GPU") {
  const auto job_of = [](const std::string& start) { return launch_of(start + " t.py LLAMA").resolved.job; };
  CHECK(job_of("CUDA_VISIBLE_DEVICES=0,1,2,3 torchrun --standalone --nproc_per_node=gpu").gpus == 4);
  CHECK(job_of("deepspeed --include localhost:0,1,2,3").gpus == 4);
  CHECK(job_of("deepspeed --include a:0,1@b:2,3").gpus == 4);
  CHECK(
      job_of("#SBATCH -N 4\n#SBATCH --gres=gpu:8,nvme:1\nsrun torchrun --nproc_per_node $SLURM_GPUS_ON_NODE")
          .gpus == 32);
  CHECK(job_of("#SBATCH -N 1\n#SBATCH --gres=gpu:a100:8\nsrun torchrun").cluster.name == "dgx-a100");
}

TEST_CASE("a lost backslash is pointed out") {
  const Launch launch = launch_of("torchrun --nproc_per_node 8 t.py LLAMA\n  --use-distributed-optimizer\n");
  CHECK(launch.layout.sharding == Sharding::kNone);
  CHECK(text_of(launch.remarks.traps) == Mentions{"is a backslash missing"});
}

TEST_CASE("broken and endless scripts get an error") {
  const auto error = [](const std::string& script) { return testing::error_of([&] { launch_of(script); }); };
  CHECK(error("\nA=\"never closed\n") == Mentions{"run.sh:2"});
  CHECK(error("ls -l\n") == Mentions{"holds no launch"});
  CHECK(error("python t.py LLAMA") == Mentions{"give --gpus"});
  CHECK(error("torchrun t.py --num-layers $L --hidden-size 8 --num-attention-heads 1") == Mentions{"'$L'"});
  CHECK(error("torchrun --nproc_per_node 8 t.py LLAMA --seq-length long") ==
        Mentions{"run.sh:1: --seq-length"});
  CHECK(error("f() { f; f; }\nf") == Mentions{"calls itself"});
  CHECK(error(std::string(5000, '(') + " x") != "(no error)");
  std::string doubling = "A=0123456789\n";
  for (int i = 0; i < 64; ++i) doubling += "A=$A$A\n";
  CHECK(error(doubling) == Mentions{"grow without bound"});
}

TEST_CASE("every cut-off script is read or refused, never a crash") {
  const std::string script =
      "f() { case \"$1\" in a|b) X=(1 \"2\" $((3+4)));; esac; }\nif [[ ! -z ${Y:-`echo a`} ]]; then f a; fi\n"
      "for i in 1 2; do ((Z = i)); done\ncat <<-'E' >f\n{}\nE\nbash -c 'torchrun t.py --num-layers ${X[0]}'";
  for (std::size_t length = 0; length <= script.size(); ++length) {
    CHECK(testing::error_of([&] { launch_of(script.substr(0, length)); }) != "(no error)");
  }
}

}  // namespace
}  // namespace meshplan
