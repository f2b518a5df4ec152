# How to read a Hugging Face config's `vision_config`, for each `model_type` of the whole model.
# Source: the configuration and modelling classes of transformers 5.27.
#
#   tower   which class builds it
#   reads   the keys that the class reads, with its defaults

qwen3_vl: &qwen3_vl
  tower: qwen_deepstack
  reads: &qwen
    {depth: 27, hidden_size: 1152, intermediate_size: 4304, num_heads: 16, in_channels: 3, patch_size: 16,
     spatial_merge_size: 2, temporal_patch_size: 2, out_hidden_size: 3584, num_position_embeddings: 2304,
     deepstack_visual_indexes: [8, 16, 24]}
qwen3_vl_moe: *qwen3_vl

qwen3_5: &qwen3_5 {tower: qwen, reads: *qwen}
qwen3_5_moe: *qwen3_5

kimi_k25:
  tower: kimi
  reads: {num_hidden_layers: 27, hidden_size: 1152, intermediate_size: 4304, num_attention_heads: 16, patch_size: 14,
          pos_emb_height: 64, pos_emb_width: 64, merge_kernel_size: [2, 2]}

gemma3:
  tower: gemma3
  reads: {num_hidden_layers: 12, hidden_size: 768, intermediate_size: 3072, num_attention_heads: 12, patch_size: 16,
          image_size: 224}

gemma4:
  tower: gemma4
  reads: {num_hidden_layers: 16, hidden_size: 768, intermediate_size: 3072, num_attention_heads: 12, head_dim: 64,
          patch_size: 16, pooling_kernel_size: 3, position_embedding_size: 10240}

llama4:
  tower: llama4
  reads: {num_hidden_layers: 34, hidden_size: 768, intermediate_size: 5632, num_attention_heads: 16, patch_size: 14,
          image_size: 448, pixel_shuffle_ratio: 0.5, projector_input_dim: 4096, projector_output_dim: 4096}
