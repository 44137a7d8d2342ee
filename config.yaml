# Settings for multiview-gait. A blank value is chosen by the budget or by the data.
# Any key can also be given on the command line: --config casia_b=PATH stage1='{epochs: 3}'

# Data: a folder, an archive or a store. With none, the demo runs on simulated walkers.
oumvlp:
casia_b:
casia_c:
ccpg:
sustech1k:
gait3d:
ccgr_mini:
own:
layout: # of own, in quotes: '{subject}/{view}_{walk}/*.png'

run: # results go to results/<run>; main, or demo without data
budget: full # quick is what two cores finish in about an hour
seeds: [0] # several repeat the training, for a mean and a spread
score_on: test # validation, while you tune
precision: auto # bf16, fp16 or fp32
keep_checkpoints: true # false drops each curriculum step's file once it is used
ignore_code_changes: false # true keeps the results that only a change of code would remake
init_from: # a model file to fine-tune
encoder: # your own network: my_file.py:MyNet
sweep: # train every combination: {encoder_training.learning_rate: [1e-3, 3e-3]}

data:
  oumvlp_height:
  own_height: 64
  oumvlp_frames: false # models of frames need them; 26 GB before compression
  most_bad_share: 0.05 # stop if more of the pictures than this cannot be used

split:
  oumvlp: paper # or standard
  own: hashed # or all, to train on everyone and score nobody
  own_test: [] # or list the test subjects
  own_gallery: [] # walks to enrol; by default each subject's first

partitions: # lists of subjects in OpenGait's form: {gait3d: Gait3D.json}

train_on: # if several data sets are given; all of them are scored
  two_stage:
  parts:

# The two-stage paper (Le and Ngo). Write views without leading zeros: 45, not 045.
stage1:
  curriculum: # such as [90, 72, [54, 126], all]; by default the paper's two phases
  positives: same_view # or any_view
  margin: 0.2
  dropout: 0.5
  learning_rate:
  batch_size:
  epochs: # for each step
  min_batches: # in an epoch, however small the data

stage2:
  groups: # such as [[0, 90, 180]]; by default the paper's groups of four, then six
  layers: 12
  heads: 8
  feed_forward: 512
  margin: 0.2
  dropout: 0.5
  learning_rate: 1.0e-4
  batch_size:
  epochs:
  min_batches:

# SMViT (Yang, Yun, Li and Cheng).
smvit:
  views: # all, but for the quick budget; 90 is always trained
  splits: # by default [frame_split, walk_split]
  variants: [base, t]
  ablation: false # true also trains T without the view factor
  class_weights: unit # or balanced
  learning_rate:
  frames_per_walk: # a number, or all
  epochs:
  pretrain_epochs:
  batch_size:

# Our models, two published baselines, and yours. Each also takes the recipe's keys: batch_size,
# optimizer, learning_rate, schedule, distance, margin and the others in docs/config.md.
parts_gei:
  batches:
  channels:

parts_clips:
  batches:
  channels:
  clips: # of three frames, from each walk in training
  test_clips:

gaitpart:
  batches:
  frames: # from each walk in training
  channels:
  size: # of each part's embedding

gaitbase:
  batches:
  frames:
  channels:
  size:

encoder_training:
  inputs: gei # or frames
  arguments: # for your class: {depth: 4}
  like: # whose recipe it gets: parts_gei for GEIs, parts_clips for frames
  batches:
  frames:

open_set:
  false_accept_rate: 0.01 # of searches by strangers, for the threshold in each model file

figures:
  dpi: 130
