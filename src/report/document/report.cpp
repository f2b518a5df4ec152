#include "meshplan/report/report.hpp"

namespace meshplan {

void Report::add(ReportBlock block) { blocks.push_back(std::move(block)); }

void Report::heading(std::string text) { add(Heading{std::move(text)}); }

void Report::note(std::string text, Tone tone) { add(Note{std::move(text), tone}); }

void Report::fact(Fact fact) {
  const Facts* last = blocks.empty() ? nullptr : std::get_if<Facts>(&blocks.back());
  if (last == nullptr || last->headline) add(Facts{});
  std::get<Facts>(blocks.back()).facts.push_back(std::move(fact));
}

void Report::append(const Report& other) {
  blocks.insert(blocks.end(), other.blocks.begin(), other.blocks.end());
  if (!data) data = other.data;
}

}  // namespace meshplan
