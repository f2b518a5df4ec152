// The CUDA runtime with owners and exceptions: finding a GPU, its stream, and its memory.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "probe/host/arguments.hpp"

namespace meshplan {

// 13000 as "13.0".
std::string cuda_version(int number);

// Throws ProbeError, saying what was being done.
void check(cudaError_t status, const char* doing);

// Owns one of the libraries' pointer handles, and passes it to kDestroy in the end.
template <auto kDestroy>
struct Destroyer {
  void operator()(auto* handle) const { kDestroy(handle); }
};
template <class Handle, auto kDestroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<kDestroy>>;

using DeviceMemory = Owned<void*, cudaFree>;

// Throws Unsupported when the card has too little memory.
DeviceMemory allocate(std::int64_t bytes);

// At least 1: otherwise it throws, saying whether the driver or the GPU is missing.
int count_gpus();

struct Card {
  int index = 0;
  cudaDeviceProp properties{};

  explicit Card(int device);

  [[nodiscard]] std::string name() const { return properties.name; }
  [[nodiscard]] std::string uuid() const;
  [[nodiscard]] double memory_bandwidth() const;  // Bytes a second, as rated.
  [[nodiscard]] int capability() const { return properties.major * 10 + properties.minor; }
  [[nodiscard]] bool is_hopper() const { return capability() == 90; }
};

// The card that the options or the launcher choose.
Card choose_card(const ProbeOptions& options);

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;

Stream make_stream();
Event record_event(cudaStream_t stream);

// A card in use, with one stream and one block of scratch memory that each measurement carves up anew.
class Device {
 public:
  explicit Device(const Card& card);

  [[nodiscard]] const Card& card() const { return card_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  // Waits for the stream, and reports any launch that failed.
  void synchronize() const;

  // Fills L2 with bytes that nothing reads.
  void clear_l2() const;

  // Gives up all earlier scratch memory, and makes room to take `bytes` of it.
  void reserve_scratch(double bytes);
  void* take_scratch(std::int64_t bytes);

 private:
  Card card_;
  Stream stream_;
  DeviceMemory filler_;
  DeviceMemory scratch_;
  std::int64_t scratch_bytes_ = 0;
  std::int64_t scratch_used_ = 0;
};

// Waits for the device, then copies values from it.
template <class Element>
std::vector<Element> download(const Device& device, const void* memory, std::int64_t count) {
  device.synchronize();
  std::vector<Element> values(count);
  check(cudaMemcpy(values.data(), memory, count * sizeof(Element), cudaMemcpyDeviceToHost),
        "reading a result");
  return values;
}

}  // namespace meshplan
