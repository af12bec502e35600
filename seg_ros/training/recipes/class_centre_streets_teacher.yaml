# It labels footage from other countries, and nights, for lite_fpn_camvid.
description: A teacher for road scenes, on a frozen DINOv2-base.
licence: >-
  CC BY-NC 4.0, for non-commercial use only. CamVid was labelled by Brostow, Fauqueur and Cipolla.
network:
  name: class_centre
  arguments:
    backbone: vit_base_patch14_dinov2.lvd142m
    frozen_stages: 4
    width: 96
    stage_width: 24
    detail: true
    side_stream: true
dataset: camvid
input_size: [576, 416]
steps: 500
cached_crops: 640
warmup: 0.05
int8: false
score_precisions: false
temperature: 1
augmentation:
  crop: [320, 288]
  scale: [0.7, 1.4]
  colour: 0.5
  harsh: 0.2
  stretch: 0.3
  tilt: 6
  close_up: 0.03
