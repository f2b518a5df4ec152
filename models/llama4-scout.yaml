title: Llama 4 Scout
aliases: [llama4-scout-17b-16e]
source: https://huggingface.co/meta-llama/Llama-4-Scout-17B-16E-Instruct/blob/main/config.json
layers: 48
hidden: 5120
heads: 40
kv_heads: 8
ffn: 16384
vocab: 202048
max_positions: 10485760
sliding_window: 8192  # chunks of this length: exact up to one chunk, an upper bound beyond
full_attention_every: 4
experts: 16
top_k: 1
expert_ffn: 8192
shared_expert_ffn: 8192
recipe: {norm_epsilon: 1e-5, rope_base: 500000, rope_scaling: llama3, rope_factor: 8,
         also: chunked attention and layers without RoPE and a sigmoid router}
vision: {layers: 34, hidden: 1408, heads: 16, ffn: 5632, patch: 14, merge: 2, image_size: 336, tiles: true,
         projector: [5632, 4096, 4096, 5120], other_parameters: 1441792}
