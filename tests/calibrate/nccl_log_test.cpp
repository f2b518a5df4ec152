#include "meshplan/calibrate/nccl_log.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <string>

#include "meshplan/input/files.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

const std::string kNcclHeader =
    "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n";

std::string device_lines(int ranks, int per_node) {
  std::string lines;
  for (int rank = 0; rank < ranks; ++rank) {
    lines += fmt::format("#  Rank {} Group 0 Pid 7 on host{} device {} [0x1b] NVIDIA H200\n", rank,
                         rank / per_node, rank % per_node);
  }
  return lines;
}

// 1,200 MB in 6 ms, which is 200 GB/s.
std::string timing_line(int parts, const char* redop, double bus_ratio, const char* wrong = "0",
                        const char* wrong_in_place = "0") {
  return fmt::format("1200000000 {0} float {1} -1 6000.0 200.00 {2:.2f} {3} 5000.0 240.00 1.00 {4}\n",
                     300'000'000 / parts, redop, 200 * bus_ratio, wrong, wrong_in_place);
}

CollectiveRun only_run(const std::string& text, const Node* op = nullptr) {
  REQUIRE(is_nccl_log(text));
  const NcclLog log = read_nccl_log(text, "job.log", op);
  REQUIRE(log.runs.size() == 1);
  return log.runs.front();
}

std::string refusal_of_log(const std::string& text) {
  return testing::error_of([&] { return read_nccl_log(text, "job.log"); });
}

TEST_CASE("a log gives its ranks, nodes, device and out-of-place times") {
  const CollectiveRun run = only_run(device_lines(6, 2) + kNcclHeader + timing_line(1, "sum", 2 * 5 / 6.0));
  CHECK(run.op == Collective::kAllReduce);
  CHECK(run.ranks == 6);
  CHECK(run.nodes == 3);
  CHECK(run.size == Bytes(1.2e9));
  CHECK(*run.time / kMillisecond == doctest::Approx(6));
  CHECK(run.label.id == "job.log:8");
  CHECK(cluster_reference(run, nullptr).text == "dgx-h200");
}

TEST_CASE("the host's time is not the collective's") {
  const CollectiveRun run =
      only_run(device_lines(8, 8) +
               "# size count type redop root cputime algbw busbw #wrong cputime algbw busbw #wrong\n" +
               "1200000000 300000000 float sum -1 9.5 200.00 350.00 0 9.4 200.00 350.00 0\n");
  CHECK(run.time.value_or(Seconds{}) / kMillisecond == doctest::Approx(6));
}

TEST_CASE("the figures tell the operation") {
  const auto op_of = [](int ranks, const std::string& row) {
    return only_run(device_lines(ranks, 8) + kNcclHeader + row).op;
  };
  CHECK(op_of(8, timing_line(8, "sum", 0.875)) == Collective::kReduceScatter);
  CHECK(op_of(8, timing_line(8, "none", 0.875)) == Collective::kAllGather);
  CHECK(op_of(8, timing_line(8, "none", 0.875, "0", "N/A")) == Collective::kAllToAll);
  CHECK(op_of(8, timing_line(1, "sum", 1, "N/A", "N/A")) == Collective::kSendRecv);
  CHECK(op_of(2, timing_line(1, "sum", 1)) == Collective::kAllReduce);
  CHECK(op_of(2, timing_line(1, "sum", 1, "0", "N/A")) == Collective::kSendRecv);
}

TEST_CASE("an operation that the figures leave open needs a name") {
  const std::string table = kNcclHeader + timing_line(8, "none", 0.875, "N/A", "N/A");
  CHECK(refusal_of_log(table) == testing::Mentions{"--op all_gather or --op all_to_all"});
  const Node flag = Node::scalar("op", "alltoall", {"--op"});
  CHECK(only_run(table, &flag).op == Collective::kAllToAll);
  CHECK(only_run("$ srun ./build/all_gather_perf -c 0\n" + table, &flag).op == Collective::kAllGather);
}

TEST_CASE("the figures tell the ranks where the list of devices is missing or cut") {
  for (const int ranks : {2, 12, 64, 256}) {
    CHECK(only_run(kNcclHeader + timing_line(1, "sum", 2 * (ranks - 1.0) / ranks)).ranks == ranks);
  }
  const CollectiveRun cut =
      only_run(device_lines(3, 8) + "...\n" + kNcclHeader + timing_line(1, "sum", 2 * 31 / 32.0));
  CHECK(cut.ranks == 32);
  CHECK(cut.nodes == 0);
  CHECK(refusal_of_log(kNcclHeader + timing_line(1, "sum", 2 * 8191 / 8192.0)) ==
        testing::Mentions{"number of ranks"});
}

TEST_CASE("launchers' prefixes and tags are not figures") {
  const std::string row =
      "1024 256 float sum -1[1,0]<stdout>: 20.5 0.05 0.09 0[1,0]<stdout>: 21 0.05 0.09 0\n";
  const CollectiveRun run = only_run(device_lines(8, 8) + " 0: " + kNcclHeader + " 0: " + row);
  CHECK(run.size == kKiB);
  CHECK(*run.time / kMicrosecond == doctest::Approx(20.5));
}

TEST_CASE("a test launched unlike training gets a note") {
  const std::string table =
      "all_reduce_perf\n" + device_lines(8, 8) + kNcclHeader + timing_line(1, "sum", 1.75);
  CHECK(read_nccl_log("# nThread 1 nGpus 1\n" + table, "job.log").notes.empty());
  CHECK(read_nccl_log("# nThread 1 nGpus 8\n" + table, "job.log").notes.at(0) == testing::Mentions{"-g 1"});
}

TEST_CASE("a test that fails keeps the rows it finished, and is refused if there are none") {
  const std::string crash =
      "2400000000 600000000 float sum -1 host0: Test NCCL failure x.cu:3 'remote process exited'\n";
  CHECK(refusal_of_log(kNcclHeader + crash) ==
        "job.log:2: the test crashed before its first timing: 'remote process exited'");
  const NcclLog log = read_nccl_log(kNcclHeader + timing_line(1, "sum", 1.75) + crash, "job.log");
  CHECK(log.runs.size() == 1);
  CHECK(log.notes.back() == testing::Mentions{"remote process exited"});
  CHECK(refusal_of_log(kNcclHeader + timing_line(1, "sum", 1.75, "96") +
                       "# Out of bounds values : 96 FAILED\n") == testing::Mentions{"wrong results"});
  CHECK(refusal_of_log("broadcast_perf\n" + kNcclHeader + timing_line(1, "none", 1)) ==
        testing::Mentions{"has no timing"});
}

TEST_CASE("published nccl-tests logs are read" * doctest::skip(testing::samples().empty())) {
  struct Sample {
    const char* file;
    const char* flag;
    Collective op;
    int ranks;
    int nodes;
    std::size_t runs;  // its rows, less those of size zero
  };
  const auto read_sample = [](const std::string& file, const Node* op) {
    const std::string path = testing::samples() + "/nccl-logs/" + file + ".txt";
    CHECK(is_nccl_log(read_text(path)));
    return read_nccl_log(read_text(path), path, op).runs;
  };
  for (const Sample& sample :
       {Sample{"01-a100-1node-allgather-old", "all_gather", Collective::kAllGather, 8, 1, 29},
        {"02-a100-1node-alltoall-old", "all_to_all", Collective::kAllToAll, 8, 1, 29},
        {"03-a100-4node-allreduce-old-table-only", nullptr, Collective::kAllReduce, 32, 0, 13},
        {"04-a100-2node-allreduce-srun-prefix", nullptr, Collective::kAllReduce, 16, 0, 29},
        {"05-h100-2node-allreduce-mpirun-tags-info", nullptr, Collective::kAllReduce, 16, 2, 32},
        {"06-a100-2node-alltoall-na", nullptr, Collective::kAllToAll, 16, 2, 25},
        {"07-h100-1node-allreduce", nullptr, Collective::kAllReduce, 8, 1, 32},
        {"08-h100-10node-five-ops", nullptr, Collective::kSendRecv, 20, 10, 50},
        {"09-b200-2node-allreduce-hashes-stripped", nullptr, Collective::kAllReduce, 16, 0, 29}}) {
    INFO(std::string(sample.file));
    const Node flag = Node::scalar("op", sample.flag != nullptr ? sample.flag : "", {"--op"});
    const std::vector<CollectiveRun> runs =
        read_sample(sample.file, sample.flag != nullptr ? &flag : nullptr);
    CHECK(runs.size() == sample.runs);
    CHECK(runs.back().op == sample.op);
    CHECK(runs.back().ranks == sample.ranks);
    CHECK(runs.back().nodes == sample.nodes);
  }
  CHECK(testing::error_of([&] { return read_sample("10-h800-2node-alltoall-crashed", nullptr); }) ==
        testing::Mentions{"an illegal memory access"});
}

}  // namespace
}  // namespace meshplan
