format: 1
description: Road scenes in 11 classes. Trained from scratch on CamVid beside a DINOv2
  teacher, with frames from the built-in street renderer as 2% of the samples. It
  also learnt from streets in other countries, by day and by night, which lite_fpn_camvid
  labelled.
licence: 'CC BY-NC 4.0, for non-commercial use only. CamVid was labelled by Brostow,
  Fauqueur and Cipolla. The other streets are CC BY 4.0: footage by Shah, Maurya,
  Singh, Gullapalli and Gadde (github.com/rbhdsks), and the "LUMS Road Dataset" (github.com/faizanali710).'
command: seg_ros train dscm_camvid --root DIR -o dscm_camvid --unlabelled FOOTAGE
network:
  name: dscm
  arguments: {}
uses_depth: false
finds_edges: false
input_size: [480, 360]
size_multiple: 8
fixed_size: false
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
ground_classes: [road, pavement]
test_miou: {int8: 65.7}
tested_on: CamVid's 233 test frames
validation_miou: {fp32: 84.88, int8: 84.78}
agreement: {}
int8_weight_bits: 7
