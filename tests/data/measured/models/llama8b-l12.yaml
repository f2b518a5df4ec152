name: llama8b-l12
extends: llama8b
layers: 12
