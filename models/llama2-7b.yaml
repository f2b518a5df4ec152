title: Llama 2 7B
aliases: [llama7b]
source: https://huggingface.co/meta-llama/Llama-2-7b-hf/blob/main/config.json
layers: 32
hidden: 4096
heads: 32
ffn: 11008
vocab: 32000
max_positions: 4096
recipe: {norm_epsilon: 1e-5, rope_base: 10000}
