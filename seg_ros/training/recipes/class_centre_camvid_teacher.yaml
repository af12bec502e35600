# For a GPU.
description: A teacher for road scenes, from DINOv2-small and CamVid.
licence: >-
  CC BY-NC 4.0, for non-commercial use only. CamVid was labelled by Brostow, Fauqueur and Cipolla.
network:
  name: class_centre
  arguments:
    backbone: {name: vit_small_patch14_dinov2.lvd142m, drop_path_rate: 0.1}
    frozen_stages: 1
    width: 192
    stage_width: 40
    detail: true
    side_stream: true
dataset: camvid
input_size: [704, 544]
steps: 1500
batch_size: 16
learning_rate: 0.003
backbone_rate: 0.02
weight_decay: 0.05
warmup: 0.05
int8: false
score_precisions: false  # it gives hints, so it runs only in torch
temperature: 1
validate_every: 500
augmentation:
  crop: [544, 448]
  scale: [0.7, 1.7]
  harsh: 0.1
  stretch: 0.3
  tilt: 6
  rendered: 0.02
