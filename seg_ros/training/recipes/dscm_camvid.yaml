# For a GPU. Give streets from elsewhere, nights among them, as --unlabelled.
description: >-
  Road scenes in 11 classes. Trained from scratch on CamVid beside a DINOv2 teacher, with frames from
  the built-in street renderer as 2% of the samples. It also learnt from streets in other countries,
  by day and by night, which lite_fpn_camvid labelled.
licence: >-
  CC BY-NC 4.0, for non-commercial use only. CamVid was labelled by Brostow, Fauqueur and Cipolla.
  The other streets are CC BY 4.0: footage by Shah, Maurya, Singh, Gullapalli and Gadde
  (github.com/rbhdsks), and the "LUMS Road Dataset" (github.com/faizanali710).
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
unlabelled:
  frames: 0
then:
  - {steps: 900, learning_rate: 0.0015, warmup: 0.1, seed: 1, learn_validation: true, temperature: 1.39}
  # It learns other countries and nights, and would lose some of CamVid without its start.
  - steps: 4150
    keep_start: 0.5
    batch_size: 8
    learning_rate: 0.0012
    weight_decay: 0.05
    warmup: 0.03
    seed: 2
    learn_validation: true
    temperature: 1.1
    edge_head: false
    teacher: {model: lite_fpn_camvid, recipe: "", hints: 0, weight: 1.5}
    unlabelled: {frames: 400, labelled_share: 0.8, min_confidence: 0.7, distil: true}
    augmentation: {scale: [0.7, 1.6], colour: 0.4, close_up: 0.04, class_mix: 0.4}
  # Crops near the frames' own scale.
  - steps: 2200
    keep_start: 0.3
    batch_size: 8
    learning_rate: 0.001
    weight_decay: 0.05
    warmup: 0.03
    seed: 3
    learn_validation: true
    temperature: 1.3
    edge_head: false
    teacher: {model: lite_fpn_camvid, recipe: "", hints: 0}
    unlabelled: {frames: 400, labelled_share: 0.85, min_confidence: 0.7}
    augmentation:
      {crop: [352, 272], scale: [0.8, 1.3], colour: 0.4, harsh: 0.07, stretch: 0.2, tilt: 4, close_up: 0.03, class_mix: 0.4}
