#include "probe/gpu/timing.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>

namespace meshplan {
namespace {

constexpr double kReplaySeconds = 2e-3;
constexpr int kMostLaunches = 200;

}  // namespace

double time_on_device(const Device& device, const std::function<void()>& enqueue) {
  const auto start = record_event(device.stream());
  enqueue();
  const auto stop = record_event(device.stream());
  device.synchronize();
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), "reading a timer");
  return milliseconds * 1e-3;
}

Replay::Replay(const Device& device, int rotation, const std::function<void(int)>& launch, bool clears_l2)
    : device_(&device), clears_l2_(clears_l2) {
  launch(0);  // The first launch loads the code.
  seconds_each_ = time_on_device(device, [&] { launch(0); });
  const double launches = std::min<double>(kReplaySeconds / seconds_each_, kMostLaunches);
  launches_ = static_cast<int>(std::ceil(launches / rotation)) * rotation;

  check(cudaStreamBeginCapture(device.stream(), cudaStreamCaptureModeThreadLocal), "capturing a graph");
  for (int i = 0; i < launches_; ++i) launch(i % rotation);
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(device.stream(), &graph), "capturing a graph");
  const Owned<cudaGraph_t, cudaGraphDestroy> captured(graph);
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph), "instantiating a graph");
  graph_.reset(executable);
  check(cudaGraphUpload(executable, device.stream()), "uploading a graph");
}

double Replay::time(Duration duration) {
  if (clears_l2_) device_->clear_l2();
  run_for(duration.settle);
  const int times = std::max(1, replays_in(duration.measure));
  seconds_each_ = time_on_device(*device_, [&] { replay(times); }) / times / launches_;
  return seconds_each_;
}

void Replay::run_for(double seconds) { replay(replays_in(seconds)); }

void Replay::replay(int times) const {
  for (int i = 0; i < times; ++i)
    check(cudaGraphLaunch(graph_.get(), device_->stream()), "replaying a graph");
}

int Replay::replays_in(double seconds) const {
  return static_cast<int>(std::ceil(seconds / replay_seconds()));
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::vector<double> run_race(const Race& race, std::span<Replay> rivals) {
  for (Replay& rival : rivals) rival.run_for(race.heat);
  std::vector<std::vector<double>> turns(rivals.size());
  for (int round = 0; round < race.rounds; ++round) {
    for (std::size_t i = 0; i < rivals.size(); ++i) {
      const std::size_t rival = round % 2 == 0 ? i : rivals.size() - 1 - i;
      std::this_thread::sleep_for(std::chrono::duration<double>(race.rest));
      turns[rival].push_back(rivals[rival].time(race.turn));
    }
  }
  std::vector<double> seconds(rivals.size());
  std::transform(turns.begin(), turns.end(), seconds.begin(), median);
  return seconds;
}

std::size_t fastest(std::span<Replay> rivals, double seconds) {
  if (rivals.size() == 1) return 0;
  // Many short turns, so that all of them meet the same clock.
  double round_seconds = 0;
  for (const Replay& rival : rivals) round_seconds += rival.replay_seconds();
  const std::vector<double> times =
      run_race({.rounds = std::max(1, static_cast<int>(seconds / round_seconds))}, rivals);
  return std::min_element(times.begin(), times.end()) - times.begin();
}

}  // namespace meshplan
