name: llama8b-l4
extends: llama8b
layers: 4
