# For a GPU.
description: >-
  Rooms in 40 classes, from colour and depth. An ImageNet backbone from timm, trained on NYUv2's
  train split beside a DINOv2 teacher, with simulated sensor faults, and with frames from the built-in
  room renderer as 2% of the samples.
licence: >-
  For non-commercial research use only. NYUv2 was labelled by Silberman, Hoiem, Kohli and Fergus, in
  the 40 classes of Gupta, Arbelaez and Malik.
network:
  name: dfe
  arguments:
    backbone: efficientnet_lite0.ra_in1k
    depth_backbone: {name: resnet10t, pretrained: false, channels: [24, 32, 64, 96], stem_width: 16}
    output_stride: 32
    deformable_reduction: 8
    decoder_width: 96
    rates: [1, 2, 4]
    separable: true
dataset: nyuv2
input_size: [416, 320]
steps: 4200
batch_size: 40
learning_rate: 0.003
backbone_rate: 0.35
weight_decay: 0.05
float_activations: [hardtanh, hardtanh_1]  # INT8 harms the first two most
teacher:
  recipe: class_centre_nyuv2_teacher
  hints: 3
augmentation:
  crop: [352, 288]
  scale: [0.75, 1.5]
  harsh: 0.07
  stretch: 0.3
  tilt: 6
  rendered: 0.02
  close_up: 0
loss:
  class_balance: 0.3
  label_stride: 4
