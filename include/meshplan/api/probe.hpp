// How `calibrate` reaches the GPUs. `plan` runs plan-probe, a program of its own, so that the library needs
// no CUDA and starts no process.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace meshplan::api {

struct ProbeDevice {
  int index = 0;
  std::string gpu;   // "h100-sxm"
  std::string card;  // "NVIDIA H100 80GB HBM3"
};

struct ProbeRequest {
  std::vector<ProbeDevice> devices;
  std::string shapes;               // a table of further shapes to time, or empty
  std::optional<std::string> keep;  // the folder in which the measurements are to stay
  bool quick = false;
};

// Each function throws MachineError.
class Probe {
 public:
  virtual ~Probe() = default;

  // Is called first, with the setting `probe`. Gives at least one.
  virtual std::vector<ProbeDevice> devices(const std::optional<std::string>& program) = 0;

  // Gives the path of a file of measurements for each device.
  virtual std::vector<std::string> measure(const ProbeRequest& request) = 0;
};

}  // namespace meshplan::api
