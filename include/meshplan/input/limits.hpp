// The largest input that meshplan takes. Each limit is far above real use, and together they keep every
// product of sizes inside 64 bits and every refusal quick. docs/file-formats.md states them for users.
#pragma once

#include <cstddef>

namespace meshplan {

inline constexpr int kMaxGpus = 1 << 22;
inline constexpr int kMaxSeqLen = 1 << 24;       // tokens
inline constexpr int kMaxGlobalBatch = 1 << 24;  // sequences

inline constexpr int kMaxLayers = 1 << 10;
inline constexpr int kMaxMtpLayers = 16;
inline constexpr int kMaxExperts = 1 << 14;
inline constexpr int kMaxHeads = 1 << 12;
inline constexpr int kMaxHeadDim = 1 << 12;
inline constexpr int kMaxHidden = 1 << 17;
inline constexpr int kMaxFfn = 1 << 19;
inline constexpr int kMaxVocab = 1 << 22;

inline constexpr std::size_t kMaxFileBytes = std::size_t{64} << 20;  // logs and anything else
inline constexpr std::size_t kMaxTableBytes = std::size_t{16} << 20;
inline constexpr std::size_t kMaxJsonBytes = std::size_t{8} << 20;
inline constexpr std::size_t kMaxYamlBytes = std::size_t{512} << 10;
inline constexpr std::size_t kMaxValues = 500'000;  // in one document or table, with aliases expanded
inline constexpr std::size_t kMaxColumns = 1'024;
inline constexpr std::size_t kMaxNesting = 64;
inline constexpr std::size_t kMaxYamlAliases = 1'000;
inline constexpr std::size_t kMaxExtends = 16;  // files in one chain
inline constexpr std::size_t kMaxTraceEvents = 2'000'000;

}  // namespace meshplan
