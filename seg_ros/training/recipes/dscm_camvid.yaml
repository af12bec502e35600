# For a GPU.
description: >-
  Road scenes in 11 classes. Trained from scratch on CamVid beside a DINOv2 teacher, with frames from
  the built-in street renderer as 2% of the samples.
licence: >-
  CC BY-NC 4.0, for non-commercial use only. CamVid was labelled by Brostow, Fauqueur and Cipolla.
network:
  name: dscm
dataset: camvid
input_size: [480, 360]
steps: 5000
batch_size: 40
learning_rate: 0.004
weight_decay: 0.1
edge_head: true
teacher:
  recipe: class_centre_camvid_teacher
  hints: 3
augmentation:
  crop: [384, 288]
  scale: [0.7, 1.8]
  harsh: 0.1
  stretch: 0.3
  tilt: 6
  rendered: 0.02
  close_up: 0
then:
  - {steps: 900, learning_rate: 0.0015, warmup: 0.1, seed: 1, learn_validation: true, temperature: 1.39}
