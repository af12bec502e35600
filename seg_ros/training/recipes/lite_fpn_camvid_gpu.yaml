# The shipped model's first and longest run. docs/models.md has the others.
description: >-
  Road scenes in 11 classes. An ImageNet MobileNetV2 from timm, trained on CamVid
  beside a DINOv2 teacher, with frames from the built-in street renderer as 2% of the samples.
licence: >-
  CC BY-NC 4.0, for non-commercial use only. CamVid was labelled by Brostow, Fauqueur and Cipolla.
network:
  name: lite_fpn
  arguments:
    backbone: mobilenetv2_100.ra_in1k
dataset: camvid
input_size: [480, 352]
steps: 5000
batch_size: 40
learning_rate: 0.003
backbone_rate: 0.4
weight_decay: 0.05
edge_head: true
teacher:
  recipe: class_centre_camvid_teacher
  hints: 3
augmentation:
  crop: [384, 288]
  scale: [0.65, 1.8]
  harsh: 0.1
  stretch: 0.3
  tilt: 6
  rendered: 0.02
