name: deepseek-v2-lite-l5
extends: deepseek-v2-lite
layers: 5
