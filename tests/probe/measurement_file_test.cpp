#include "probe/host/measurement_file.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "probe/host/text.hpp"
#include "refusal.hpp"

namespace meshplan {
namespace {

TEST_CASE("the file has its notes, and then each table once") {
  MeasurementFile file("h100-sxm");
  file.note("driver", "");
  file.add_gemm({Dtype::kBf16, Form::kNt, 1, 2, 3}, "cublaslt", 1.5e-6);
  file.add_attention({1, 4096, 32, 8, 192, 128}, 2e-4, 8e-4);
  file.add_gemm({Dtype::kFp8, Form::kNt, 4, 5, 6, 8}, "meshplan", 1e-3);
  file.add_stream("add", 3145728, 2.894e-6);
  file.add_launch("graph", 5e-7);
  file.add_chain({Dtype::kBf16, Form::kNt, 64, 2, 3}, 8, true, 1e-5);
  file.note("sms", "132");
  CHECK(file.text() == R"(# format: plan-probe 1
# gpu: h100-sxm
# sms: 132

gpu,dtype,form,m,n,k,time_us,library,groups,spread
h100-sxm,bf16,nt,1,2,3,1.50,cublaslt,1,0
h100-sxm,fp8,nt,4,5,6,1000.00,meshplan,8,0

gpu,kernel,batch,seq_len,heads,kv_heads,qk_dim,v_dim,forward_us,backward_us
h100-sxm,cudnn,1,4096,32,8,192,128,200.00,800.00

gpu,kernel,bytes_moved,time_us
h100-sxm,add,3145728,2.89

gpu,launch,time_us
h100-sxm,graph,0.50

gpu,dtype,form,m,n,k,slices,pdl,time_us
h100-sxm,bf16,nt,64,2,3,8,true,10.00
)");
}

TEST_CASE("cards go by the names of the descriptors") {
  CHECK(gpu_name("NVIDIA H100 80GB HBM3") == "h100-sxm");
  CHECK(gpu_name("NVIDIA H100 PCIe") == "h100-pcie");
  CHECK(gpu_name("NVIDIA H200") == "h200-sxm");
  CHECK(gpu_name("NVIDIA GH200 480GB") == "gh200");
  CHECK(gpu_name("NVIDIA GB200") == "gb200");
  CHECK(gpu_name("NVIDIA A100-SXM4-80GB") == "a100-sxm-80gb");
  CHECK(gpu_name("Tesla V100-SXM2-32GB") == "v100-sxm");
  CHECK(gpu_name("NVIDIA GeForce RTX 4090") == "rtx-4090");
  CHECK(gpu_name("NVIDIA H100 80GB HBM3 MIG 1g.10gb") == "h100-80gb-hbm3-mig-1g-10gb");
}

TEST_CASE("no two GPUs write the same file") {
  const std::string uuid = "GPU-8dfbb9bc-4838-01c2-0099-148cf4701b0c";
  CHECK(output_path("out.csv", "node7", uuid, false) == "out.csv");
  CHECK(output_path("runs/out.csv", "node7", uuid, true) == "runs/out-node7-8dfbb9bc.csv");
  CHECK(output_path("new/", "node7.example", uuid, false) == "new/node7-example-8dfbb9bc.csv");
  CHECK(output_path(".", "node7", uuid, true) == "./node7-8dfbb9bc.csv");
}

TEST_CASE("the file is replaced whole, and leaves no draft behind") {
  namespace fs = std::filesystem;
  const fs::path folder = fs::temp_directory_path() / concat("plan-probe-test-", getpid());
  const std::string path = folder / "out.csv";
  check_writable(path);
  write_atomically(path, "the longer, older text");
  const std::ifstream early_reader(path);
  write_atomically(path, "new");
  CHECK(concat(early_reader.rdbuf()) == "the longer, older text");
  CHECK(concat(std::ifstream(path).rdbuf()) == "new");
  CHECK(std::distance(fs::directory_iterator(folder), {}) == 1);

  CHECK(refusal_of([&] { check_writable(path + "/inner.csv"); }).starts_with("cannot write " + path));
  CHECK(refusal_of([&] { check_writable(folder); }).ends_with("it is not a regular file"));
  fs::remove_all(folder);
}

}  // namespace
}  // namespace meshplan
