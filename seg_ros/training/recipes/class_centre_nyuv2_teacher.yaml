# For a GPU.
description: A teacher for rooms that uses depth, from DINOv2-small and NYUv2.
licence: >-
  For non-commercial research use only. NYUv2 was labelled by Silberman, Hoiem, Kohli and Fergus, in
  the 40 classes of Gupta, Arbelaez and Malik.
network:
  name: class_centre
  arguments:
    backbone: {name: vit_small_patch14_dinov2.lvd142m, drop_path_rate: 0.1}
    frozen_stages: 1
    width: 256
    stage_width: 64
    detail: true
    side_stream: true
    depth: true
dataset: nyuv2
input_size: [576, 448]
steps: 1500
batch_size: 16
learning_rate: 0.003
backbone_rate: 0.015
weight_decay: 0.05
warmup: 0.05
int8: false
score_precisions: false  # it gives hints, so it runs only in torch
temperature: 1
validate_every: 500
augmentation:
  crop: [512, 416]
  scale: [0.75, 1.5]
  harsh: 0.07
  stretch: 0.3
  tilt: 8
  rendered: 0.02
loss:
  class_balance: 0.3
  label_stride: 4
