description: Road scenes in 11 classes, from an ImageNet backbone and CamVid's train split.
licence: >-
  CC BY-NC 4.0, for non-commercial use only. CamVid was labelled by Brostow, Fauqueur and Cipolla.
network:
  name: lite_fpn
dataset: camvid
input_size: [480, 352]
steps: 4000
learning_rate: 0.003
backbone_rate: 0.5
weight_decay: 0.05
augmentation:
  crop: [384, 288]
  scale: [0.7, 1.7]
  harsh: 0.1
  stretch: 0.3
  tilt: 6
  rendered: 0.02
