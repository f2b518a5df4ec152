#include "probe/gpu/device.hpp"

#include <algorithm>
#include <cstdlib>
#include <iomanip>

#include "probe/host/error.hpp"
#include "probe/host/shapes.hpp"
#include "probe/host/text.hpp"

namespace meshplan {
namespace {

constexpr std::int64_t kScratchAlignment = 1024;
constexpr std::int64_t kFillerInL2s = 4;

}  // namespace

std::string cuda_version(int number) { return concat(number / 1000, '.', number % 1000 / 10); }

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  throw ProbeError(ProbeExit::kFailed, concat("CUDA failed while ", doing, ": ", cudaGetErrorString(status)));
}

DeviceMemory allocate(std::int64_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw Unsupported(concat("it needs ", bytes >> 20, " MiB, more than the GPU has free"));
  }
  check(status, "allocating memory");
  return DeviceMemory(memory);
}

int count_gpus() {
  const auto lacks = [](const std::string& what) { return ProbeError(ProbeExit::kMachineLacks, what); };
  int driver = 0;
  cudaDriverGetVersion(&driver);
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return count;

  if (status == cudaSuccess || status == cudaErrorNoDevice) {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    throw lacks(concat("no NVIDIA GPU: the driver is installed, but finds none",
                       visible == nullptr ? "" : concat(" (CUDA_VISIBLE_DEVICES is '", visible, "')")));
  }
  if (driver == 0 || status == cudaErrorStubLibrary)
    throw lacks("no NVIDIA driver: libcuda.so.1 is not installed");
  if (status == cudaErrorInsufficientDriver) {
    throw lacks(concat("the NVIDIA driver is too old: it runs CUDA ", cuda_version(driver),
                       ", and plan-probe was built with ", cuda_version(CUDART_VERSION)));
  }
  throw lacks(concat("no NVIDIA GPU can be used: ", cudaGetErrorString(status)));
}

Card::Card(int device) : index(device) {
  check(cudaGetDeviceProperties(&properties, device), "reading the GPU's properties");
}

std::string Card::uuid() const {
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += concat(std::hex, std::setfill('0'), std::setw(2), properties.uuid.bytes[i] & 0xff);
  }
  return text;
}

double Card::memory_bandwidth() const {
  int kilohertz = 0;
  check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, index), "reading the memory's clock");
  return 2e3 * kilohertz * properties.memoryBusWidth / 8;  // Two transfers a cycle.
}

Card choose_card(const ProbeOptions& options) {
  return Card(choose_device(options.device, find_task(std::getenv), count_gpus()));
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Stream(stream);
}

Event record_event(cudaStream_t stream) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating an event");
  Event owned(event);
  check(cudaEventRecord(event, stream), "recording an event");
  return owned;
}

Device::Device(const Card& card) : card_(card) {
  if (const cudaError_t status = cudaSetDevice(card.index); status != cudaSuccess) {
    throw ProbeError(ProbeExit::kMachineLacks,
                     concat("GPU ", card.index, " cannot be used: ", cudaGetErrorString(status)));
  }
  stream_ = make_stream();
  filler_ = allocate(kFillerInL2s * card.properties.l2CacheSize);
}

void Device::clear_l2() const {
  check(cudaMemsetAsync(filler_.get(), 0, kFillerInL2s * card_.properties.l2CacheSize, stream()),
        "clearing L2");
}

void Device::synchronize() const {
  check(cudaGetLastError(), "launching a kernel");
  check(cudaStreamSynchronize(stream()), "running a kernel");
}

void Device::reserve_scratch(double bytes) {
  if (bytes > static_cast<double>(card_.properties.totalGlobalMem)) {
    throw Unsupported(concat("it needs ", fixed(bytes / (1 << 30), 0), " GiB, more than the GPU has"));
  }
  scratch_used_ = 0;
  // Growing in large steps keeps allocations, and the rest that they give the card, rare.
  constexpr std::int64_t kStep = std::int64_t{1} << 30;
  constexpr std::int64_t kRoomToAlign = 1024 * kScratchAlignment;
  const std::int64_t wanted = divide_up(static_cast<std::int64_t>(bytes) + kRoomToAlign, kStep) * kStep;
  if (wanted <= scratch_bytes_) return;
  scratch_.reset();
  scratch_bytes_ = 0;
  scratch_ = allocate(wanted);
  scratch_bytes_ = wanted;
}

void* Device::take_scratch(std::int64_t bytes) {
  if (scratch_used_ + bytes > scratch_bytes_) throw ProbeError(ProbeExit::kFailed, "scratch memory ran out");
  void* memory = static_cast<char*>(scratch_.get()) + scratch_used_;
  scratch_used_ += divide_up(bytes, kScratchAlignment) * kScratchAlignment;
  return memory;
}

}  // namespace meshplan
