name: qwen3-30b-a3b-l4
extends: qwen3-30b-a3b
layers: 4
