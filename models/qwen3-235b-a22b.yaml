title: Qwen3 235B-A22B
aliases: [qwen3-235b]
source: config.json of Qwen/Qwen3-235B-A22B-FP8, as in github.com/ai-dynamo/aiconfigurator
layers: 94
hidden: 4096
heads: 64
kv_heads: 4
head_dim: 128
ffn: 12288
vocab: 151936
max_positions: 40960
qk_norm: head
experts: 128
top_k: 8
expert_ffn: 1536
recipe: {norm_epsilon: 1e-6, rope_base: 1000000}
