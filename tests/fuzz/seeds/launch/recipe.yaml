base_model: Qwen/Qwen2.5-14B
sequence_len: 16384
micro_batch_size: 2
gradient_accumulation_steps: 4
gradient_checkpointing: true
flash_attention: true
bf16: true
