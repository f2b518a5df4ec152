#include <algorithm>
#include <iomanip>
#include <random>

#include "probe/commands/commands.hpp"
#include "probe/gpu/hopper_gemm.hpp"
#include "probe/host/accuracy.hpp"
#include "probe/host/shape_sets.hpp"
#include "probe/host/text.hpp"

namespace meshplan {
namespace {

// All ones is a NaN, so an element that nothing wrote cannot pass.
constexpr std::uint16_t kPoison = 0xffff;
// Poisoned elements on each side of the output, which must stay poisoned.
constexpr std::int64_t kGuard = 16384;
// So few clusters that each computes many tiles, even of a small product, and waits for the others.
constexpr int kFewClusters = 5;

// One product on fresh random inputs. Each matrix is an allocation of its own, for compute-sanitizer's sake.
class Trial {
 public:
  Trial(const Device& device, const GemmShape& shape, std::uint64_t seed)
      : device_(device),
        shape_(shape),
        size_(shape.groups * shape.m * shape.n),
        guarded_c_(take(guarded_size() * 2)),
        pointers_(inputs(2 * seed)),
        decoy_(inputs(2 * seed + 1)) {
    const DeviceMemory reference = allocate(size_ * 4);
    const std::vector<Group> groups = groups_of(shape);
    auto* next = static_cast<float*>(reference.get());
    for (std::int64_t i = 0; i < shape.groups; ++i) {
      const GemmShape one = shape_of(shape, groups[i]);
      reference_gemm(one, pointers_of(shape, pointers_, groups, i), next, device.stream());
      next += one.m * one.n;
    }
    reference_ = download<float>(device, reference.get(), size_);
  }

  // Says what is wrong, if anything. A chained launch follows one on other inputs, so that whatever it took
  // from that one would show.
  std::string fault_of(const HopperGemm& gemm, bool chained) {
    check(cudaMemsetAsync(guarded_c_, kPoison & 0xff, guarded_size() * 2, device_.stream()), "poisoning C");
    if (chained) gemm.launch(decoy_);
    gemm.launch(pointers_, chained);
    const auto guarded = download<std::uint16_t>(device_, guarded_c_, guarded_size());
    if (std::count(guarded.begin(), guarded.begin() + kGuard, kPoison) != kGuard ||
        std::count(guarded.end() - kGuard, guarded.end(), kPoison) != kGuard) {
      return "it wrote outside C";
    }
    const Accuracy accuracy = judge(shape_, is_fp8(shape_.dtype) ? kScaleA * kScaleB : 1,
                                    std::span(guarded).subspan(kGuard, reference_.size()), reference_);
    worst_error_ = std::max(worst_error_, accuracy.relative_error);
    if (accuracy.wrong == 0) return "";
    return concat(accuracy.wrong, " elements are wrong, the first at row ", accuracy.first_wrong / shape_.n,
                  ", column ", accuracy.first_wrong % shape_.n, "; relative error ", accuracy.relative_error);
  }

  [[nodiscard]] double worst_error() const { return worst_error_; }

 private:
  [[nodiscard]] std::int64_t guarded_size() const { return size_ + 2 * kGuard; }

  void* take(std::int64_t bytes) {
    const std::int64_t lead = lead_bytes(shape_);
    return static_cast<char*>(memory_.emplace_back(allocate(lead + bytes)).get()) + lead;
  }

  GemmPointers inputs(std::uint64_t seed) {
    GemmPointers pointers =
        random_inputs(device_, shape_, seed, [&](std::int64_t bytes) { return take(bytes); });
    pointers.c = static_cast<std::uint16_t*>(guarded_c_) + kGuard;
    return pointers;
  }

  const Device& device_;
  GemmShape shape_;
  std::int64_t size_;
  std::vector<DeviceMemory> memory_;
  void* guarded_c_;
  GemmPointers pointers_;
  GemmPointers decoy_;
  std::vector<float> reference_;
  double worst_error_ = 0;
};

std::vector<GemmShape> shapes_for_every_kernel(bool quick) {
  ShapeList shapes;
  for (const GemmKernel& kernel : gemm_kernels()) {
    for (const GemmShape& shape : verification_shapes(kernel.dtype, kernel.form, quick)) shapes.add(shape);
  }
  return shapes.gemms;
}

}  // namespace

ProbeExit run_verify(const ProbeOptions& options) {
  const std::vector<GemmShape> shapes =
      options.shapes.empty() ? shapes_for_every_kernel(options.quick) : read_kernel_shapes(options.shapes);
  const Card card = choose_card(options);
  require_hopper(card);
  const Device device(card);

  std::random_device entropy;
  int checks = 0;
  int failures = 0;
  for (const GemmShape& shape : shapes) {
    Trial trial(device, shape, entropy());
    std::vector<HopperGemm> gemms;
    for (const int clusters : {card.properties.multiProcessorCount, kFewClusters}) {
      for (const GemmVariant& variant : gemm_variants(shape.dtype, shape.form)) {
        add_if_new(gemms, HopperGemm(device, shape, variant, clusters));
      }
    }
    for (const HopperGemm& gemm : gemms) {
      ++checks;
      std::string fault = trial.fault_of(gemm, false);
      if (fault.empty()) fault = trial.fault_of(gemm, true);
      if (fault.empty()) continue;
      ++failures;
      print_line(concat("FAILED ", describe(shape), " with ", gemm.name(), ": ", fault));
    }
    print_line(concat(std::left, std::setw(48), describe(shape), gemms.size(),
                      " variants, relative error at most ", fixed(trial.worst_error(), 5)));
  }
  print_line(concat(checks - failures, " of ", checks, " checks passed on ", card.name()));
  return failures == 0 ? ProbeExit::kDone : ProbeExit::kFailed;
}

}  // namespace meshplan
