name: llama70b-l4
extends: llama70b
layers: 4
