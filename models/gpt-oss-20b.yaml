title: gpt-oss-20b
source: https://huggingface.co/openai/gpt-oss-20b/blob/main/config.json
layers: 24
hidden: 2880
heads: 64
kv_heads: 8
head_dim: 64
vocab: 201088
max_positions: 131072
bias: true
attention_sinks: true
sliding_window: 128
full_attention_every: 2
experts: 32
top_k: 4
expert_ffn: 2880
recipe: {norm_epsilon: 1e-5, rope_base: 150000, rope_scaling: yarn, rope_factor: 32, activation: clamped-swiglu}
