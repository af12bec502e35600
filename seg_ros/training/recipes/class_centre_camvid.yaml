# The ablation is network.arguments.centres=image.
# Give streets from elsewhere, nights among them, as --unlabelled.
description: >-
  Road scenes in 11 classes, by attention to class centres. It was trained on CamVid, on the
  MobileNetV2 of lite_fpn_camvid, which also labelled streets in other countries for it.
licence: >-
  CC BY-NC 4.0, for non-commercial use only. CamVid was labelled by Brostow, Fauqueur and Cipolla.
  The other streets are CC BY 4.0: footage by Shah, Maurya, Singh, Gullapalli and Gadde
  (github.com/rbhdsks), and the "LUMS Road Dataset" (github.com/faizanali710).
network:
  name: class_centre
  arguments:
    backbone: mobilenetv2_100.ra_in1k
    output_stride: 32
    frozen_stages: 4
    width: 128
    stage_width: 24
    detail: true
backbone_from: lite_fpn_camvid
dataset: camvid
input_size: [480, 352]
steps: 1400
learning_rate: 0.005
weight_decay: 0.05
float_activations: [hardtanh, hardtanh_1]  # INT8 harms the first two most
teacher:
  model: lite_fpn_camvid
unlabelled:
  frames: 400
  labelled_share: 0.8
  min_confidence: 0.7
augmentation:
  crop: [352, 288]
  scale: [0.7, 1.7]
  harsh: 0.1
  stretch: 0.3
  tilt: 6
  close_up: 0.06
  class_mix: 0.3
