format: 1
description: Ground or not, indoors and out, from a robot's height. Its backbone is
  timm's MobileNetV2, which was pretrained on ImageNet-1k. Its street frames and its
  photos of homes were model-labelled, most of them by a DINOv2-base teacher that
  learnt from the other labels. It also saw rooms and streets from the built-in renderer,
  and stairs and lawns that were drawn onto real frames.
licence: 'CC BY 4.0, which allows commercial use. It learnt from these data sets,
  all CC BY 4.0: "DHCN_dataset" and "TQB data-500" (github.com/buinghia3101), the
  "LUMS Road Dataset" (github.com/faizanali710), street footage by Shah, Maurya, Singh,
  Gullapalli and Gadde (github.com/rbhdsks), and freiburg1_rpy of the TUM RGB-D benchmark,
  by Sturm, Engelhard, Endres, Burgard and Cremers. It also learnt from four panoramas
  by Poly Haven (CC0), and from Flickr photos under CC BY 2.0: 32 in COCO, which tools/ground_photos.yaml
  credits, and those in Open Images that tools/ground_footage.txt and tools/ground_hazards.yaml
  list.'
command: seg_ros train lite_fpn_ground --root DIR -o lite_fpn_ground --unlabelled
  FOOTAGE
network:
  name: lite_fpn
  arguments:
    backbone: mobilenetv2_100.ra_in1k
    frozen_stages: 1
    widths: [64, 64, 48, 24]
uses_depth: false
finds_edges: false
input_size: [416, 320]
size_multiple: 32
fixed_size: false
classes:
- name: ground
  colour: [60, 200, 90]
- name: other
  colour: [220, 60, 60]
ground_classes: [ground]
test_miou: {int8: 98.0}
tested_on: 86 held-out frames of its three sites
validation_miou: {fp32: 98.29, int8: 98.27}
agreement: {}
int8_weight_bits: 7
