title: Llama 4 Maverick
aliases: [llama4-maverick-17b-128e]
source: config.json of Llama 4 Maverick (FP8), as in github.com/sgl-project/ome (testdata)
layers: 48
hidden: 5120
heads: 40
kv_heads: 8
ffn: 16384
vocab: 202048
max_positions: 1048576
sliding_window: 8192  # chunks of this length: exact up to one chunk, an upper bound beyond
full_attention_every: 4
experts: 128
top_k: 1
expert_ffn: 8192
shared_expert_ffn: 8192
moe_every: 2
recipe: {norm_epsilon: 1e-5, rope_base: 500000,
         also: chunked attention and layers without RoPE and a sigmoid router}
vision: {layers: 34, hidden: 1408, heads: 16, ffn: 5632, patch: 14, merge: 2, image_size: 336, tiles: true,
         projector: [5632, 4096, 4096, 5120], other_parameters: 1441792}
