#include "released.hpp"

#include <meshplan/search/search.hpp>
const Released kSearchSearchHeader{
    has_fields<SearchOptions, LayoutPins, int, int, bool, bool, bool, std::function<void(double)>>(
        &SearchOptions::pins, &SearchOptions::top, &SearchOptions::threads, &SearchOptions::exhaustive,
        &SearchOptions::any_stack, &SearchOptions::pareto, &SearchOptions::progress),
    has_fields<Plan, Estimate, bool, std::string>(&Plan::estimate, &Plan::tied, &Plan::not_launchable),
    has_fields<SearchCounts, std::int64_t, std::int64_t, std::int64_t, std::int64_t, std::int64_t>(
        &SearchCounts::candidates, &SearchCounts::invalid, &SearchCounts::memory, &SearchCounts::bound,
        &SearchCounts::simulated),
    kHolds<std::equality_comparable<SearchCounts>>,
    has_fields<SearchPoint, Layout, Seconds, Bytes>(&SearchPoint::layout, &SearchPoint::step_time,
                                                    &SearchPoint::memory),
    has_fields<SearchResult, std::vector<Plan>, SearchCounts, std::vector<SearchPoint>, std::vector<Plan>,
               std::optional<Plan>, std::optional<Plan>, std::optional<Plan>, int, std::string>(
        &SearchResult::plans, &SearchResult::counts, &SearchResult::points, &SearchResult::pareto,
        &SearchResult::safe, &SearchResult::unpinned, &SearchResult::closest, &SearchResult::fewest_gpus,
        &SearchResult::why_none_valid),
    has<SearchResult(const Job&, const SearchOptions&)>(&search),
    kSame<decltype(search(a<const Job&>())), SearchResult>,
    has<std::optional<Estimate>(const Job&, const SearchOptions&)>(&fastest),
    kSame<decltype(fastest(a<const Job&>())), std::optional<Estimate>>,
    has<std::optional<Estimate>(const Job&, const SearchOptions&)>(&fastest_safe),
    kSame<decltype(fastest_safe(a<const Job&>())), std::optional<Estimate>>,
};
