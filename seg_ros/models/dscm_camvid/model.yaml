format: 1
description: Road scenes in 11 classes. Trained from scratch on CamVid's train split,
  with frames from the built-in street renderer as 3% of the samples.
licence: CC BY-NC 4.0, for non-commercial use only. CamVid was labelled by Brostow,
  Fauqueur and Cipolla.
command: seg_ros train dscm_camvid --root DIR -o dscm_camvid
network:
  name: dscm
  arguments: {}
uses_depth: false
input_size: [480, 360]
size_multiple: 8
classes:
- name: sky
  colour: [70, 130, 180]
- name: building
  colour: [150, 90, 60]
- name: pole
  colour: [255, 240, 150]
- name: road
  colour: [128, 64, 128]
- name: pavement
  colour: [244, 35, 232]
- name: tree
  colour: [90, 160, 35]
- name: sign
  colour: [250, 170, 30]
- name: fence
  colour: [190, 153, 153]
- name: car
  colour: [0, 0, 200]
- name: pedestrian
  colour: [230, 20, 50]
- name: bicyclist
  colour: [0, 220, 220]
validation_miou: {fp32: 74.77, bf16: 74.77, int8: 74.78}
