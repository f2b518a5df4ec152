title: Llama 2 13B
aliases: [llama13b]
source: config.json of meta-llama/Llama-2-13b-hf, as in github.com/ai-dynamo/aiconfigurator
layers: 40
hidden: 5120
heads: 40
ffn: 13824
vocab: 32000
max_positions: 4096
recipe: {norm_epsilon: 1e-5, rope_base: 10000}
