# The RTX 4090's boxes, with no NVLink bridges.
extends: rtx-4090
name: rtx-3090
title: RTX 3090 boxes
aliases: ["3090", geforce-rtx-3090]
gpu: rtx-3090
