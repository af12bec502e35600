# Your own classes, best with --unlabelled. See docs/your-own-model.md.
network:
  name: lite_fpn
dataset: folder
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
