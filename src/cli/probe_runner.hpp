// Runs plan-probe, one process a GPU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "meshplan/api/probe.hpp"
#include "output.hpp"

namespace meshplan::api::cli {

// Its functions also throw Interrupted.
class ProbeRunner : public Probe {
 public:
  explicit ProbeRunner(Console& console) : console_(&console) {}
  ProbeRunner(const ProbeRunner&) = delete;
  ProbeRunner& operator=(const ProbeRunner&) = delete;
  ~ProbeRunner() override;

  // Runs `program`, else MESHPLAN_PROBE, else the plan-probe beside `plan` or on the PATH.
  std::vector<ProbeDevice> devices(const std::optional<std::string>& program) override;
  std::vector<std::string> measure(const ProbeRequest& request) override;

  // Until this is called, a temporary folder holds the only record of a measurement, and is kept.
  void discard_measurements() { discard_ = true; }

 private:
  void make_folder(const std::optional<std::string>& named);
  [[nodiscard]] std::string shapes_path() const { return folder_ + "/.job-shapes.csv"; }

  Console* console_;
  std::string program_;
  std::string folder_;
  bool temporary_ = false;
  bool discard_ = false;
};

}  // namespace meshplan::api::cli
