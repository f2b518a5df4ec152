name: llama70b-l12
extends: llama70b
layers: 12
