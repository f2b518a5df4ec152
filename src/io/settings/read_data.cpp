#include "read_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "meshplan/core/format.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/input/text.hpp"
#include "ops/ends/vision.hpp"

namespace meshplan {
namespace {

constexpr int kUsualDocumentsInSequence = 4;

void read_documents(const Node& settings, ResolvedJob& resolved) {
  Job& job = resolved.job;
  TrainingData& data = job.data;
  const Node* packing = settings.find("packing");
  const Node* length = settings.find("doc_len");
  if (packing != nullptr) {
    data.packing = packing->as<Packing>();
  } else if (length != nullptr) {
    data.packing = Packing::kMasked;
    resolved.defaulted.emplace_back("packing");
  }
  if (data.packing == Packing::kNone) {
    if (length != nullptr) length->fail("has no effect with packing none: set packing to masked or padded");
    return;
  }
  if (length == nullptr) {
    data.doc_len = std::max(1, job.seq_len / kUsualDocumentsInSequence);
    resolved.defaulted.emplace_back("doc_len");
    return;
  }
  data.doc_len = length->as_int(1, kMaxSeqLen);
  if (data.doc_len > job.seq_len) {
    resolved.notes.push_back(fmt::format("Documents of {} tokens are cut to the sequence's {}.",
                                         format_integer(data.doc_len), format_integer(job.seq_len)));
    data.doc_len = job.seq_len;
  }
}

void read_images(const Node& settings, ResolvedJob& resolved) {
  constexpr int kMostImages = 4096;
  constexpr int kMostPixels = 8192;
  Job& job = resolved.job;
  TrainingData& data = job.data;
  const Node* images = settings.find("images_per_sample");
  const Node* size = settings.find("image_size");
  const Node* trains = settings.find("train_vision");
  if (images != nullptr) data.images_per_sample = images->as_int(0, kMostImages);
  data.train_vision = trains != nullptr && trains->as_bool();
  if (data.images_per_sample == 0) {
    if (size != nullptr || data.train_vision)
      (size != nullptr ? size : trains)->fail("has no effect without images_per_sample");
    return;
  }
  if (!job.model.vision.exists()) images->fail(job.model.name + " has no vision tower that meshplan knows");
  data.image_size = size != nullptr ? size->as_int(1, kMostPixels) : job.model.vision.image_size;
  if (size == nullptr) resolved.defaulted.emplace_back("image_size");
  const std::int64_t tokens = data.images_per_sample * ops::image_tokens(job.model.vision, data.image_size);
  if (tokens > job.seq_len) {
    images->fail(fmt::format("images of {} pixels make {} tokens, more than the sequence's {}",
                             data.image_size, format_integer(tokens), format_integer(job.seq_len)));
  }
}

// Whole sequences. A count with a suffix is binary if that divides: 4M is 512 sequences of 8,192.
int sequences_in(const Node& given, std::string text, ResolvedJob& resolved) {
  const int length = resolved.job.seq_len;
  if (const auto word = lower_case(text).find("tok"); word != std::string::npos)
    text = trimmed(text.substr(0, word));
  const bool millions = lower_case(text).ends_with('m') || lower_case(text).ends_with("mi");
  const bool thousands = lower_case(text).ends_with('k') || lower_case(text).ends_with("ki");
  if (text.ends_with('i')) text.pop_back();
  double tokens = Node::scalar(given.key, text, given.where).as_count();
  if (const double binary = tokens * (millions    ? 1.048576
                                      : thousands ? 1.024
                                                  : 1);
      std::fmod(tokens, length) != 0)
    tokens = binary;
  const double sequences = std::round(tokens / length);
  if (sequences < 1 || sequences > kMaxGlobalBatch) {
    given.fail(fmt::format("{} tokens must make from 1 to {} sequences of {}", text,
                           format_integer(kMaxGlobalBatch), format_integer(length)));
  }
  if (given.key != "batch_tokens" || std::abs(sequences * length - tokens) > 0.5) {
    resolved.notes.push_back(fmt::format("A batch of {} is read as tokens, and makes {} sequences.",
                                         given.text, format_integer(static_cast<std::int64_t>(sequences))));
  }
  return static_cast<int>(sequences);
}

}  // namespace

bool reads_as_list(std::string_view text) {
  const std::vector<std::string_view> groups = split(text, ',');
  if (groups.size() < 2) return false;
  const auto is_group = [](std::string_view group) {
    return group.size() == 3 && group.find_first_not_of("0123456789") == std::string::npos;
  };
  if (groups[0].size() > 3 || !std::all_of(groups.begin() + 1, groups.end(), is_group)) return true;
  if (groups[0].size() == 1 ||
      std::any_of(groups.begin() + 1, groups.end(), [](auto group) { return group[0] == '0'; }))
    return false;
  std::string digits(text);
  std::erase(digits, ',');
  return std::strtoull(digits.c_str(), nullptr, 10) % 512 != 0;
}

int read_large_count(const Node& value, int most) {
  const std::string& text = value.as_text();
  if (reads_as_list(text))
    value.fail(
        fmt::format("{} may be a list or one number; only `plan search` takes a list", in_quotes(text)));
  if (const auto point = text.find('.');
      point <= 3 && text.size() == point + 4 && std::isdigit(static_cast<unsigned char>(text.back())) != 0) {
    value.fail(fmt::format("{} may have a decimal point or a mark of thousands; write {} or {}{}",
                           in_quotes(text), text.substr(0, point), text.substr(0, point),
                           text.substr(point + 1)));
  }
  return value.as_int(1, most);
}

bool read_batch(const Node& settings, ResolvedJob& resolved) {
  // Four times the largest batch that has been published.
  constexpr double kLikelyTokens = 5e8;
  Job& job = resolved.job;
  const Node* sequences = settings.find("global_batch");
  const Node* tokens = settings.find("batch_tokens");
  if (sequences != nullptr && tokens != nullptr) tokens->fail("cannot be combined with global_batch");
  if (sequences == nullptr && tokens == nullptr) return false;
  const Node& given = tokens != nullptr ? *tokens : *sequences;
  if (tokens != nullptr || lower_case(given.as_text()).find_first_of("mt") != std::string::npos) {
    job.global_batch = sequences_in(given, given.as_text(), resolved);
    return true;
  }
  job.global_batch = read_large_count(given, kMaxGlobalBatch);
  if (job.tokens_per_step() > kLikelyTokens) {
    resolved.notes.push_back(fmt::format(
        "global_batch counts sequences, so a step has {} tokens. If {} tokens were meant, use batch_tokens.",
        format_count(job.tokens_per_step()), given.text));
  }
  return true;
}

void read_training_data(const Node& settings, ResolvedJob& resolved) {
  read_documents(settings, resolved);
  read_images(settings, resolved);
}

}  // namespace meshplan
