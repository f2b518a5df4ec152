title: Qwen3-VL 8B
source: https://huggingface.co/Qwen/Qwen3-VL-8B-Instruct/blob/main/config.json
layers: 36
hidden: 4096
vocab: 151936
ffn: 12288
max_positions: 262144
vision: {layers: 27, hidden: 1152, heads: 16, ffn: 4304, patch: 16, merge: 2, image_size: 448, patch_inputs: 1536,
         projector: [4608, 4608, 4096], projectors: 4, other_parameters: 3116272}
heads: 32
kv_heads: 8
head_dim: 128
qk_norm: head
mlp_bias: false
recipe: {norm_epsilon: 1e-06, rope_base: 5000000}
