name: qwen3-30b-a3b-l12
extends: qwen3-30b-a3b
layers: 12
