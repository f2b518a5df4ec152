name: megatron-0.19
title: Megatron Core 0.19 with Transformer Engine
extends: megatron
release: 0.19.2

runtime:
  fused_logit_size: 6 B  # it refuses Transformer Engine's fused loss, and its own keeps an FP32 copy of the logits
