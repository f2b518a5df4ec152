// The matrix of `nvidia-smi topo -m`: a row and a column for each GPU and NIC, and in each cell how they
// meet.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "calibrate/topology/node_topology.hpp"
#include "calibrate/words.hpp"
#include "meshplan/core/error.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

constexpr int kMostNvlinks = 18;  // on any one GPU

// nvidia-smi underlines its header even in a file, and a paste often loses the escape character itself.
std::string without_underlining(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const bool styling = text.starts_with("[4m") || text.starts_with("[0m");
    if (!styling && text.front() != '\x1b') plain += text.front();
    text.remove_prefix(styling ? 3 : 1);
  }
  return plain;
}

bool is_gpu_name(std::string_view word) { return word.starts_with("GPU") && number_in(word.substr(3)); }

bool is_matrix_header(const std::vector<std::string_view>& words) {
  return words.size() > 1 && words[0] == "GPU0" && words[1] != "X" &&
         (words[1] == "GPU1" || std::ranges::count(words, "Affinity") > 0);
}

int nvlinks_in(std::string_view cell, const Location& where) {
  for (const std::string_view other : {"X", "PIX", "PXB", "PHB", "NODE", "SYS", "SOC"}) {
    if (cell == other) return 0;
  }
  const std::optional<double> count = cell.starts_with("NV") ? number_in(cell.substr(2)) : std::nullopt;
  if (!count || *count < 1 || *count > 1024) {
    throw InputError(where, in_quotes(cell) + " is not a connection such as NV18, PIX or SYS");
  }
  return static_cast<int>(*count);
}

bool shares_pcie_switch(std::string_view cell) { return cell == "PIX" || cell == "PXB"; }

}  // namespace

// Through a switch each pair shows all of a GPU's links, which adds up to more than a GPU has.
NvlinkWiring nvlink_wiring(const std::vector<std::vector<int>>& links) {
  std::vector<std::size_t> reached{0};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (std::size_t gpu = 0; gpu < links.size(); ++gpu) {
      if (links[reached[next]][gpu] > 0 && std::ranges::count(reached, gpu) == 0) reached.push_back(gpu);
    }
  }
  const int sum = std::accumulate(links[0].begin(), links[0].end(), 0);
  const bool switched = sum > kMostNvlinks;
  return {switched ? std::ranges::max(links[0]) : sum, static_cast<int>(reached.size()), switched};
}

bool is_smi_topology(std::string_view text) {
  if (text.find("GPU0") == std::string_view::npos) return false;
  const std::string plain = without_underlining(text);
  return std::ranges::any_of(split(plain, '\n'),
                             [](std::string_view line) { return is_matrix_header(words_in(line)); });
}

NodeTopology read_smi_topology(std::string_view text, const std::string& source) {
  const std::string plain = without_underlining(text);
  Location where{source, 0};
  std::size_t gpus = 0;
  std::vector<bool> beside_gpu;  // for each device column
  std::vector<std::vector<int>> links;
  for (const std::string_view line : split(plain, '\n')) {
    ++where.line;
    const std::vector<std::string_view> words = words_in(line);
    if (gpus == 0 && is_matrix_header(words)) {
      gpus = static_cast<std::size_t>(std::ranges::find_if_not(words, is_gpu_name) - words.begin());
      beside_gpu.resize(static_cast<std::size_t>(std::ranges::find(words, "CPU") - words.begin()));
      if (gpus > kMostGpusInNode)
        throw InputError(where, fmt::format("has more than {} GPUs", kMostGpusInNode));
    } else if (links.size() < gpus && !words.empty() && is_gpu_name(words[0])) {
      if (words.size() <= beside_gpu.size()) {
        throw InputError(where, fmt::format("{} has {} cells, but the header has {} devices", words[0],
                                            words.size() - 1, beside_gpu.size()));
      }
      std::vector<int>& row = links.emplace_back();
      for (std::size_t column = 0; column < beside_gpu.size(); ++column) {
        const int count = nvlinks_in(words[column + 1], where);
        if (column < gpus) row.push_back(count);
        if (column >= gpus && shares_pcie_switch(words[column + 1])) beside_gpu[column] = true;
      }
    }
  }
  if (gpus == 0 || links.size() < gpus) {
    throw InputError({source},
                     fmt::format("the matrix is cut short: it has {} of {} GPU rows", links.size(), gpus));
  }
  NodeTopology node{.gpus = static_cast<int>(gpus)};
  if (gpus > 1) node.nvlink = nvlink_wiring(links);
  node.nics = static_cast<int>(std::count(beside_gpu.begin(), beside_gpu.end(), true));
  if (node.nics == 0) node.nics = static_cast<int>(beside_gpu.size() - gpus);
  return node;
}

}  // namespace meshplan
