// Finds the fastest layouts that fit. There is one model, `estimate`; the search only avoids calling it where
// a proven bound shows that a candidate cannot fit or cannot win. docs/search.md has the space and the
// proofs.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "meshplan/layout/settings.hpp"
#include "meshplan/simulate/estimate.hpp"

namespace meshplan {

struct SearchOptions {
  LayoutPins pins;
  int top = 10;
  int threads = 0;          // 0: one for each core. No result depends on it
  bool exhaustive = false;  // simulate every valid candidate; the plans are the same
  bool any_stack = false;   // also offer what the job's stack cannot launch
  bool pareto = false;

  // Called now and then, from the calling thread, with the share of the work that is done.
  std::function<void(double)> progress;

  bool allow_tight = false;  // a plan that may or may not fit can be recommended
};

struct Plan {
  Estimate estimate;
  bool tied = false;  // within half the winner's error band of the winner; the winner too, if any other is
  std::string not_launchable;  // the stack's rule that it breaks; empty if it breaks none
};

// The plan to launch.
struct Recommendation {
  enum class Ground : std::uint8_t {
    kProven,    // the fastest that fits, or is tight if that is allowed, and has no unproven_choices
    kUnproven,  // there is no such plan: the fastest that fits
    kTight,     // none fits: the fastest tight one
  };

  Estimate estimate;
  Ground ground = Ground::kProven;
  std::string not_launchable;  // as in Plan
};

// candidates = invalid + memory + bound + simulated
struct SearchCounts {
  std::int64_t candidates = 0;
  std::int64_t invalid = 0;    // by arithmetic, or by the stack's rules
  std::int64_t memory = 0;     // shown not to fit, without being played
  std::int64_t bound = 0;      // shown to be too slow to be listed, without being played
  std::int64_t simulated = 0;  // played task by task

  bool operator==(const SearchCounts&) const = default;
};

// A simulated layout that fits, for a chart of time against memory.
struct SearchPoint {
  Layout layout;
  Seconds step_time;
  Bytes memory;  // MemoryEstimate::needed
};

struct SearchResult {
  std::vector<Plan> plans;  // the best for each (tp, pp, cp, ep, sharding), fastest first; at most `top`
  SearchCounts counts;
  std::vector<SearchPoint> points;  // the fastest few hundred of those simulated, fastest first

  // With `pareto`: fastest first, each plan needing less memory than the one before it.
  std::vector<Plan> pareto;

  // When the winner is tight: the fastest plan with the verdict `fits`, if there is one.
  std::optional<Plan> safe;

  // With pins, also when nothing pinned fits: the winner without them. The pins cost the difference.
  std::optional<Plan> unpinned;

  // When there are valid layouts but none fits: the one that needs the least memory, and the fewest GPUs on
  // which one does fit (whole nodes, with this batch and these pins; 0 if no count was found).
  std::optional<Plan> closest;
  int fewest_gpus = 0;

  // When no layout is valid: why, in a sentence.
  std::string why_none_valid;

  // Whenever there are `plans`. It need not be among them.
  std::optional<Recommendation> recommended;
};

SearchResult search(const Job& job, const SearchOptions& options = {});

// The `recommended` of `search`, at a fraction of the cost.
std::optional<Recommendation> recommend(const Job& job, const SearchOptions& options = {});

// The first plan of `search`, or nothing if none fits, at a fraction of the cost. Ignores `top` and `pareto`.
std::optional<Estimate> fastest(const Job& job, const SearchOptions& options = {});

// The same among the plans with the verdict `fits`.
std::optional<Estimate> fastest_safe(const Job& job, const SearchOptions& options = {});

}  // namespace meshplan
