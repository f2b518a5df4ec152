title: Llama 2 70B
source: config.json of meta-llama/Llama-2-70b-hf, as in github.com/ai-dynamo/aiconfigurator
layers: 80
hidden: 8192
heads: 64
kv_heads: 8
ffn: 28672
vocab: 32000
max_positions: 4096
recipe: {norm_epsilon: 1e-5, rope_base: 10000}
