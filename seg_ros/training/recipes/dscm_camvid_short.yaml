# About 45 minutes on two CPU cores that have BF16.
description: >-
  Road scenes in 11 classes. Trained from scratch on CamVid's train split, with frames from the
  built-in street renderer as 3% of the samples.
licence: >-
  CC BY-NC 4.0, for non-commercial use only. CamVid was labelled by Brostow, Fauqueur and Cipolla.
network:
  name: dscm
dataset: camvid
input_size: [480, 360]
steps: 9000
batch_size: 8
optimizer: muon
learning_rate: 0.004
weight_decay: 0.1
augmentation:
  crop: [384, 288]
  rendered: 0.03
