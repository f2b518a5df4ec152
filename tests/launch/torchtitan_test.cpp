// torchtitan's config functions, read statically.
#include <doctest/doctest.h>

#include "launches.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

Launch function_of(const std::string& python, const std::string& flags = "gpus: 16") {
  return read_launch({.path = "job.py", .text = python, .settings = parse_yaml("{" + flags + "}", "flags")},
                     Catalog());
}

TEST_CASE("a config function of torchtitan 0.3 starts from the recipe that it calls") {
  const Launch launch = function_of(R"(from torchtitan.models.llama3.config_registry import llama3_8b

def long_run():
    c = llama3_8b()
    c.training.seq_len = 32768
    c.training.local_batch_size = 2
    c.parallelism.context_parallel_degree = 4
    return c
)");
  const Job& job = launch.resolved.job;
  CHECK(job.model.name == "llama3.1-8b");
  CHECK(job.stack.name == "torchtitan-0.3");
  CHECK(job.seq_len == 32768);
  CHECK(job.global_batch == 8);
  CHECK(launch.layout.cp == 4);
  CHECK(launch.layout.micro_batch == 2);
}

TEST_CASE("a config function of torchtitan 0.4 counts tokens, through variables, helpers and constructors") {
  const Launch launch = function_of(R"(from torchtitan.models.qwen3 import build_model_config
from torchtitan.distributed.activation_remat import FullActivationRematConfig
LENGTH = 4_096  # tokens

def mesh(tp, shard=-1):
    return ParallelismConfig(tensor_parallel_degree=tp,
                             data_parallel_shard_degree=shard)

def job() -> Trainer.Config:
    config = Trainer.Config(
        model=build_model_config('8B', seq_len=LENGTH),
        parallelism=mesh(2),
        training=TrainingConfig(num_tokens_per_microbatch_per_dp_rank=2 * LENGTH, disable_cuda_graphs=True),
        activation_remat=FullActivationRematConfig(),
    )
    config.training.num_tokens_per_train_step = LENGTH * 128 // 2
    return config
)");
  const Job& job = launch.resolved.job;
  CHECK(job.model.name == "qwen3-8b");
  CHECK(job.stack.name == "torchtitan");
  CHECK(job.seq_len == 4096);
  CHECK(job.global_batch == 64);
  CHECK(launch.layout.tp == 2);
  CHECK(launch.layout.micro_batch == 2);
  CHECK(launch.layout.recompute == Recompute::kFull);
}

TEST_CASE("what only running a config function would tell is admitted") {
  const Launch launch = function_of(R"(from torchtitan.models.llama3.config_registry import llama3_8b
def job():
    c = llama3_8b()
    c.parallelism.tensor_parallel_degree = int(os.environ["TP"])
    if long:
        c.training.seq_len = 65536
    return c
)");
  CHECK(launch.layout.tp == 1);
  CHECK(launch.resolved.job.seq_len == 8192);
  CHECK(testing::text_of(launch.remarks.unresolved) ==
        Mentions{"job.py:4: parallelism.tensor_parallel_degree"});
  CHECK(testing::text_of(launch.remarks.unresolved) == Mentions{"job.py:6: c.training.seq_len"});
}

TEST_CASE("a broken or endless config function is refused") {
  const auto error = [](const char* body) {
    return testing::error_of([&] { function_of(std::string("import torchtitan\n") + body); });
  };
  CHECK(error("def job():\n    return Config(\n") == Mentions{"job.py:3"});
  CHECK(error("def job():\n    name = 'open\n") == Mentions{"never closed"});
  CHECK(error("def job():\n    return job()\n") == Mentions{"repeats too much"});
  CHECK(error("size = 1\n") == Mentions{"defines no config function"});
}

}  // namespace
}  // namespace meshplan
