# Fine-tunes a model to your classes: the shipped road model, unless start_from names another.
start_from: dscm_camvid
dataset: folder
input_size: [416, 320]
steps: 1200
learning_rate: 0.002
weight_average: 0.99
validate_every: 200
augmentation:
  crop: [320, 256]
  scale: [0.6, 1.6]
  colour: 0.4
