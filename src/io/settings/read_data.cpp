#include "read_data.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "meshplan/core/format.hpp"
#include "meshplan/input/limits.hpp"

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

}  // namespace

void read_training_data(const Node& settings, ResolvedJob& resolved) { read_documents(settings, resolved); }

}  // namespace meshplan
