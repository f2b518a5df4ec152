// To and from torchtitan: the config functions of 0.4, the "--section.option" flags of 0.3, and the TOML
// files of 2025. All three are read into the names of the flags.
#pragma once

#include <optional>
#include <string_view>

#include "launch/export/draft.hpp"

namespace meshplan {

// model.cpp
std::optional<std::string> why_no_torchtitan_model(const Model& model);

// Whether the GPU has a faster kernel than FlashAttention 2, which torchtitan then insists on for "varlen".
inline bool has_newer_flash(const Job& job) {
  return job.cluster.gpu.architecture == "hopper" || job.cluster.gpu.architecture == "blackwell";
}

// The name of the attention backend that is the job's kernel, or the nearest that the layout can take.
std::string_view torchtitan_attention(const Job& job, const Layout& layout);

// Python that builds `model` (in 0.3, `spec`), and the package of torchtitan.models that it uses.
struct TorchtitanModel {
  std::string family;
  std::string code;
};
TorchtitanModel torchtitan_model(const Job& job, const Layout& layout);

// The built-in model that the flags name, if they name one; first adds what a recipe of torchtitan's own
// sets.
std::optional<std::string> read_torchtitan_model(Arguments& arguments, Remarks& remarks);

// export.cpp
std::optional<std::string> why_not_torchtitan(const Job& job);
Draft torchtitan_draft(const Job& job, const Layout& layout);

inline constexpr EnumMap<Schedule, const char*> kTorchtitanSchedules{{"GPipe", "1F1B", "Interleaved1F1B"}};

// The trainer builds a tokenizer whether or not the data needs one.
inline constexpr std::string_view kNoTokenizer = R"py(
class NoTokenizer(BaseTokenizer):
    @dataclass(kw_only=True, slots=True)
    class Config(BaseTokenizer.Config):
        pass

    encode = decode = get_vocab_size = None

    def __init__(self, config, tokenizer_path):
        super().__init__()

)py";

// The options with which torchtitan's own way of splitting gives the layout's, if there are any.
struct OwnSplit {
  int first = 0;
  int last = 0;
  int per_stage = 0;
};
std::optional<OwnSplit> as_own_split(const Job& job, const Layout& layout);
std::string listed_stages(const Layout& layout);  // any other split, as a Python list of each stage's modules

// function_export.cpp
Draft torchtitan_function_draft(const Job& job, const Layout& layout);

// function_import.cpp. Adds what the function that --config names (or else the last one) sets, where no flag
// already speaks.
void read_config_function(std::string_view text, const Location& start, Arguments& arguments,
                          Remarks& remarks);

// import.cpp
void use_torchtitan_names(Arguments& arguments);
bool is_function_release(Arguments& arguments);  // 0.4, in which only a config function sets anything
int torchtitan_gpus(Arguments& arguments, std::string_view log);  // 0 if neither says
void read_torchtitan_settings(Arguments& arguments, const Model& model, int gpus, Reading& reading);

// Its own split, in which the embedding and the output count as `first` and `last` layers; empty if it fails.
std::vector<int> torchtitan_split(int layers, int chunks, int first, int last);

// toml.cpp: tables, and keys with a scalar or a list of scalars, as "table.key".
bool looks_like_toml(std::string_view text);
Arguments read_toml(std::string_view text, const std::string& path);

}  // namespace meshplan
