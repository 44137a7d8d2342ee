# conda env create --file envs/environment.yaml, then conda activate multiview-gait
name: multiview-gait
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable ..
